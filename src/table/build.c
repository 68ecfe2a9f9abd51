/* From rows to the table: a counting sort by track that keeps the input's order, and then time order. */
#include "base/parallel.h"
#include "base/sort.h"
#include "table/time_order.h"
#include "table/tracks.h"

enum { ROWS_PER_SHARE = 1 << 16, ROWS_PER_CACHE_LINE = 8, SHARES_PER_THREAD = 6 };

typedef struct {
    tv_row_piece *piece;
    const uint32_t *numbers;
} numbered_piece;

/* Consecutive pieces, for one thread. */
typedef struct {
    size_t begin, end;
    uint32_t *cursors; /* for each track: first its number of rows here, then where the next one goes */
} share;

typedef struct {
    tv_context *ctx;
    tv_scope *scratch;
    tv_table *table;
    tv_rows *const *rows;
    tv_tracks tracks;
    TV_VECTOR(numbered_piece) pieces;
    share *shares;
    size_t share_count;
    _Atomic uint64_t *lateness; /* of each track's start, inverted so that zeroed is latest; or NULL */
    uint32_t *track_at;         /* the tracks in the table's order; NULL where that is their own */
} builder;

static tv_status list_pieces(builder *work, tv_rows *const *rows, size_t count) {
    TV_VECTOR(tv_pair) order = {0};
    for (size_t set = 0; set < count; set++)
        for (size_t i = 0; i < rows[set]->pieces.count; i++)
            TV_PUSH(work->scratch, order, (tv_pair){rows[set]->pieces.items[i].place, set << 32 | i});
    TV_TRY(tv_sort_pairs(work->ctx, order.items, order.count));
    for (size_t i = 0; i < order.count; i++) {
        size_t set = order.items[i].value >> 32;
        tv_row_piece *piece = &rows[set]->pieces.items[(uint32_t)order.items[i].value];
        TV_PUSH(work->scratch, work->pieces, (numbered_piece){piece, work->tracks.numbers[set]});
    }
    return TV_OK;
}

/* Each share needs a cursor for each track, so many tracks allow only few shares. */
static tv_status divide_pieces(builder *work) {
    size_t rows = work->table->point_count, affordable = rows / TV_MAX(work->tracks.count, ROWS_PER_SHARE);
    size_t threads = (size_t)work->ctx->threads;
    /* Where they are cheap, several for each thread even out the time that fresh pages take. */
    size_t each = TV_CLAMP(affordable / threads / SHARES_PER_THREAD, 1, SHARES_PER_THREAD);
    work->share_count = TV_CLAMP(affordable, 1, threads == 1 ? 1 : threads * each);
    TV_ALLOC(work->scratch, work->shares, work->share_count);
    for (size_t s = 0, piece = 0, given = 0; s < work->share_count; s++) {
        share *part = &work->shares[s];
        part->begin = piece;
        while (piece < work->pieces.count && given < rows * (s + 1) / work->share_count)
            given += work->pieces.items[piece++].piece->row_count;
        part->end = piece;
        TV_ALLOC(work->scratch, part->cursors, work->tracks.count);
    }
    return TV_OK;
}

static void note_start(_Atomic uint64_t *lateness, const int64_t *time, size_t count) {
    int64_t first = time[0];
    for (size_t i = 1; i < count; i++) first = TV_MIN(first, time[i]);
    uint64_t mine = ~tv_key_of_integer(first), known = atomic_load_explicit(lateness, memory_order_relaxed);
    while (mine > known && !atomic_compare_exchange_weak(lateness, &known, mine)) continue;
}

/* Also gives the pieces the common track numbers. */
static tv_status count_share(void *data, size_t index, size_t end, int worker) {
    (void)end, (void)worker;
    const builder *work = data;
    const share part = work->shares[index];
    _Atomic uint64_t *lateness = work->lateness;
    for (size_t p = part.begin; p < part.end; p++) {
        tv_row_piece piece = *work->pieces.items[p].piece;
        const uint32_t *numbers = work->pieces.items[p].numbers;
        for (uint32_t i = 0, track = 0, row = 0; i < piece.track_count; i++) {
            uint32_t entry = piece.tracks[i], count = entry & TV_MORE_ROWS ? entry - TV_MORE_ROWS : 1;
            if (!(entry & TV_MORE_ROWS)) piece.tracks[i] = track = numbers[entry];
            part.cursors[track] += count;
            if (lateness) note_start(&lateness[track], piece.time + row, count);
            row += count;
        }
    }
    return TV_OK;
}

static tv_status order_trips_by_start(builder *work) {
    const tv_tracks *tracks = &work->tracks;
    TV_SCOPE(sorting, work->ctx);
    TV_VECTOR(tv_pair) trips = {0};
    TV_ALLOC(work->scratch, work->track_at, tracks->count);
    for (size_t begin = 0, end = 0; begin < tracks->count; begin = end) {
        for (trips.count = 0; end < tracks->count && tracks->keys[end].person == tracks->keys[begin].person;
             end++)
            TV_PUSH(sorting, trips, (tv_pair){~work->lateness[end], end});
        TV_TRY(tv_sort_pairs(work->ctx, trips.items, trips.count));
        for (size_t i = 0; i < trips.count; i++) work->track_at[begin + i] = (uint32_t)trips.items[i].value;
    }
    tv_free(work->scratch, (void *)work->lateness);
    return TV_OK;
}

static size_t track_at(const builder *work, size_t place) {
    return work->track_at ? work->track_at[place] : place;
}

static void set_cursors(const builder *work, size_t *starts) {
    uint32_t next = 0;
    for (size_t place = 0; place < work->tracks.count; place++) {
        starts[place] = next;
        for (size_t s = 0; s < work->share_count; s++) {
            uint32_t *cursor = &work->shares[s].cursors[track_at(work, place)], count = *cursor;
            *cursor = next;
            next += count;
        }
    }
    starts[work->tracks.count] = next;
}

enum { CELL = 8 };
_Static_assert(sizeof(int64_t) == CELL && sizeof(tv_position) == CELL, "both columns are moved alike");

static void scatter(const tv_row_piece *piece, const char *from, char *to, uint32_t *cursors) {
    const uint32_t *tracks = piece->tracks;
    for (uint32_t i = 0, track = 0, count = piece->track_count; i < count; i++) {
        if (tracks[i] & TV_MORE_ROWS) {
            size_t more = tracks[i] - TV_MORE_ROWS;
            memcpy(to + (size_t)cursors[track] * CELL, from, more * CELL);
            cursors[track] += (uint32_t)more;
            from += more * CELL;
            continue;
        }
        track = tracks[i];
        char *cell = to + (size_t)cursors[track]++ * CELL;
        __builtin_prefetch(cell + ROWS_PER_CACHE_LINE * CELL, 1);
        memcpy(cell, from, CELL);
        from += CELL;
    }
}

static tv_status move_times(void *data, size_t index, size_t end, int worker) {
    (void)end, (void)worker;
    const builder *work = data;
    const share *part = &work->shares[index];
    TV_SCOPE(scratch, work->ctx);
    uint32_t *cursors = tv_resize(scratch, NULL, work->tracks.count, sizeof *cursors);
    if (!cursors) return TV_FAILED;
    memcpy(cursors, part->cursors, work->tracks.count * sizeof *cursors);
    for (size_t p = part->begin; p < part->end; p++) {
        const tv_row_piece *piece = work->pieces.items[p].piece;
        scatter(piece, (const char *)piece->time, (char *)work->table->time, cursors);
    }
    return TV_OK;
}

static tv_status move_positions(void *data, size_t index, size_t end, int worker) {
    (void)end, (void)worker;
    const builder *work = data;
    const share *part = &work->shares[index];
    for (size_t p = part->begin; p < part->end; p++) {
        const tv_row_piece *piece = work->pieces.items[p].piece;
        scatter(piece, (const char *)piece->position, (char *)work->table->position, part->cursors);
    }
    return TV_OK;
}

static tv_status drop_times(void *data, size_t set, size_t end, int worker) {
    (void)end, (void)worker;
    const builder *work = data;
    tv_scope_release(&work->rows[set]->time_scope);
    return TV_OK;
}

static tv_status drop_rest(void *data, size_t set, size_t end, int worker) {
    (void)end, (void)worker;
    const builder *work = data;
    tv_scope_release(&work->rows[set]->position_scope);
    tv_scope_release(&work->rows[set]->scope);
    return TV_OK;
}

/* One column at a time, so that no more than one is held twice. */
static tv_status move_rows(tv_scope *scope, builder *work, size_t count) {
    tv_table *table = work->table;
    table->time = tv_resize(scope, NULL, table->point_count + ROWS_PER_CACHE_LINE, CELL);
    if (!table->time) return TV_FAILED;
    TV_TRY(tv_parallel(work->ctx, work->share_count, 1, move_times, work));
    TV_TRY(tv_parallel(work->ctx, count, 1, drop_times, work));
    table->position = tv_resize(scope, NULL, table->point_count + ROWS_PER_CACHE_LINE, CELL);
    if (!table->position) return TV_FAILED;
    TV_TRY(tv_parallel(work->ctx, work->share_count, 1, move_positions, work));
    return tv_parallel(work->ctx, count, 1, drop_rest, work);
}

static bool starts_person(const builder *work, size_t place) {
    const tv_track_key *keys = work->tracks.keys;
    return !place || work->table->people_unknown || keys[place].person != keys[place - 1].person;
}

static tv_status name_tracks(tv_scope *scope, const builder *work, size_t *starts) {
    const tv_tracks *tracks = &work->tracks;
    tv_table *table = work->table;
    for (size_t place = 0; place < tracks->count; place++) table->person_count += starts_person(work, place);
    TV_ALLOC(scope, table->person_id, table->person_count);
    table->person_start = starts;
    if (tracks->has_trips) {
        table->trip_count = tracks->count;
        table->trip_start = starts;
        TV_ALLOC(scope, table->trip_id, table->trip_count);
        TV_ALLOC(scope, table->person_start, table->person_count + 1);
        TV_ALLOC(scope, table->person_trips, table->person_count + 1);
        table->person_trips[table->person_count] = table->trip_count;
    }
    char *room = tv_resize(scope, NULL, table->person_count + table->trip_count, TV_SHORT_LABEL_BYTES);
    if (!room) return TV_FAILED;
    for (size_t place = 0, person = 0; place < tracks->count; place++) {
        tv_track_key key = tracks->keys[track_at(work, place)];
        if (tracks->has_trips) table->trip_id[place] = tv_label_text(&tracks->labels, key.trip, &room);
        if (!starts_person(work, place)) continue;
        if (tracks->has_trips) table->person_trips[person] = place;
        table->person_start[person] = starts[place];
        table->person_id[person++] =
            tv_label_text(&tracks->labels, key.person ? key.person : key.trip, &room);
    }
    table->person_start[table->person_count] = table->point_count;
    return TV_OK;
}

tv_status tv_build_table(tv_scope *scope, tv_rows *const *rows, size_t count, tv_table *table) {
    TV_SCOPE(scratch, scope->ctx);
    builder work = {scope->ctx, scratch, table, rows};
    *table = (tv_table){0};
    for (size_t i = 0; i < count; i++) table->point_count += rows[i]->count;
    if (table->point_count > UINT32_MAX)
        return tv_fail(work.ctx, TV_FAILED, "the input has over 4 billion points, more than one table holds");
    TV_TRY(tv_number_tracks(scope, scratch, rows, count, &work.tracks));
    table->people_unknown = !work.tracks.keys[0].person;
    TV_TRY(list_pieces(&work, rows, count));
    TV_TRY(divide_pieces(&work));
    if (work.tracks.has_trips && !table->people_unknown) TV_ALLOC(scratch, work.lateness, work.tracks.count);
    TV_TRY(tv_parallel(work.ctx, work.share_count, 1, count_share, &work));
    for (size_t i = 0; i < count; i++) tv_free(scratch, work.tracks.numbers[i]);
    if (work.lateness) TV_TRY(order_trips_by_start(&work));
    size_t *starts;
    TV_ALLOC(scope, starts, work.tracks.count + 1);
    set_cursors(&work, starts);
    TV_TRY(move_rows(scope, &work, count));
    TV_TRY(tv_order_by_time(work.ctx, table->time, table->position, starts, work.tracks.count));
    table->point_count = starts[work.tracks.count];
    return name_tracks(scope, &work, starts);
}
