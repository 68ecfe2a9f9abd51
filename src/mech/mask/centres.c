/* All shared places in one cell have one centre. A cell takes, in this order: the centre of an adjacent cell,
 * the first draw that anyone made in or beside it, or a new centre. Only the last is a new look at the truth.
 */
#include "mech/mask/centres.h"

#include "base/parallel.h"
#include "base/sort.h"

/* A centre serves no cell further than this from the place that holds it, so a street does not chain into one
 * place. It is more than 1, so that the outliers of a group with GPS jitter do not start a second centre. */
enum { REACH_IN_CELLS = 2 };

typedef struct {
    uint32_t centre;                 /* or TV_NONE */
    uint32_t first_draw;             /* the oldest place whose output is its own look, or TV_NONE */
    uint32_t first_waiting, waiting; /* new shared places */
} cell_state;

typedef struct {
    const tv_place_grid *grid;
    const bool *shared;
    tv_known_place *places;
    size_t remembered;
    cell_state *cells;
} choice;

static tv_status survey_cells(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const choice *work = data;
    for (size_t cell = begin; cell < end; cell++) {
        cell_state state = {TV_NONE, TV_NONE, TV_NONE, 0};
        for (size_t i = work->grid->entry_start[cell]; i < work->grid->entry_start[cell + 1]; i++) {
            if (!work->grid->entries[i].first_visit) continue;
            uint32_t place = work->grid->entries[i].place;
            if (place >= work->remembered && work->shared[place]) {
                if (!state.waiting++) state.first_waiting = place;
            } else if (work->places[place].centre == TV_NONE) {
                state.first_draw = TV_MIN(state.first_draw, place);
            } else {
                state.centre = work->places[place].centre;
            }
        }
        work->cells[cell] = state;
    }
    return TV_OK;
}

static void settle_cell(const choice *work, size_t cell) {
    const tv_place_grid *grid = work->grid;
    const uint32_t *around = grid->around.items + grid->around_start[cell];
    size_t count = grid->around_start[cell + 1] - grid->around_start[cell];
    uint32_t centre = TV_NONE, first_draw = TV_NONE;
    for (size_t i = 0; i < count; i++) {
        const cell_state *other = &work->cells[around[i]];
        first_draw = TV_MIN(first_draw, other->first_draw);
        if (other->centre < centre &&
            tv_cells_apart(grid, cell, work->places[other->centre].position) <= REACH_IN_CELLS)
            centre = other->centre;
    }
    if (centre != TV_NONE) {
        work->cells[cell].centre = centre;
        return;
    }
    centre = first_draw != TV_NONE ? first_draw : work->cells[cell].first_waiting;
    for (size_t i = 0; i < count; i++) {
        cell_state *other = &work->cells[around[i]];
        if (other->waiting && other->centre == TV_NONE) other->centre = centre;
    }
}

/* The fullest cells go first, so that a centre starts in the middle of its group. */
static tv_status settle_cells(tv_context *ctx, const choice *work) {
    TV_SCOPE(scratch, ctx);
    TV_VECTOR(tv_pair) order = {0};
    for (size_t cell = 0; cell < work->grid->count; cell++)
        if (work->cells[cell].waiting)
            TV_PUSH(scratch, order, (tv_pair){UINT32_MAX - work->cells[cell].waiting, cell});
    TV_TRY(tv_sort_pairs(ctx, order.items, order.count));
    for (size_t i = 0; i < order.count; i++)
        if (work->cells[order.items[i].value].centre == TV_NONE) settle_cell(work, order.items[i].value);
    return TV_OK;
}

static tv_status hand_out_centres(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const choice *work = data;
    for (size_t cell = begin; cell < end; cell++)
        for (size_t i = work->grid->entry_start[cell]; i < work->grid->entry_start[cell + 1]; i++) {
            if (!work->grid->entries[i].first_visit) continue;
            uint32_t place = work->grid->entries[i].place;
            if (place >= work->remembered && work->shared[place])
                work->places[place].centre = work->cells[cell].centre;
        }
    return TV_OK;
}

/* The mean, unlike any one member picked by its cell, moves no further than the members do. */
static tv_status aim_new_centres(tv_context *ctx, const choice *work, size_t count) {
    TV_SCOPE(scratch, ctx);
    struct {
        tv_xyz sum;
        double members;
    } * groups;
    tv_known_place *places = work->places;
    size_t first = work->remembered;
    TV_ALLOC(scratch, groups, count - first);
    for (size_t i = first; i < count; i++) {
        size_t holder = places[i].centre;
        /* A holder that is old or not shared has a look already. */
        if (holder == TV_NONE || holder < first || !work->shared[holder]) continue;
        tv_xyz at = tv_xyz_of(places[i].position), *sum = &groups[holder - first].sum;
        *sum = (tv_xyz){sum->x + at.x, sum->y + at.y, sum->z + at.z};
        groups[holder - first].members++;
    }
    for (size_t i = first; i < count; i++) {
        if (places[i].centre != i) continue;
        tv_xyz sum = groups[i - first].sum;
        double members = groups[i - first].members;
        places[i].look = tv_node_near((tv_xyz){sum.x / members, sum.y / members, sum.z / members});
    }
    return TV_OK;
}

tv_status tv_choose_centres(tv_context *ctx, const tv_place_grid *grid, const bool *shared,
                            tv_mask_memory *memory) {
    TV_SCOPE(scratch, ctx);
    choice work = {grid, shared, memory->places.items, memory->remembered};
    TV_ALLOC(scratch, work.cells, grid->count);
    TV_TRY(tv_parallel(ctx, grid->count, 0, survey_cells, &work));
    TV_TRY(settle_cells(ctx, &work));
    TV_TRY(tv_parallel(ctx, grid->count, 0, hand_out_centres, &work));
    return aim_new_centres(ctx, &work, memory->places.count);
}
