/* The noisy sums that routes with their counts should add up to: people at each timestamp and place, and the
 * lengths of their moves. Both the choice of fillers and the final counts are fitted to them. */
#pragma once

#include "mech/publish/model.h"

typedef struct {
    const tv_clusters *clusters;
    size_t count;
    double *shortfall; /* the noisy sum, less what has been added */
    double *precision; /* one over its variance */
    float *scratch;
} tv_margins;

/* What one person on a route adds to the margins. */
typedef struct {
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

static inline void tv_margins_add(tv_margins *margins, const tv_footprint *print, double people) {
    for (size_t i = 0; i < print->count; i++)
        margins->shortfall[print->terms[i].margin] -= people * print->terms[i].amount;
}

/* Adding n people changes the weighted squared error by n * (n * stiffness - 2 * demand). */
static inline double tv_margins_demand(const tv_margins *margins, const tv_footprint *print) {
    double demand = 0;
    for (const struct tv_term *term = print->terms; term < print->terms + print->count; term++)
        demand += term->amount * margins->precision[term->margin] * margins->shortfall[term->margin];
    return demand;
}

/* What is known of the people on one route. */
typedef struct {
    double mean, variance, low, high;
    double people; /* the outcome of the fit */
} tv_belief;

/* One step of least squares: moves the people, who were added to the margins, to where they best fit the
 * belief, the margins, and any further demand. Gives the change. */
double tv_margins_step(tv_margins *margins, const tv_footprint *print, tv_belief *belief, double demand,
                       double stiffness);
