/* A gravity model: the trips between two zones follow their totals and a factor for their distance. */
#pragma once

#include "geo/sphere.h"
#include "tally/session.h"

typedef struct {
    size_t count;
    const tv_xyz *centres;
    const double *departures;    /* each above 0; as many trips arrive */
    const tv_noisy *by_distance; /* in any unit */
} tv_gravity;

/* Fills `count` squared expected counts, by origin and then destination. */
tv_status tv_fit_gravity(tv_context *ctx, const tv_gravity *gravity, float *expected);
