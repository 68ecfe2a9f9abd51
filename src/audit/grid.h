/* Cells of about equal size all over the earth, and slots of time: what counts as the same place. */
#pragma once

#include "base/calendar.h"
#include "base/rng.h"
#include "geo/sphere.h"

typedef struct {
    double metres; /* 0 keeps positions as they are */
    int64_t slot;  /* 0 ignores time */
} tv_resolution;

enum { TV_GRID_ROWS_KEPT = 256 };

/* Remembers recent rows and the latest slot, so each thread needs its own. */
typedef struct {
    tv_resolution resolution;
    double rows_per_e7;
    int64_t slot_start;
    uint64_t slot_key;
    uint32_t row_after[TV_GRID_ROWS_KEPT];
    double columns_per_e7[TV_GRID_ROWS_KEPT];
} tv_grid;

static inline tv_grid tv_grid_new(tv_resolution resolution) {
    return (tv_grid){resolution, resolution.metres > 0 ? TV_METRES_PER_E7 / resolution.metres : 0};
}

/* Keys rise from south to north, and then from west to east. */
static inline uint64_t tv_grid_cell(tv_grid *grid, tv_position position) {
    uint32_t north = (uint32_t)(position.lat + TV_HALF_TURN / 2),
             east = (uint32_t)(position.lon + TV_HALF_TURN);
    if (grid->rows_per_e7 == 0) return (uint64_t)north << 32 | east;
    uint32_t row = (uint32_t)(north * grid->rows_per_e7), kept = row % TV_GRID_ROWS_KEPT;
    if (grid->row_after[kept] != row + 1) {
        grid->row_after[kept] = row + 1;
        grid->columns_per_e7[kept] =
            grid->rows_per_e7 * fabs(sin((row + 0.5) / grid->rows_per_e7 * TV_RADIANS_PER_E7));
    }
    return (uint64_t)row << 32 | (uint32_t)(east * grid->columns_per_e7[kept]);
}

static inline uint64_t tv_grid_key(tv_grid *grid, int64_t time, tv_position position) {
    int64_t slot = grid->resolution.slot;
    uint64_t cell = tv_grid_cell(grid, position);
    if (!slot) return cell;
    if ((uint64_t)(time - grid->slot_start) >= (uint64_t)slot) {
        grid->slot_start = tv_floor_divide(time, slot) * slot;
        grid->slot_key = tv_mix((uint64_t)grid->slot_start);
    }
    return cell ^ grid->slot_key;
}
