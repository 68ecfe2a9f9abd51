/* When a synthetic trip starts, and how fast it goes. */
#pragma once

#include "mech/synth/demand.h"

/* No date is measured. Trips fall in the week that begins on this Monday. */
#define TV_SYNTH_MONDAY ((tv_date){2001, 1, 1})

typedef struct {
    int64_t start; /* in local time, at a whole second */
    double metres, seconds;
} tv_timing;

/* Fills one timing for each path. */
tv_status tv_schedule_paths(tv_context *ctx, const tv_evidence *evidence, tv_rng *rng, const tv_path *paths,
                            size_t count, tv_timing *timings);
