/* The direction in which the shapes of some trips differ most. */
#pragma once

#include "mech/decoy/crowds.h"

/* Which points of the shapes a split looks at. */
typedef enum {
    TV_BY_START = 1,
    TV_BY_END = 1 << (TV_SHAPE_POINTS - 1),
    TV_BY_ENDS = TV_BY_START | TV_BY_END,
    TV_BY_SHAPE = 2 * TV_BY_END - 1,
} tv_aspect;

/* Writes a vector of length 1, or of 0 where the trips are all alike. */
void tv_find_main_axis(const tv_past_trip *trips, size_t count, tv_aspect points, float axis[TV_SHAPE_SIZE]);
