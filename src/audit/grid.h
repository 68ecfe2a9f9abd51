/* Cells of about equal size all over the earth: what counts as the same place. */
#pragma once

#include "base/context.h"
#include "geo/sphere.h"

enum { TV_GRID_ROWS_KEPT = 1024, TV_GRID_BLOCK = 256 };

/* Remembers recent rows, so each thread needs its own. */
typedef struct {
    double rows_per_e7;
    uint32_t row_after[TV_GRID_ROWS_KEPT];
    double columns_per_e7[TV_GRID_ROWS_KEPT];
} tv_grid;

/* 0 metres keeps positions as they are. */
static inline tv_grid tv_grid_new(double metres) {
    return (tv_grid){metres > 0 ? TV_METRES_PER_E7 / metres : 0};
}

/* Keys rise from south to north, and then from west to east. */
uint64_t tv_grid_cell(tv_grid *grid, tv_position position);
/* The same for many at once, which is quickest for about TV_GRID_BLOCK. */
void tv_grid_cells(tv_grid *grid, const tv_position *positions, size_t count, uint64_t *cells);
