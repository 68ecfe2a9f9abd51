#include "mech/mask/grid.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/sort.h"

/* A key is a cell's three numbers side by side. The earth leaves a margin, so a step never carries over. */
enum { AXIS_BITS = 18, AXIS_CELLS = 1 << AXIS_BITS, COLUMNS_AROUND = 9 };

static uint64_t cell_along(double metres) {
    return (uint64_t)(metres / TV_GRID_METRES + AXIS_CELLS / 2.0);
}

static uint64_t key_of(tv_position position) {
    tv_xyz at = tv_xyz_of(position);
    return (cell_along(at.x) * AXIS_CELLS + cell_along(at.y)) * AXIS_CELLS + cell_along(at.z);
}

int tv_cells_apart(const tv_place_grid *grid, size_t cell, tv_position position) {
    int apart = 0;
    for (uint64_t a = grid->key[cell], b = key_of(position); a || b; a /= AXIS_CELLS, b /= AXIS_CELLS)
        apart = TV_MAX(apart, abs((int)(a % AXIS_CELLS) - (int)(b % AXIS_CELLS)));
    return apart;
}

typedef struct {
    const tv_known_place *places;
    tv_pair *order;
} keying;

static tv_status find_keys(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const keying *work = data;
    for (size_t i = begin; i < end; i++) work->order[i] = (tv_pair){key_of(work->places[i].position), i};
    return TV_OK;
}

/* The cells around one lie in nine runs of keys. As that cell's key rises so do they, so one sweep finds all.
 */
static tv_status link_cells(tv_scope *scope, tv_place_grid *grid) {
    size_t cursor[COLUMNS_AROUND] = {0};
    TV_ALLOC(scope, grid->around_start, grid->count + 1);
    for (size_t cell = 0; cell < grid->count; cell++) {
        TV_RESERVE(scope, grid->around, grid->around.count + (size_t)3 * COLUMNS_AROUND);
        for (int64_t column = 0; column < COLUMNS_AROUND; column++) {
            int64_t shift = ((column / 3 - 1) * AXIS_CELLS + column % 3 - 1) * AXIS_CELLS;
            uint64_t middle = grid->key[cell] + (uint64_t)shift;
            while (grid->key[cursor[column]] < middle - 1) cursor[column]++;
            for (size_t other = cursor[column]; grid->key[other] <= middle + 1; other++)
                grid->around.items[grid->around.count++] = (uint32_t)other;
        }
        grid->around_start[cell + 1] = grid->around.count;
    }
    return TV_OK;
}

tv_status tv_place_grid_of(tv_scope *scope, const tv_mask_memory *memory, tv_place_grid *grid) {
    TV_SCOPE(scratch, scope->ctx);
    size_t count = memory->places.count;
    keying work = {memory->places.items};
    *grid = (tv_place_grid){0};
    TV_ALLOC(scratch, work.order, count);
    TV_TRY(tv_parallel(scope->ctx, count, 0, find_keys, &work));
    TV_TRY(tv_sort_pairs(scope->ctx, work.order, count));
    TV_ALLOC(scope, grid->key, count + 1);
    TV_ALLOC(scope, grid->places, count);
    TV_ALLOC(scope, grid->place_start, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (!i || work.order[i].key != work.order[i - 1].key) grid->key[grid->count++] = work.order[i].key;
        grid->places[i] = (uint32_t)work.order[i].value;
        grid->place_start[grid->count] = (uint32_t)i + 1;
    }
    grid->key[grid->count] = UINT64_MAX; /* stops the sweep */
    return link_cells(scope, grid);
}
