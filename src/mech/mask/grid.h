/* The public grid on which the places of different people match. Its cells are cubes in earth-centred space,
 * so it has no seams. Places under 50 m apart always lie in the same or adjacent cells; over 174 m, never. */
#pragma once

#include "mech/mask/memory.h"
#include "mech/mask/visits.h"

enum { TV_GRID_METRES = 50 };

/* A place has one entry where it was first visited, and one for each visit of this run in another cell. */
typedef struct {
    uint32_t place;
    bool first_visit;
} tv_grid_entry;

/* The cells that hold an entry. */
typedef struct {
    size_t count;
    uint64_t *key;
    tv_grid_entry *entries; /* cell by cell */
    size_t *entry_start;
    TV_VECTOR(uint32_t) around; /* for each cell, itself and those adjacent */
    size_t *around_start;
} tv_place_grid;

tv_status tv_place_grid_of(tv_scope *scope, const tv_mask_memory *memory, const tv_visits *visits,
                           const uint32_t *place_of, tv_place_grid *grid);
/* How many cells from `cell` a position lies; 1 is adjacent. */
int tv_cells_apart(const tv_place_grid *grid, size_t cell, tv_position position);
