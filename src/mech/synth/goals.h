/* What the synthetic trips should add up to, and how far off they are. A cell that holds too much puts a
 * price on the trips in it, and one that holds too little pays them. */
#pragma once

#include "mech/synth/demand.h"

typedef struct {
    tv_probe probe;
    const uint16_t *cell_of;
    size_t first;    /* its cells' place among those of all goals */
    double *shares;  /* wanted */
    double firmness; /* the price of holding twice as much as wanted */
} tv_goal;

typedef struct {
    float excess, stiffness;
} tv_balance;

/* The first three go by steps, the next three by a path's outline, and the last two by its ends alone. */
enum {
    TV_GOAL_TRAVEL, /* in the cells that were measured last */
    TV_GOAL_FINE_TRAVEL,
    TV_GOAL_BEARINGS,
    TV_GOAL_LENGTH,
    TV_GOAL_SPAN,
    TV_GOAL_DIRECTNESS,
    TV_GOAL_ENDS,
    TV_GOAL_PAIRS,
    TV_GOALS,
};

/* All that the fit needs of one place of travel, in one read. Cells count from the first of all goals. */
typedef struct {
    uint16_t cell, fine_cell, first_bearing_cell;
    uint16_t toll; /* a price that keeps paths on busy ways, in units of TV_TOLL_UNIT */
} tv_fit_place;
#define TV_TOLL_UNIT 0.001F

typedef struct {
    const tv_evidence *evidence;
    tv_goal items[TV_GOALS];
    size_t cell_count;
    tv_fit_place *places;
} tv_goals;

tv_status tv_goals_new(tv_scope *scope, const tv_evidence *evidence, const tv_path *paths, size_t count,
                       tv_rng *rng, tv_goals *goals);

/* A path's weights in the cells of all goals. */
typedef struct {
    tv_trace trace;
    float metre_weight;
    size_t count;
    tv_entry entries[2 * TV_GOALS]; /* of the goals that do not go by steps */
} tv_footprint;

void tv_footprint_of(const tv_goals *goals, tv_line line, tv_footprint *footprint);
void tv_footprint_add(const tv_goals *goals, const tv_footprint *footprint, float times,
                      tv_balance *balances);

/* Turns the sums of all footprints, held as `excess`, into balances. `pressure` carries each cell's lasting
 * excess from call to call, so that a goal is met in the end even where that has a price. */
void tv_goals_settle(const tv_goals *goals, float *pressure, tv_balance *balances);
