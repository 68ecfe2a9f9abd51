/* From a stitched draft to a route that may be released. */
#pragma once

#include "mech/decoy/stitch.h"

enum { TV_MOST_STEPS = 256, TV_ROUTE_POINTS = 2 * TV_DRAFT_POINTS + TV_MOST_STEPS };

typedef struct {
    size_t count;
    int64_t time[TV_ROUTE_POINTS];
    tv_position position[TV_ROUTE_POINTS];
} tv_finished;

/* Keeps the longest stretch that begins and ends where several people pass and never strays far from there.
 * Gives false where too little is left, or where that is mostly one person's. */
bool tv_trim_draft(const tv_pool *pool, tv_draft *draft);
/* Moves every point off the fix that it came from, and times the route at the typical pace. */
void tv_finish_draft(tv_pool *pool, const tv_draft *draft, tv_finished *route);
