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

#define LATER_VISIT (UINT64_C(1) << 32)

typedef struct {
    const tv_known_place *places;
    const tv_visits *visits;
    const uint32_t *place_of;
    tv_pair *of_places, *of_visits;
} keying;

static tv_status key_places(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const keying *work = data;
    for (size_t i = begin; i < end; i++) work->of_places[i] = (tv_pair){key_of(work->places[i].position), i};
    return TV_OK;
}

/* Leaves a key of 0 for a visit in its place's own cell. */
static tv_status key_visits(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const keying *work = data;
    for (size_t i = begin; i < end; i++) {
        uint32_t place = work->place_of[i];
        tv_position at = work->visits->position[i], first = work->places[place].position;
        if (at.lat == first.lat && at.lon == first.lon) continue;
        uint64_t key = key_of(at);
        if (key != work->of_places[place].key) work->of_visits[i] = (tv_pair){key, LATER_VISIT | place};
    }
    return TV_OK;
}

static tv_status sorted_entries(tv_scope *scope, keying *work, size_t *count) {
    TV_ALLOC(scope, work->of_places, *count + work->visits->count);
    work->of_visits = work->of_places + *count;
    TV_TRY(tv_parallel(scope->ctx, *count, 0, key_places, work));
    TV_TRY(tv_parallel(scope->ctx, work->visits->count, 0, key_visits, work));
    for (size_t i = 0; i < work->visits->count; i++)
        if (work->of_visits[i].key) work->of_places[(*count)++] = work->of_visits[i];
    return tv_sort_pairs(scope->ctx, work->of_places, *count);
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

tv_status tv_place_grid_of(tv_scope *scope, const tv_mask_memory *memory, const tv_visits *visits,
                           const uint32_t *place_of, tv_place_grid *grid) {
    TV_SCOPE(scratch, scope->ctx);
    size_t count = memory->places.count;
    keying work = {memory->places.items, visits, place_of};
    TV_TRY(sorted_entries(scratch, &work, &count));
    const tv_pair *order = work.of_places;
    *grid = (tv_place_grid){0};
    TV_ALLOC(scope, grid->key, count + 1);
    TV_ALLOC(scope, grid->entries, count);
    TV_ALLOC(scope, grid->entry_start, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (!i || order[i].key != order[i - 1].key) grid->key[grid->count++] = order[i].key;
        grid->entries[i] = (tv_grid_entry){(uint32_t)order[i].value, !(order[i].value & LATER_VISIT)};
        grid->entry_start[grid->count] = i + 1;
    }
    grid->key[grid->count] = UINT64_MAX; /* stops the sweep */
    return link_cells(scope, grid);
}
