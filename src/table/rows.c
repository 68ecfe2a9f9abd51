#include "table/rows.h"

enum { FIRST_SLOT_BITS = 8, CACHED_SLOT_BITS = 16, LOOK_AHEAD = 12, ROWS_AT_ONCE = 256 };

static void release_rows(void *handle) {
    tv_rows *rows = handle;
    tv_scope_release(&rows->scope);
    tv_scope_release(&rows->key_scope);
    tv_scope_release(&rows->lookup_scope);
    tv_scope_release(&rows->time_scope);
    tv_scope_release(&rows->position_scope);
}

tv_status tv_rows_reset(tv_rows *rows) {
    tv_scope fresh = tv_scope_new(rows->scope.ctx);
    release_rows(rows);
    *rows = (tv_rows){fresh, fresh, fresh, fresh, fresh, .slot_bits = FIRST_SLOT_BITS};
    rows->long_ids = tv_interner_new(&rows->lookup_scope);
    TV_ALLOC(&rows->lookup_scope, rows->slots, (size_t)1 << rows->slot_bits);
    TV_PUSH(&rows->scope, rows->pieces, (tv_row_piece){0});
    return TV_OK;
}

tv_status tv_rows_new(tv_scope *scope, tv_rows **rows) {
    TV_ALLOC(scope, *rows, 1);
    (*rows)->scope.ctx = scope->ctx;
    TV_TRY(tv_defer(scope, release_rows, *rows));
    return tv_rows_reset(*rows);
}

static tv_row_piece *last_piece(tv_rows *rows) {
    return &rows->pieces.items[rows->pieces.count - 1];
}

tv_status tv_rows_continue_at(tv_rows *rows, uint64_t place) {
    tv_row_piece last = *last_piece(rows);
    if (last.row_count)
        TV_PUSH(&rows->scope, rows->pieces,
                (tv_row_piece){place, last.time + last.row_count, last.position + last.row_count,
                               last.tracks + last.track_count});
    last_piece(rows)->place = place;
    return TV_OK;
}

/* The large sizes fall just short of whole huge pages, which leaves room for the allocator's own bytes. */
static tv_status make_room(tv_rows *rows) {
    size_t room = rows->count < 1 << 16 ? 1 << 14 : rows->count < 1 << 20 ? (1 << 20) - 32 : (1 << 22) - 32;
    TV_TRY(tv_rows_continue_at(rows, last_piece(rows)->place));
    tv_row_piece *piece = last_piece(rows);
    piece->time = tv_resize(&rows->time_scope, NULL, room, sizeof *piece->time);
    piece->position = tv_resize(&rows->position_scope, NULL, room, sizeof *piece->position);
    piece->tracks = tv_resize(&rows->scope, NULL, room, sizeof *piece->tracks);
    if (!piece->time || !piece->position || !piece->tracks) return TV_FAILED;
    rows->room = room;
    return TV_OK;
}

static inline size_t first_slot(const tv_rows *rows, tv_track_key key) {
    uint64_t bits = (key.person + key.trip * UINT64_C(0xbf58476d1ce4e5b9)) * UINT64_C(0x9e3779b97f4a7c15);
    return (bits ^ bits >> 32) * UINT64_C(0x94d049bb133111eb) >> (64 - rows->slot_bits);
}

static inline uint32_t *slot_for(const tv_rows *rows, tv_track_key key) {
    size_t mask = ((size_t)1 << rows->slot_bits) - 1, at = first_slot(rows, key);
    while (rows->slots[at] && !tv_same_track(rows->keys.items[rows->slots[at] - 1], key))
        at = (at + 1) & mask;
    return &rows->slots[at];
}

static tv_status grow_slots(tv_rows *rows) {
    if (rows->keys.count >= TV_MORE_ROWS / 2)
        return tv_fail(rows->scope.ctx, TV_FAILED, "the input has over a billion people or trips");
    tv_free(&rows->lookup_scope, rows->slots);
    size_t mask = ((size_t)1 << ++rows->slot_bits) - 1;
    TV_ALLOC(&rows->lookup_scope, rows->slots, mask + 1);
    for (size_t i = 0; i < rows->keys.count; i++) {
        if (i + LOOK_AHEAD < rows->keys.count)
            __builtin_prefetch(&rows->slots[first_slot(rows, rows->keys.items[i + LOOK_AHEAD])]);
        size_t at = first_slot(rows, rows->keys.items[i]);
        while (rows->slots[at]) at = (at + 1) & mask;
        rows->slots[at] = (uint32_t)i + 1;
    }
    return TV_OK;
}

/* A table that fits the cache is kept sparse, since each further probe is a mispredicted branch. */
static tv_status add_key(tv_rows *rows, tv_track_key key, uint32_t *slot) {
    TV_PUSH(&rows->key_scope, rows->keys, key);
    *slot = (uint32_t)rows->keys.count;
    size_t spread = rows->slot_bits <= CACHED_SLOT_BITS ? 8 : 2;
    return rows->keys.count * spread >> rows->slot_bits ? grow_slots(rows) : TV_OK;
}

static inline tv_track_key key_at(const tv_row_batch *batch, size_t row) {
    return (tv_track_key){batch->person[row], batch->trip ? batch->trip[row] : 0};
}

static inline tv_status number_of(tv_rows *rows, tv_track_key key, uint32_t *number) {
    uint32_t *slot = slot_for(rows, key);
    *number = *slot ? *slot - 1 : (uint32_t)rows->keys.count;
    return *slot ? TV_OK : add_key(rows, key, slot);
}

/* For rows that mostly continue the track before. */
static tv_status add_runs(tv_rows *rows, tv_row_piece *piece, tv_row_batch batch) {
    uint32_t *out = piece->tracks + piece->track_count;
    for (size_t row = 0; row < batch.count;) {
        tv_track_key key = key_at(&batch, row);
        if (out == piece->tracks || !tv_same_track(key, rows->last_key)) {
            TV_TRY(number_of(rows, rows->last_key = key, out++));
            row++;
        }
        size_t first = row;
        while (row < batch.count && tv_same_track(key_at(&batch, row), key)) row++;
        if (row == first) continue;
        if (!(out[-1] & TV_MORE_ROWS)) *out++ = TV_MORE_ROWS;
        out[-1] += (uint32_t)(row - first);
        rows->continuing += row - first;
    }
    piece->track_count = (uint32_t)(out - piece->tracks);
    return TV_OK;
}

/* For rows of ever other tracks. Each step is a loop with no branch, so that many wait for memory at once. */
TV_VECTORISED static tv_status add_singles(tv_rows *rows, tv_row_piece *piece, tv_row_batch batch) {
    static const tv_label no_trips[ROWS_AT_ONCE];
    const tv_label *person = batch.person, *trip = batch.trip ? batch.trip : no_trips;
    const uint32_t *slots = rows->slots;
    const tv_track_key *keys = rows->keys.items;
    uint32_t *out = piece->tracks + piece->track_count, places[ROWS_AT_ONCE], missed[ROWS_AT_ONCE];
    size_t misses = 0;
    for (size_t i = 0; i < batch.count; i++)
        places[i] = (uint32_t)first_slot(rows, (tv_track_key){person[i], trip[i]});
    for (size_t i = 0; i < batch.count && rows->slot_bits > CACHED_SLOT_BITS; i++)
        __builtin_prefetch(&slots[places[i]]);
    for (size_t i = 0; i < batch.count; i++) {
        out[i] = slots[places[i]] - (slots[places[i]] != 0);
        __builtin_prefetch(&keys[out[i]]);
    }
    for (uint32_t i = 0; i < batch.count; i++) {
        missed[misses] = i;
        misses += !tv_same_track(keys[out[i]], (tv_track_key){person[i], trip[i]});
    }
    /* Brings in the keys of the next slots, which the full search is about to compare. */
    for (size_t i = 0, mask = ((size_t)1 << rows->slot_bits) - 1; i < misses; i++)
        for (size_t step = 1; step <= 3; step++) {
            uint32_t slot = slots[(places[missed[i]] + step) & mask];
            __builtin_prefetch(&keys[slot - (slot != 0)]);
        }
    for (size_t i = 0; i < misses; i++) TV_TRY(number_of(rows, key_at(&batch, missed[i]), &out[missed[i]]));
    piece->track_count += (uint32_t)batch.count;
    rows->last_key = key_at(&batch, batch.count - 1);
    return TV_OK;
}

TV_VECTORISED static size_t count_changes(tv_row_batch batch) {
    const tv_label *person = batch.person, *trip = batch.trip ? batch.trip : person;
    size_t changes = 0;
    for (size_t i = 1; i < batch.count; i++)
        changes += ((person[i] ^ person[i - 1]) | (trip[i] ^ trip[i - 1])) != 0;
    return changes;
}

static tv_status add_tracks(tv_rows *rows, tv_row_piece *piece, tv_row_batch batch) {
    size_t changes = batch.count > 1 && rows->keys.count ? count_changes(batch) : 0;
    if (changes * 4 < batch.count) return add_runs(rows, piece, batch);
    rows->continuing += batch.count - 1 - changes;
    return add_singles(rows, piece, batch);
}

tv_status tv_rows_add(tv_rows *rows, tv_row_batch batch) {
    for (size_t done = 0; done < batch.count;) {
        if (!rows->room) TV_TRY(make_room(rows));
        tv_row_piece *piece = last_piece(rows);
        size_t count = TV_MIN(TV_MIN(batch.count - done, ROWS_AT_ONCE), rows->room);
        memcpy(piece->time + piece->row_count, batch.time + done, count * sizeof *batch.time);
        memcpy(piece->position + piece->row_count, batch.position + done, count * sizeof *batch.position);
        TV_TRY(add_tracks(
            rows, piece,
            (tv_row_batch){batch.person + done, batch.trip ? batch.trip + done : NULL, .count = count}));
        piece->row_count += (uint32_t)count;
        rows->count += count;
        rows->room -= count;
        done += count;
    }
    return TV_OK;
}
