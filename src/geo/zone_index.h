/* Finds the zone of a position, exactly and in integers. An index is one block of bytes with no pointer in
 * it, so a plan can carry it. */
#pragma once

#include "base/interner.h"
#include "geo/region.h"

/* In 1e-7 degrees east and north of the region's corner. */
typedef struct {
    uint32_t x0, y0, x1, y1;
} tv_zone_edge;

/* The edges of one polygon that meet one row of the raster. */
typedef struct {
    uint32_t zone, first_edge, edge_count;
} tv_zone_band;

/* In the raster, this bit marks a square that a border crosses. The other bits say where its list of bands
 * starts, which ends with the zone TV_NONE. Any other square holds its zone plus 1, or 0 for none. */
#define TV_ON_BORDER (UINT32_C(1) << 31)

typedef struct {
    size_t size; /* of the whole block */
    tv_region region;
    uint32_t width, height, columns;
    uint32_t cell_width, cell_height; /* of a grid; 0 for polygons, which have the rest */
    int shift_x, shift_y;
    size_t raster_at, lists_at, edges_at;
} tv_zone_index;

uint32_t tv_zone_near_border(const tv_zone_index *index, uint32_t list, uint32_t x, uint32_t y);

/* TV_NONE outside all zones. Where polygons touch or overlap, the first zone has the position; in a grid, the
 * one to the north and east. */
static inline uint32_t tv_zone_at(const tv_zone_index *index, tv_position position) {
    uint32_t x = tv_region_eastward(&index->region, position.lon);
    uint32_t y = (uint32_t)position.lat - (uint32_t)index->region.south;
    if (x > index->width || y > index->height) return TV_NONE;
    if (index->cell_width)
        return TV_MIN(y, index->height - 1) / index->cell_height * index->columns +
               TV_MIN(x, index->width - 1) / index->cell_width;
    const uint32_t *raster = (const void *)((const char *)index + index->raster_at);
    uint32_t square = raster[(y >> index->shift_y) * index->columns + (x >> index->shift_x)];
    return square & TV_ON_BORDER ? tv_zone_near_border(index, square ^ TV_ON_BORDER, x, y) : square - 1;
}
