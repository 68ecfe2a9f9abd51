/* Which listed route a day is nearest to: the one with the least sum of squared distances over the
 * timestamps. Where only one of the two is present, they are taken to be `spread` apart. */
#pragma once

#include "mech/publish/model.h"

enum { TV_MOST_ROUTES = 2048 };

enum { TV_LANES = 64 };
_Static_assert(TV_MOST_ROUTES / TV_LANES <= 32, "blocks are bits of one word");

/* One timestamp of TV_LANES routes, whose costs are worked out together. */
typedef struct {
    float x[TV_LANES], y[TV_LANES], present[TV_LANES];
} tv_lanes;

/* One block with no pointer, fit for a plan. */
typedef struct {
    size_t size; /* in bytes */
    size_t count, timestamp_count;
    float spread, least_alone;
    uint32_t blocks_at[TV_MOST_TIMESTAMPS]; /* a bit for each TV_LANES routes of which any is present */
    float alone[TV_MOST_ROUTES];            /* each route's cost to an empty day */
    tv_lanes lanes[];                       /* [route / TV_LANES][timestamp] */
} tv_route_finder;

/* For 1 to TV_MOST_ROUTES routes. */
tv_status tv_route_finder_new(tv_scope *scope, const tv_clusters *clusters, tv_routes routes,
                              tv_route_finder **finder);
size_t tv_nearest_route(const tv_route_finder *finder, const tv_day *day);
/* The root of that sum for each route, in spreads. */
void tv_route_gaps(const tv_route_finder *finder, const tv_day *day, float *gaps);
/* The mean distance over the timestamps at which both are present, or the spread if there is none. */
double tv_route_distance(const tv_route_finder *finder, size_t route, const tv_day *day);
