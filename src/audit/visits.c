#include "audit/visits.h"

#include "audit/crowds.h"
#include "audit/grid.h"
#include "base/parallel.h"
#include "base/sort.h"

enum { VISITS_IN_A_BLOCK = 1 << 19 };

typedef struct {
    tv_word_map cells;
    uint32_t *place_of_cell; /* by this worker's own numbers */
    uint32_t *visit_after;   /* for each place, one more than the number of the person's visit, or 0 */
    TV_VECTOR(tv_visit) found;
    TV_VECTOR(tv_pair) order;
    tv_visit *room; /* what is left of the latest block of visits */
    size_t room_left;
    uint32_t passed[TV_GRID_BLOCK]; /* fixes, by the filter of hours */
} indexer;

typedef struct {
    tv_scope *scope, *scratch;
    tv_visits *visits;
    double metres;
    const tv_watched_hours *watched;
    indexer *workers;
    int *worker_of; /* each person */
} indexing;

static tv_status number_fixes(void *data, size_t begin, size_t end, int worker) {
    const indexing *work = data;
    tv_word_map *known = &work->workers[worker].cells;
    tv_grid grid = tv_grid_new(work->metres);
    for (size_t person = begin; person < end; person++) {
        tv_track track = work->visits->dataset->tracks[person];
        uint32_t *sequence = tv_sequence_of(work->visits, person);
        work->worker_of[person] = worker;
        for (size_t from = 0; from < track.count; from += TV_GRID_BLOCK) {
            uint64_t cells[TV_GRID_BLOCK];
            size_t count = TV_MIN(track.count - from, (size_t)TV_GRID_BLOCK);
            tv_grid_cells(&grid, track.position + from, count, cells);
            for (size_t i = 0; i < count; i++) TV_TRY(tv_word_add(known, cells[i], 0, &sequence[from + i]));
        }
    }
    return TV_OK;
}

/* Each worker numbers the cells that it meets, and then all agree on one order. */
static tv_status number_places(indexing *work) {
    tv_context *ctx = work->scope->ctx;
    tv_visits *visits = work->visits;
    TV_ALLOC(work->scope, visits->sequences, visits->dataset->table.point_count);
    TV_ALLOC(work->scratch, work->worker_of, visits->people);
    for (int w = 0; w < ctx->threads; w++) work->workers[w].cells = tv_word_map_new(work->scratch);
    TV_TRY(tv_parallel(ctx, visits->people, 0, number_fixes, work));

    TV_VECTOR(tv_pair) cells = {0};
    for (int w = 0; w < ctx->threads; w++) {
        indexer *self = &work->workers[w];
        TV_ALLOC(work->scratch, self->place_of_cell, self->cells.count);
        for (size_t i = 0; i < self->cells.slot_count; i++) {
            tv_word_slot slot = self->cells.slots[i];
            if (slot.number_after)
                TV_PUSH(work->scratch, cells,
                        (tv_pair){slot.word, (uint64_t)w << 32 | (slot.number_after - 1)});
        }
        tv_free(work->scratch, self->cells.slots);
    }
    TV_TRY(tv_sort_pairs(ctx, cells.items, cells.count));
    for (size_t i = 0; i < cells.count; i++) {
        tv_pair cell = cells.items[i];
        visits->places += !i || cell.key != cells.items[i - 1].key;
        work->workers[cell.value >> 32].place_of_cell[(uint32_t)cell.value] = (uint32_t)visits->places - 1;
    }
    return TV_OK;
}

static inline void note(indexer *self, uint32_t place, uint32_t fix) {
    if (!self->visit_after[place]) {
        self->found.items[self->found.count++] = (tv_visit){place, 0, fix};
        self->visit_after[place] = (uint32_t)self->found.count;
    }
    tv_visit *visit = &self->found.items[self->visit_after[place] - 1];
    visit->times++, visit->last = fix;
}

static void note_cells(const indexing *work, indexer *self, size_t person, size_t fixes) {
    const uint32_t *place_of_cell = work->workers[work->worker_of[person]].place_of_cell;
    uint32_t *sequence = tv_sequence_of(work->visits, person);
    for (uint32_t fix = 0; fix < fixes; fix++) note(self, sequence[fix] = place_of_cell[sequence[fix]], fix);
}

static uint64_t hour_of(int64_t time) {
    return (uint64_t)tv_floor_divide(time, TV_HOUR);
}

/* A filter with no branches goes first, since whether a fix is watched cannot be foreseen. */
TV_VECTORISED static void note_hours(const tv_watched_hours *watched, indexer *self, size_t person,
                                     tv_track track) {
    const uint32_t *cell = tv_sequence_of(watched->cells, person);
    uint32_t *passed = self->passed;
    for (uint32_t fix = 0; fix < track.count;) {
        uint64_t hour = hour_of(track.time[fix]), bit = UINT64_C(1) << hour % 64;
        int64_t end = (int64_t)(hour + 1) * TV_HOUR;
        uint32_t count = 0;
        for (; fix < track.count && track.time[fix] < end && count < TV_GRID_BLOCK; fix++)
            passed[count] = fix, count += (watched->filter[cell[fix]] & bit) != 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t number = tv_word_find(&watched->keys, hour / 64, cell[passed[i]]);
            tv_hour_run run = number == TV_NONE ? (tv_hour_run){0} : watched->runs.items[number];
            if (run.watched & bit)
                note(self, run.first_place + (uint32_t)__builtin_popcountll(run.watched & (bit - 1)),
                     passed[i]);
        }
    }
}

/* Moves what was noted to its lasting place, in order. */
static tv_status keep_visits(const indexing *work, indexer *self, tv_visitor *visitor) {
    size_t count = self->found.count;
    if (count > self->room_left) {
        self->room_left = TV_CLAMP(work->visits->dataset->table.point_count / 8, count,
                                   TV_MAX(count, (size_t)VISITS_IN_A_BLOCK));
        self->room = tv_resize(work->scope, NULL, self->room_left, sizeof *self->room);
        if (!self->room) return TV_FAILED;
    }
    TV_RESERVE(work->scratch, self->order, count);
    for (size_t i = 0; i < count; i++) {
        self->order.items[i] = (tv_pair){self->found.items[i].place, i};
        self->visit_after[self->found.items[i].place] = 0;
    }
    TV_TRY(tv_sort_pairs(work->scope->ctx, self->order.items, count));
    for (size_t i = 0; i < count; i++) self->room[i] = self->found.items[self->order.items[i].value];
    *visitor = (tv_visitor){self->room, count};
    self->room += count, self->room_left -= count;
    return TV_OK;
}

static tv_status list_visits(void *data, size_t begin, size_t end, int worker) {
    const indexing *work = data;
    indexer *self = &work->workers[worker];
    if (!self->visit_after) TV_ALLOC(work->scratch, self->visit_after, work->visits->places);
    for (size_t person = begin; person < end; person++) {
        tv_track track = work->visits->dataset->tracks[person];
        self->found.count = 0;
        TV_RESERVE(work->scratch, self->found, TV_MIN(track.count, work->visits->places));
        if (work->watched)
            note_hours(work->watched, self, person, track);
        else
            note_cells(work, self, person, track.count);
        if (self->found.count) TV_TRY(keep_visits(work, self, &work->visits->visitors[person]));
    }
    return TV_OK;
}

static tv_status build(indexing work) {
    tv_context *ctx = work.scope->ctx;
    TV_SCOPE(scratch, ctx);
    work.scratch = scratch;
    TV_ALLOC(work.scope, work.visits->visitors, work.visits->people);
    TV_ALLOC(scratch, work.workers, (size_t)ctx->threads);
    if (!work.watched) TV_TRY(number_places(&work));
    TV_TRY(tv_parallel(ctx, work.visits->people, 0, list_visits, &work));
    return tv_gather_crowds(work.scope, work.visits);
}

tv_status tv_index_visits(tv_scope *scope, const tv_dataset *dataset, double metres, tv_visits *visits) {
    *visits = (tv_visits){dataset, dataset->people};
    return build((indexing){scope, .visits = visits, .metres = metres});
}

tv_status tv_watched_hours_new(tv_scope *scope, const tv_visits *cells, tv_watched_hours *watched) {
    *watched = (tv_watched_hours){cells, .keys = tv_word_map_new(scope)};
    TV_ALLOC(scope, watched->filter, cells->places);
    return TV_OK;
}

tv_status tv_watch_hour_of(tv_watched_hours *watched, size_t person, size_t fix) {
    uint32_t cell = tv_sequence_of(watched->cells, person)[fix], number;
    uint64_t hour = hour_of(watched->cells->dataset->tracks[person].time[fix]);
    TV_TRY(tv_word_add(&watched->keys, hour / 64, cell, &number));
    if (number == watched->runs.count) TV_PUSH(watched->keys.scope, watched->runs, (tv_hour_run){0});
    watched->filter[cell] |= watched->runs.items[number].watched |= UINT64_C(1) << hour % 64;
    return TV_OK;
}

tv_status tv_index_hours(tv_scope *scope, tv_watched_hours *watched, tv_visits *visits) {
    *visits = (tv_visits){watched->cells->dataset, watched->cells->people};
    for (size_t i = 0; i < watched->runs.count; i++) {
        watched->runs.items[i].first_place = (uint32_t)visits->places;
        visits->places += (size_t)__builtin_popcountll(watched->runs.items[i].watched);
    }
    return build((indexing){scope, .visits = visits, .watched = watched});
}
