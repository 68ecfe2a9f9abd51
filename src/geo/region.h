/* A box of longitudes and latitudes, edges included. West lies above east where it crosses the antimeridian.
 */
#pragma once

#include "base/json.h"
#include "geo/plane.h"

typedef struct {
    int32_t west, south, east, north;
} tv_region;

/* How far east of the region's west edge a longitude lies, from 0 up to a full turn. */
static inline uint32_t tv_region_eastward(const tv_region *region, int32_t lon) {
    uint32_t east = (uint32_t)lon - (uint32_t)region->west;
    return lon < region->west ? east + (uint32_t)(2 * TV_HALF_TURN) : east;
}
static inline bool tv_region_contains(const tv_region *region, tv_position position) {
    return position.lat >= region->south && position.lat <= region->north &&
           tv_region_eastward(region, position.lon) <= tv_region_eastward(region, region->east);
}
/* The plane around the region's middle, in which the region reaches half its size each way. */
tv_plane tv_region_plane(const tv_region *region);
/* Width and height in metres. */
tv_xy tv_region_size(const tv_region *region);

/* From "W,S,E,N" in degrees. `option` is named in the error. */
tv_status tv_region_parse(tv_context *ctx, const char *option, const char *text, tv_region *region);
/* [W, S, E, N] */
json_t *tv_region_json(const tv_region *region);
