/* How busy each cell is, as far as public places and noisy counts can tell. */
#pragma once

#include "mech/partners/blocks.h"

enum {
    TV_TILE_SIDE = 1 << (TV_TILE_SIZE - TV_LARGEST_SIZE),
    TV_TILE_CELLS = TV_TILE_SIDE * TV_TILE_SIDE,
    TV_CELL_PARTS = 1 << 2 * TV_LARGEST_SIZE,
};

/* For each of a tile's largest cells, and for each of the smallest cells in these. Only ratios matter. */
typedef struct {
    tv_quad tile;
    bool counted; /* the history has people here */
    float cells[TV_TILE_CELLS], parts[TV_TILE_CELLS][TV_CELL_PARTS];
} tv_tile_weights;

typedef TV_VECTOR(tv_tile_weights) tv_surveyed_tiles;

/* The tiles in which someone could be, sorted. */
tv_status tv_survey_tiles(tv_scope *scope, const tv_survey *survey, tv_surveyed_tiles *tiles);

/* Which of its tile's largest cells holds this cell. */
static inline uint32_t tv_index_in_tile(tv_quad cell) {
    tv_quad largest = tv_quad_enlarged(cell, TV_LARGEST_SIZE);
    return tv_quad_row(largest) % TV_TILE_SIDE * TV_TILE_SIDE + tv_quad_column(largest) % TV_TILE_SIDE;
}
static inline tv_quad tv_cell_of_tile(tv_quad tile, uint32_t index) {
    return tv_quad_of(TV_LARGEST_SIZE, tv_quad_row(tile) * TV_TILE_SIDE + index / TV_TILE_SIDE,
                      tv_quad_column(tile) * TV_TILE_SIDE + index % TV_TILE_SIDE);
}

/* Which part of the largest cell around it a cell is: a base-4 digit for each halving. */
static inline uint32_t tv_part_in_cell(tv_quad cell) {
    uint32_t part = 0;
    for (int bit = TV_LARGEST_SIZE - tv_quad_size(cell); bit--;)
        part = 4 * part + 2 * (tv_quad_row(cell) >> bit & 1) + (tv_quad_column(cell) >> bit & 1);
    return part;
}
static inline tv_quad tv_part_of_cell(tv_quad largest, int size, uint32_t part) {
    uint32_t row = tv_quad_row(largest), column = tv_quad_column(largest);
    for (int bit = TV_LARGEST_SIZE - size; bit--;) {
        row = 2 * row + (part >> (2 * bit + 1) & 1);
        column = 2 * column + (part >> 2 * bit & 1);
    }
    return tv_quad_of(size, row, column);
}
