/* Places are stored in batches, since a row for each would cost more than all the rest of a run. */
#include "mech/mask/memory.h"

#include <string.h>
#include <xxhash.h>

_Static_assert(sizeof(tv_known_place) == 48 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "stored places have one layout");

enum { PLACES_PER_BATCH = 8192 };

static const char SCHEMA[] =
    "CREATE TABLE batches (first INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, places BLOB NOT NULL);"
    "CREATE TABLE total (places INTEGER NOT NULL); INSERT INTO total VALUES (0)";

/* SQLite does not notice a flipped bit, which here would give a place a second draw. */
static int64_t checksum(const void *places, size_t size, size_t first) {
    return (int64_t)XXH3_64bits_withSeed(places, size, first);
}

static tv_status damaged(const tv_mask_memory *memory) {
    return tv_store_check(&memory->store, SQLITE_CORRUPT);
}

static tv_status load_batch(tv_scope *scope, tv_mask_memory *memory, sqlite3_stmt *row) {
    const void *places = sqlite3_column_blob(row, 1);
    size_t size = (size_t)sqlite3_column_bytes(row, 1), count = size / sizeof(tv_known_place);
    if (!count || size % sizeof(tv_known_place) ||
        checksum(places, size, memory->places.count) != sqlite3_column_int64(row, 0))
        return damaged(memory);
    TV_RESERVE(scope, memory->places, memory->places.count + count);
    memcpy(memory->places.items + memory->places.count, places, size);
    memory->places.count += count;
    return TV_OK;
}

tv_status tv_mask_memory_open(tv_scope *scope, const char *state, tv_mask_memory *memory) {
    TV_SCOPE(scratch, scope->ctx);
    const tv_store *store = &memory->store;
    sqlite3_stmt *batches, *total;
    bool found;
    *memory = (tv_mask_memory){0};
    TV_TRY(tv_store_open(scope, state, "mask", SCHEMA, &memory->store));
    TV_TRY(tv_store_execute(store, "BEGIN IMMEDIATE"));
    TV_TRY(tv_store_prepare(scratch, store, "SELECT checksum, places FROM batches ORDER BY first", &batches));
    for (;;) {
        TV_TRY(tv_store_step(store, batches, &found));
        if (!found) break;
        TV_TRY(load_batch(scope, memory, batches));
    }
    memory->remembered = memory->stored = memory->places.count;
    TV_TRY(tv_store_prepare(scratch, store, "SELECT places FROM total", &total));
    TV_TRY(tv_store_step(store, total, &found));
    return found && (size_t)sqlite3_column_int64(total, 0) == memory->stored ? TV_OK : damaged(memory);
}

tv_status tv_mask_memory_commit(const tv_mask_memory *memory) {
    const tv_store *store = &memory->store;
    TV_SCOPE(scratch, store->ctx);
    sqlite3_stmt *insert;
    TV_TRY(tv_store_prepare(scratch, store, "INSERT INTO batches VALUES (?, ?, ?)", &insert));
    for (size_t first = memory->stored; first < memory->places.count; first += PLACES_PER_BATCH) {
        const tv_known_place *places = memory->places.items + first;
        size_t size = TV_MIN(memory->places.count - first, (size_t)PLACES_PER_BATCH) * sizeof *places;
        sqlite3_bind_int64(insert, 1, (int64_t)first);
        sqlite3_bind_int64(insert, 2, checksum(places, size, first));
        sqlite3_bind_blob(insert, 3, places, (int)size, SQLITE_STATIC);
        TV_TRY(tv_store_step(store, insert, NULL));
    }
    const char *finish = tv_format(scratch, "UPDATE total SET places = %zu; COMMIT", memory->places.count);
    return finish ? tv_store_execute(store, finish) : TV_FAILED;
}
