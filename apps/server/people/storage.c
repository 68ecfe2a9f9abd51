/* Erasing must leave no trace. SQLite can leave stale copies of a row when it moves rows between pages, and a
 * write-ahead log keeps old pages. So records have one size, are added in rising order, are overwritten in
 * place and never deleted, and the journal is the kind that is removed at each commit. */
#include "server/people/storage.h"

#include <xxhash.h>

static const char schema[] = "CREATE TABLE people (slot INTEGER PRIMARY KEY, record BLOB NOT NULL);"
                             "CREATE TABLE frozen (name TEXT PRIMARY KEY, bytes BLOB NOT NULL)";

/* A stored grouping is these words, then a gw_membership for each seat, then id, cell count and cells of each
 * group. */
enum { CHECKSUM, MADE_AT, SEAT_COUNT, GROUP_COUNT, HEAD_WORDS };

tv_status gw_storage_open(tv_scope *scope, const char *given_folder, tv_store *store) {
    TV_TRY(tv_store_open(scope, given_folder, "people", schema, store));
    return tv_store_execute(store, "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY");
}

static tv_status unreadable(const tv_store *store) {
    return tv_fail(
        store->ctx, TV_FAILED,
        "%s is damaged, or from another version of trajveil. Restore the state folder from a backup.",
        store->path);
}

typedef struct {
    gw_record record;
    uint64_t checksum;
} stored_record;

tv_status gw_load_records(const tv_store *store, void (*take)(void *, const gw_record *), void *data) {
    TV_SCOPE(scratch, store->ctx);
    sqlite3_stmt *select;
    TV_TRY(tv_store_prepare(scratch, store, "SELECT slot, record FROM people ORDER BY slot", &select));
    for (int64_t slot = 0;; slot++) {
        bool has_row;
        stored_record stored;
        TV_TRY(tv_store_step(store, select, &has_row));
        if (!has_row) return TV_OK;
        if (sqlite3_column_int64(select, 0) != slot || sqlite3_column_bytes(select, 1) != sizeof stored)
            return unreadable(store);
        memcpy(&stored, sqlite3_column_blob(select, 1), sizeof stored);
        if (stored.checksum != XXH3_64bits(&stored.record, sizeof stored.record)) return unreadable(store);
        take(data, &stored.record);
    }
}

static tv_status write_records(const tv_store *store, const gw_slot *slots, size_t count) {
    TV_SCOPE(scratch, store->ctx);
    sqlite3_stmt *save;
    TV_TRY(tv_store_prepare(scratch, store,
                            "INSERT INTO people VALUES (?1, ?2) ON CONFLICT (slot) DO UPDATE SET record = ?2",
                            &save));
    TV_TRY(tv_store_execute(store, "BEGIN IMMEDIATE"));
    for (size_t i = 0; i < count; i++) {
        stored_record stored = {slots[i].record};
        stored.checksum = XXH3_64bits(&stored.record, sizeof stored.record);
        sqlite3_bind_int64(save, 1, slots[i].slot);
        sqlite3_bind_blob(save, 2, &stored, sizeof stored, SQLITE_TRANSIENT);
        TV_TRY(tv_store_step(store, save, NULL));
    }
    return tv_store_execute(store, "COMMIT");
}

tv_status gw_save_records(const tv_store *store, const gw_slot *slots, size_t count) {
    tv_status status = write_records(store, slots, count);
    if (!sqlite3_get_autocommit(store->db)) sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

/* The bytes are NULL where there are none, and live as long as the scope. */
static tv_status read_frozen(tv_scope *scope, const tv_store *store, const char *name, tv_span *bytes) {
    sqlite3_stmt *select;
    bool has_row;
    TV_TRY(tv_store_prepare(scope, store, "SELECT bytes FROM frozen WHERE name = ?", &select));
    sqlite3_bind_text(select, 1, name, -1, SQLITE_STATIC);
    TV_TRY(tv_store_step(store, select, &has_row));
    *bytes = (tv_span){0};
    if (has_row) *bytes = (tv_span){sqlite3_column_blob(select, 0), (size_t)sqlite3_column_bytes(select, 0)};
    return TV_OK;
}

static tv_status write_frozen(const tv_store *store, const char *name, tv_span bytes) {
    TV_SCOPE(scratch, store->ctx);
    sqlite3_stmt *save;
    TV_TRY(tv_store_prepare(scratch, store, "REPLACE INTO frozen VALUES (?, ?)", &save));
    sqlite3_bind_text(save, 1, name, -1, SQLITE_STATIC);
    sqlite3_bind_blob64(save, 2, bytes.bytes, bytes.size, SQLITE_STATIC);
    return tv_store_step(store, save, NULL);
}

static uint64_t checksum_of(const uint64_t *words, size_t size) {
    return XXH3_64bits(words + 1, size - sizeof *words);
}

/* Takes over the words. */
static gw_grouping *grouping_of(uint64_t *words) {
    gw_grouping *grouping = g_new(gw_grouping, 1);
    *grouping = (gw_grouping){(int64_t)words[MADE_AT],
                              words[SEAT_COUNT],
                              words[GROUP_COUNT],
                              (const gw_membership *)(words + HEAD_WORDS),
                              g_new(tv_group, words[GROUP_COUNT]),
                              words};
    const uint64_t *at = words + HEAD_WORDS + 2 * grouping->seat_count;
    for (size_t i = 0; i < grouping->group_count; at += 2 + at[1], i++)
        grouping->groups[i] = (tv_group){.id = at[0], .cell_count = (uint32_t)at[1], .cells = at + 2};
    return grouping;
}

void gw_grouping_free(gw_grouping *grouping) {
    if (!grouping) return;
    g_free(grouping->words);
    g_free(grouping->groups);
    g_free(grouping);
}

tv_status gw_load_grouping(const tv_store *store, gw_grouping **grouping) {
    TV_SCOPE(scratch, store->ctx);
    tv_span bytes;
    TV_TRY(read_frozen(scratch, store, "groups", &bytes));
    g_autofree uint64_t *words =
        bytes.bytes ? g_memdup2(bytes.bytes, bytes.size) : g_new0(uint64_t, HEAD_WORDS);
    if (bytes.bytes &&
        (bytes.size < HEAD_WORDS * sizeof *words || words[CHECKSUM] != checksum_of(words, bytes.size)))
        return unreadable(store);
    *grouping = grouping_of(g_steal_pointer(&words));
    return TV_OK;
}

tv_status gw_save_grouping(const tv_store *store, const tv_groups *groups, const uint64_t *serials,
                           size_t count, int64_t now, gw_grouping **grouping) {
    size_t word_count = HEAD_WORDS + 2 * count;
    for (size_t i = 0; i < groups->count; i++) word_count += 2 + groups->items[i].cell_count;
    uint64_t *words = g_new(uint64_t, word_count);
    words[MADE_AT] = (uint64_t)now;
    words[SEAT_COUNT] = count;
    words[GROUP_COUNT] = groups->count;
    uint64_t *at = words + HEAD_WORDS;
    for (size_t slot = 0; slot < count; slot++) {
        *at++ = groups->group_of[slot] == TV_NONE ? 0 : serials[slot];
        *at++ = groups->group_of[slot];
    }
    for (const tv_group *group = groups->items; group < groups->items + groups->count; group++) {
        *at++ = group->id;
        *at++ = group->cell_count;
        at = mempcpy(at, group->cells, group->cell_count * sizeof *at);
    }
    tv_span bytes = {(const char *)words, word_count * sizeof *words};
    words[CHECKSUM] = checksum_of(words, bytes.size);
    tv_status status = write_frozen(store, "groups", bytes);
    if (status == TV_OK)
        *grouping = grouping_of(words);
    else
        g_free(words);
    return status;
}

tv_status gw_load_blocks(tv_scope *scope, const tv_store *store, const tv_blocks **blocks) {
    TV_SCOPE(scratch, store->ctx);
    tv_span bytes;
    TV_TRY(read_frozen(scratch, store, "blocks", &bytes));
    *blocks = NULL;
    return bytes.bytes ? tv_blocks_load(scope, bytes, blocks) : TV_OK;
}

tv_status gw_save_blocks(const tv_store *store, const tv_blocks *blocks) {
    TV_TRY(tv_store_execute(store, "BEGIN IMMEDIATE; DELETE FROM frozen"));
    TV_TRY(write_frozen(store, "blocks", tv_blocks_bytes(blocks)));
    TV_TRY(write_frozen(store, "unseen", tv_span_of("yes")));
    return tv_store_execute(store, "COMMIT");
}

tv_status gw_blocks_are_unseen(const tv_store *store, bool *unseen) {
    TV_SCOPE(scratch, store->ctx);
    tv_span mark;
    TV_TRY(read_frozen(scratch, store, "unseen", &mark));
    *unseen = mark.bytes != NULL;
    return TV_OK;
}

tv_status gw_mark_blocks_seen(const tv_store *store) {
    return tv_store_execute(store, "DELETE FROM frozen WHERE name = 'unseen'");
}
