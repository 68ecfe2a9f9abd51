#include "audit/grid.h"

static inline uint32_t north_of(tv_position position) {
    return (uint32_t)position.lat + (uint32_t)(TV_HALF_TURN / 2);
}
static inline uint32_t east_of(tv_position position) {
    return (uint32_t)position.lon + (uint32_t)TV_HALF_TURN;
}

uint64_t tv_grid_cell(tv_grid *grid, tv_position position) {
    if (grid->rows_per_e7 == 0) return (uint64_t)north_of(position) << 32 | east_of(position);
    uint32_t row = (uint32_t)(north_of(position) * grid->rows_per_e7), kept = row % TV_GRID_ROWS_KEPT;
    if (grid->row_after[kept] != row + 1) {
        grid->row_after[kept] = row + 1;
        grid->columns_per_e7[kept] =
            grid->rows_per_e7 * fabs(sin((row + 0.5) / grid->rows_per_e7 * TV_RADIANS_PER_E7));
    }
    return (uint64_t)row << 32 | (uint32_t)(east_of(position) * grid->columns_per_e7[kept]);
}

/* Gives false where some row is not remembered. Cells are at least a metre wide, so their numbers fit the
 * signed integers that vector instructions convert. */
TV_VECTORISED static bool cells_of_known_rows(const tv_grid *restrict grid,
                                              const tv_position *restrict positions, size_t count,
                                              uint64_t *restrict cells) {
    uint32_t unknown = 0;
#pragma omp simd reduction(| : unknown)
    for (size_t i = 0; i < count; i++) {
        int32_t row = (int32_t)((positions[i].lat + (double)TV_HALF_TURN / 2) * grid->rows_per_e7);
        int32_t kept = row & (TV_GRID_ROWS_KEPT - 1);
        int32_t column = (int32_t)((positions[i].lon + (double)TV_HALF_TURN) * grid->columns_per_e7[kept]);
        unknown |= grid->row_after[kept] ^ (uint32_t)(row + 1);
        cells[i] = (uint64_t)(uint32_t)row << 32 | (uint32_t)column;
    }
    return !unknown;
}

void tv_grid_cells(tv_grid *grid, const tv_position *positions, size_t count, uint64_t *cells) {
    if (grid->rows_per_e7 > 0 && cells_of_known_rows(grid, positions, count, cells)) return;
    for (size_t i = 0; i < count; i++) cells[i] = tv_grid_cell(grid, positions[i]);
}
