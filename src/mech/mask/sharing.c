#include "mech/mask/sharing.h"

#include <stdlib.h>

#include "base/parallel.h"

/* The distinct people who have a place in or beside one cell. */
typedef struct {
    uint32_t *seen_at; /* for each person, the last cell plus 1 */
    uint32_t *people;
    size_t count;
    uint32_t mark;
} crowd;

typedef struct {
    tv_scope *scratch;
    const tv_place_grid *grid;
    const tv_people *people;
    const tv_friend_graph *graph;
    size_t shared_by;
    bool *shared;  /* for each entry of the grid */
    crowd *crowds; /* one for each worker */
} search;

static void gather(const search *work, size_t cell, size_t enough, crowd *near) {
    const tv_place_grid *grid = work->grid;
    near->count = 0;
    near->mark = (uint32_t)cell + 1;
    for (size_t a = grid->around_start[cell]; a < grid->around_start[cell + 1]; a++) {
        const size_t *range = grid->entry_start + grid->around.items[a];
        for (size_t i = range[0]; i < range[1] && near->count < enough; i++) {
            uint32_t person = work->people->heir[work->people->owner.items[grid->entries[i].place]];
            if (near->seen_at[person] != near->mark) near->people[near->count++] = person;
            near->seen_at[person] = near->mark;
        }
    }
}

static int compare_people(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Walks whichever list is quicker, so that neither a crowd nor a popular person makes the work quadratic. */
static bool has_friends_in(const search *work, uint32_t person, const crowd *near) {
    enum { COST_OF_SEARCH = 16 };
    const uint32_t *friends = work->graph->friends + work->graph->start[person];
    size_t count = work->graph->start[person + 1] - work->graph->start[person], found = 0;
    size_t needed = work->shared_by == TV_SHARED_BY_ALL ? TV_MAX(count, (size_t)1) : work->shared_by;
    if (COST_OF_SEARCH * near->count < count)
        for (size_t i = 0; i < near->count && found < needed; i++)
            found += bsearch(&near->people[i], friends, count, sizeof *friends, compare_people) != NULL;
    else
        for (size_t i = 0; i < count && found < needed; i++) found += near->seen_at[friends[i]] == near->mark;
    return found == needed;
}

static tv_status search_cells(void *data, size_t begin, size_t end, int worker) {
    const search *work = data;
    const tv_people *people = work->people;
    crowd near = work->crowds[worker];
    if (!near.people) {
        TV_ALLOC(work->scratch, near.seen_at, people->numbers.count);
        TV_ALLOC(work->scratch, near.people, people->numbers.count);
        work->crowds[worker] = near;
    }
    /* Among strangers, a crowd of this size makes a place shared. It includes the place's own person. */
    size_t enough =
        work->shared_by == TV_SHARED_BY_ALL ? TV_MAX(people->present, (size_t)2) : work->shared_by + 1;
    for (size_t cell = begin; cell < end; cell++) {
        gather(work, cell, work->graph ? SIZE_MAX : enough, &near);
        for (size_t i = work->grid->entry_start[cell]; i < work->grid->entry_start[cell + 1]; i++) {
            uint32_t person = people->owner.items[work->grid->entries[i].place];
            if (person < people->present && near.count > 1)
                work->shared[i] = work->graph ? has_friends_in(work, person, &near) : near.count == enough;
        }
    }
    return TV_OK;
}

tv_status tv_find_shared(tv_context *ctx, const tv_place_grid *grid, const tv_people *people,
                         const tv_friend_graph *graph, size_t shared_by, bool *shared) {
    TV_SCOPE(scratch, ctx);
    search work = {scratch, grid, people, graph, shared_by};
    size_t entries = grid->entry_start[grid->count];
    TV_ALLOC(scratch, work.shared, entries);
    TV_ALLOC(scratch, work.crowds, (size_t)ctx->threads);
    TV_TRY(tv_parallel(ctx, grid->count, 0, search_cells, &work));
    for (size_t i = 0; i < entries; i++) shared[grid->entries[i].place] |= work.shared[i];
    return TV_OK;
}
