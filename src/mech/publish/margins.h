/* The noisy sums that routes with their counts should add up to: people at each timestamp and place, and the
 * lengths of their moves. Both the choice of fillers and the final counts are fitted to them. */
#pragma once

#include "mech/publish/model.h"

typedef struct {
    const tv_clusters *clusters;
    size_t count;
    double *shortfall; /* the noisy sum, less what has been added */
    double *precision; /* one over its variance */
} tv_margins;

/* The first margins are broad ones, of which a route adds to many. */
enum { TV_BROAD_MARGINS = 2 + TV_LAGS + TV_SWAYS + TV_KINDS + TV_BANDS };

/* What one person on a route adds to the margins. */
typedef struct {
    float broad[TV_BROAD_MARGINS];
    size_t count;
    struct tv_term {
        uint32_t margin;
        float amount;
    } * terms;
    double stiffness; /* the sum of precision times squared amount */
} tv_footprint;

tv_status tv_margins_new(tv_scope *scope, const tv_model *model, tv_margins *margins);
/* One for each route. */
tv_status tv_footprints_new(tv_scope *scope, const tv_margins *margins, tv_routes routes,
                            tv_footprint **prints);

void tv_margins_add(tv_margins *margins, const tv_footprint *print, double people);
/* Adding n people changes the weighted squared error by n * (n * stiffness - 2 * demand). */
double tv_margins_demand(const tv_margins *margins, const tv_footprint *print);

/* What is known of the people on one route. */
typedef struct {
    double mean, variance, low, high;
    double people; /* the outcome of the fit */
} tv_belief;

/* One step of least squares: moves the people, who were added to the margins, to where they best fit the
 * belief, the margins, and any further demand. Gives the change. */
double tv_margins_step(tv_margins *margins, const tv_footprint *print, tv_belief *belief, double demand,
                       double stiffness);
