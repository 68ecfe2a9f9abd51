/* A flat map around one position, in metres east and north of it. Good for a city or a province. */
#pragma once

#include "geo/sphere.h"

typedef struct {
    double x, y;
} tv_xy;

typedef struct {
    tv_position origin;
    double east_metres_per_e7;
} tv_plane;

static inline tv_plane tv_plane_at(tv_position origin) {
    return (tv_plane){origin, TV_METRES_PER_E7 * fmax(cos(origin.lat * TV_RADIANS_PER_E7), 1e-6)};
}
static inline tv_xy tv_project(const tv_plane *plane, tv_position position) {
    return (tv_xy){tv_wrap_longitude((int64_t)position.lon - plane->origin.lon) * plane->east_metres_per_e7,
                   ((double)position.lat - plane->origin.lat) * TV_METRES_PER_E7};
}
static inline tv_position tv_unproject(const tv_plane *plane, tv_xy point) {
    return tv_position_of_degrees((plane->origin.lat + point.y / TV_METRES_PER_E7) / TV_E7,
                                  (plane->origin.lon + point.x / plane->east_metres_per_e7) / TV_E7);
}
static inline double tv_xy_squared_distance(tv_xy a, tv_xy b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}
static inline double tv_xy_distance(tv_xy a, tv_xy b) {
    return sqrt(tv_xy_squared_distance(a, b));
}
