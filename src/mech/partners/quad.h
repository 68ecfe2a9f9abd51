/* The public quadtree. Its cells are boxes of latitude and longitude that cover the earth exactly once at
 * each size. None crosses the antimeridian, and rows hold fewer cells toward the poles, so that they stay
 * nearly square. */
#pragma once

#include "geo/region.h"

/* A cell's id, which is never 0. Cells of one size sort from south to north, then from west to east. */
typedef uint64_t tv_quad;

/* Size 0 is 305 m from south to north, and each further size doubles that. A tile is no one's region: it
 * holds 8 by 8 of the largest cells. */
enum { TV_LARGEST_SIZE = 2, TV_TILE_SIZE = TV_LARGEST_SIZE + 3 };

/* A column has room for 18 bits, and so has a row. Both count cells of the cell's own size. */
enum { TV_QUAD_BITS = 18 };

static inline tv_quad tv_quad_of(int size, uint32_t row, uint32_t column) {
    return ((tv_quad)(size + 1) << TV_QUAD_BITS | row) << TV_QUAD_BITS | column;
}
static inline int tv_quad_size(tv_quad cell) {
    return (int)(cell >> 2 * TV_QUAD_BITS) - 1;
}
static inline uint32_t tv_quad_row(tv_quad cell) {
    return (uint32_t)(cell >> TV_QUAD_BITS) % (1U << TV_QUAD_BITS);
}
static inline uint32_t tv_quad_column(tv_quad cell) {
    return (uint32_t)cell % (1U << TV_QUAD_BITS);
}
/* The cell of an equal or larger size that holds this one. */
static inline tv_quad tv_quad_enlarged(tv_quad cell, int size) {
    int steps = size - tv_quad_size(cell);
    return tv_quad_of(size, tv_quad_row(cell) >> steps, tv_quad_column(cell) >> steps);
}

tv_quad tv_quad_at(tv_position position, int size);
/* Edges included; west is never above east. */
tv_region tv_quad_box(tv_quad cell);
tv_position tv_quad_centre(tv_quad cell);
/* No point of the cell is more metres than this from its centre. */
double tv_quad_half_diagonal(tv_quad cell);
/* From south to north. */
double tv_quad_metres(int size);
