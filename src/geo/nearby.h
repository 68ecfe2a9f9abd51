/* Quick answers about positions that usually lie close together. The poles and the antimeridian are ordinary.
 */
#pragma once

#include "base/interner.h"
#include "geo/sphere.h"

static inline bool tv_is_short_step(tv_position a, tv_position b) {
    return fabs((double)b.lon - a.lon) <= TV_E7;
}
/* Only for a short step. It has no branch, so a loop over it can use vector instructions. */
static inline double tv_squared_step(tv_position a, tv_position b) {
    double north = (double)b.lat - a.lat, east = (double)b.lon - a.lon;
    double from_pole = M_PI / 2 - fabs((double)a.lat + b.lat) * (TV_RADIANS_PER_E7 / 2);
    double s = from_pole * from_pole;
    east *= from_pole * (1 + s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * (1.0 / 362880)))));
    return (north * north + east * east) * (TV_METRES_PER_E7 * TV_METRES_PER_E7);
}
/* The square of tv_distance(), to within a part in ten thousand, without trigonometry in the usual case. */
static inline double tv_squared_distance(tv_position a, tv_position b) {
    return tv_is_short_step(a, b) ? tv_squared_step(a, b) : pow(tv_distance(a, b), 2);
}
static inline bool tv_within(tv_position a, tv_position b, double metres) {
    return tv_squared_distance(a, b) < metres * metres;
}

/* A growing set of points, numbered in order of arrival, that finds the nearest one within a fixed reach. It
 * takes constant time as long as its points do not crowd much closer than that reach. */
typedef struct {
    tv_xyz at;
    uint32_t earlier; /* in the same cell */
} tv_nearby_point;

typedef struct {
    double reach;
    tv_interner cells;
    TV_VECTOR(uint32_t) latest; /* of each cell */
    TV_VECTOR(tv_nearby_point) points;
} tv_nearby;

static inline tv_nearby tv_nearby_new(tv_scope *scope, double reach) {
    return (tv_nearby){.reach = reach, .cells = tv_interner_new(scope)};
}
tv_status tv_nearby_add(tv_nearby *set, tv_xyz point);
/* The nearest point, or the one added first, of those within reach; TV_NONE where there is none. */
uint32_t tv_nearby_find(const tv_nearby *set, tv_xyz point);
uint32_t tv_nearby_oldest(const tv_nearby *set, tv_xyz point);
