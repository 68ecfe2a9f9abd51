/* How often a few of someone's fixes, picked at random, fit nobody else. */
#pragma once

#include "audit/dataset.h"
#include "audit/share.h"

enum { TV_MOST_KNOWN = 5 };

/* Fixes are alike if they lie in one cell and one slot of time. */
typedef struct {
    double metres;
    int64_t slot;
} tv_resolution;

/* singled_out[n] is for n + 1 known fixes, or all of a person who has fewer. */
tv_status tv_measure_unicity(tv_context *ctx, const tv_dataset *dataset, tv_resolution resolution,
                             tv_share singled_out[TV_MOST_KNOWN]);
