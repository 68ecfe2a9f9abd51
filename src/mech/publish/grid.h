/* Step 2, first half: a noisy grid that is fine where people are many. */
#pragma once

#include "geo/kmeans.h"
#include "mech/publish/study.h"

enum { TV_MOST_PERIODS = 48 };

typedef struct {
    size_t count; /* may be 0 */
    tv_weighted_point *cells;
    /* Timestamps are pooled into equal periods: one where people are few, and one each where they are many.
     */
    size_t period_count;
    double *period_weight; /* [period][cell], above 0 */
} tv_density;

static inline size_t tv_period_of(size_t timestamp, size_t timestamps, size_t periods) {
    return timestamp * periods / timestamps;
}

tv_status tv_measure_density(tv_scope *scope, const tv_study *study, double part, tv_density *density);

extern const tv_tally tv_publish_grid_tally;
