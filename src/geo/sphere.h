/* Positions on the earth, taken as a sphere. Degrees are stored as integers of 1e-7, about a centimetre. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define TV_EARTH_RADIUS 6371008.8
#define TV_E7 10000000
#define TV_HALF_TURN INT64_C(1800000000)
#define TV_RADIANS_PER_E7 (M_PI / 180 / TV_E7)
#define TV_METRES_PER_E7 (TV_EARTH_RADIUS * TV_RADIANS_PER_E7)

typedef struct {
    int32_t lat, lon;
} tv_position;

/* Earth-centred, in metres. */
typedef struct {
    double x, y, z;
} tv_xyz;

static inline double tv_degrees(int32_t e7) {
    return e7 / (double)TV_E7;
}
/* Brings a longitude, or a difference of two, that is less than a turn off back between -180 and 180. */
static inline int32_t tv_wrap_longitude(int64_t e7) {
    return (int32_t)(e7 > TV_HALF_TURN    ? e7 - 2 * TV_HALF_TURN
                     : e7 < -TV_HALF_TURN ? e7 + 2 * TV_HALF_TURN
                                          : e7);
}
/* Any finite degrees: the latitude stops at the poles and the longitude wraps. */
tv_position tv_position_of_degrees(double lat, double lon);

/* Along the great circle, in metres. */
double tv_distance(tv_position a, tv_position b);
/* Linear in degrees, the short way round. */
static inline tv_position tv_between(tv_position a, tv_position b, double fraction) {
    double north = (double)b.lat - a.lat, east = tv_wrap_longitude((int64_t)b.lon - a.lon);
    return (tv_position){a.lat + (int32_t)(north * fraction),
                         tv_wrap_longitude(a.lon + (int64_t)(east * fraction))};
}

tv_xyz tv_xyz_of(tv_position position);
/* The point of the surface straight above or below. */
tv_position tv_position_of_xyz(tv_xyz point);
