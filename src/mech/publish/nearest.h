/* Which listed route a day is nearest to: the one with the least sum of squared distances over the
 * timestamps. Where only one of the two is present, they are taken to be `spread` apart. */
#pragma once

#include "mech/publish/model.h"

enum { TV_MOST_ROUTES = 2048 };

/* The costs of a block of this many routes are worked out together, and so are the bounds of a shelf of this
 * many blocks. */
enum { TV_LANES = 16, TV_MOST_BLOCKS = TV_MOST_ROUTES / TV_LANES };

/* One block of bytes with no pointer, fit for a plan. */
typedef struct {
    size_t size; /* in bytes */
    size_t count, timestamp_count, block_count, shelf_count;
    float spread;
    float alone[TV_MOST_ROUTES];       /* each route's cost to an empty day */
    float least_alone[TV_MOST_BLOCKS]; /* the part of that which all routes of a block have in common */
    float tables[];
} tv_route_finder;

/* For 1 to TV_MOST_ROUTES routes. */
tv_status tv_route_finder_new(tv_scope *scope, const tv_clusters *clusters, tv_routes routes,
                              tv_route_finder **finder);
size_t tv_nearest_route(const tv_route_finder *finder, const tv_day *day);
/* The root of that sum for each route, in spreads. `gaps` has room for TV_MOST_ROUTES. */
void tv_route_gaps(const tv_route_finder *finder, const tv_day *day, float *gaps);
/* The mean distance over the timestamps at which both are present, or the spread if there is none. */
double tv_route_distance(const tv_route_finder *finder, size_t route, const tv_day *day);
