/* What the synthetic trips should add up to, and how far off they are. A cell that holds too much puts a
 * price on the trips in it, and one that holds too little pays them. */
#pragma once

#include "mech/synth/demand.h"

typedef struct {
    tv_probe probe;
    const uint16_t *cell_of;
    size_t first;     /* its cells' place among those of all goals */
    double *shares;   /* wanted */
    double firmness;  /* the price of holding twice as much as wanted */
    double tolerance; /* a share too small to matter */
} tv_goal;

typedef struct {
    float excess, stiffness;
} tv_balance;

enum { TV_MOST_GOALS = 10 };

/* Goals of travel come first, then those of a path's shape, then those that depend on its ends alone. */
typedef struct {
    const tv_evidence *evidence;
    tv_goal items[TV_MOST_GOALS];
    size_t travel_end, shape_end, count, cell_count;
    float *toll; /* for each place of travel, a price that keeps paths on busy ways */
} tv_goals;

tv_status tv_goals_new(tv_scope *scope, const tv_evidence *evidence, const tv_path *paths, size_t count,
                       tv_rng *rng, tv_goals *goals);

/* A path's weights in the cells of all goals. */
typedef struct {
    size_t count;
    tv_entry entries[3 * TV_TRACE_MOST_STEPS];
} tv_footprint;

void tv_footprint_of(const tv_goals *goals, tv_line line, tv_footprint *footprint);

static inline void tv_footprint_add(const tv_footprint *footprint, float times, tv_balance *balances) {
    for (size_t i = 0; i < footprint->count; i++)
        balances[footprint->entries[i].cell].excess += times * footprint->entries[i].weight;
}

/* Turns the sums of all footprints, held as `excess`, into balances. `pressure` carries each cell's lasting
 * excess from call to call, so that a goal is met in the end even where that has a price. */
void tv_goals_settle(const tv_goals *goals, float *pressure, tv_balance *balances);
