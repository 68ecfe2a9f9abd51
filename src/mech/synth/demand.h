/* Where trips go from and to: a gravity model over small zones, bent to the measured table of larger ones. */
#pragma once

#include "mech/synth/evidence.h"

enum { TV_PATH_MOST_POINTS = 23 };

typedef struct {
    size_t count;
    tv_xy points[TV_PATH_MOST_POINTS];
} tv_path;

static inline tv_line tv_path_line(const tv_path *path) {
    return (tv_line){path->points, path->count};
}

/* Paths are many, and are visited out of order. */
static inline void tv_prefetch_path(const tv_path *path) {
    for (size_t byte = 0; byte < sizeof *path; byte += 64) __builtin_prefetch((const char *)path + byte);
}

/* Writes straight paths. Those that follow each other mostly have similar ends, so every nth of them is an
 * even sample. */
tv_status tv_draw_demand(tv_context *ctx, const tv_evidence *evidence, tv_rng *rng, size_t count,
                         tv_path *paths);
