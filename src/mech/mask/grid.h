/* The public grid on which the places of different people match. Its cells are cubes in earth-centred space,
 * so it has no seams. Places under 50 m apart always lie in the same or adjacent cells; over 174 m, never. */
#pragma once

#include "mech/mask/memory.h"

enum { TV_GRID_METRES = 50 };

/* The cells that hold a place. */
typedef struct {
    size_t count;
    uint64_t *key;
    uint32_t *places; /* cell by cell, and the oldest first in each */
    uint32_t *place_start;
    TV_VECTOR(uint32_t) around; /* for each cell, itself and those adjacent */
    size_t *around_start;
} tv_place_grid;

tv_status tv_place_grid_of(tv_scope *scope, const tv_mask_memory *memory, tv_place_grid *grid);
/* How many cells from `cell` a position lies; 1 is adjacent. */
int tv_cells_apart(const tv_place_grid *grid, size_t cell, tv_position position);
