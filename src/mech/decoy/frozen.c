#include "mech/decoy/frozen.h"

#include <xxhash.h>

#include "mech/decoy/asked.h"

static const char SCHEMA[] =
    "CREATE TABLE records (dataset TEXT, kind INTEGER, number INTEGER, bytes BLOB NOT NULL,"
    " checksum INTEGER NOT NULL, PRIMARY KEY (dataset, kind, number));" TV_ASKED_SCHEMA;

static tv_status prepare(tv_frozen *frozen, const char *sql, sqlite3_stmt **statement) {
    TV_TRY(tv_store_prepare(frozen->scope, &frozen->store, sql, statement));
    return tv_store_check(&frozen->store,
                          sqlite3_bind_text(*statement, 1, frozen->dataset, -1, SQLITE_STATIC));
}

static int64_t checksum(tv_record_kind kind, uint32_t number, const void *bytes, size_t size) {
    return (int64_t)XXH3_64bits_withSeed(bytes, size, (uint64_t)kind << 32 | number);
}

static tv_status damaged(const tv_frozen *frozen) {
    return tv_store_check(&frozen->store, SQLITE_CORRUPT);
}

tv_status tv_frozen_find(tv_frozen *frozen, tv_record_kind kind, uint32_t number, const void **record) {
    bool found;
    *record = NULL;
    sqlite3_bind_int(frozen->get, 2, (int)kind);
    sqlite3_bind_int64(frozen->get, 3, number);
    TV_TRY(tv_store_step(&frozen->store, frozen->get, &found));
    if (!found) return TV_OK;
    const char *bytes = sqlite3_column_blob(frozen->get, 0);
    size_t size = (size_t)sqlite3_column_bytes(frozen->get, 0);
    if (!size || sqlite3_column_int64(frozen->get, 1) != checksum(kind, number, bytes, size))
        return damaged(frozen);
    *record = tv_copy_text(frozen->records, bytes, size);
    return *record ? tv_store_check(&frozen->store, sqlite3_reset(frozen->get)) : TV_FAILED;
}

static size_t record_count(const tv_frozen *frozen, tv_record_kind kind) {
    const tv_frozen_summary *summary = frozen->summary;
    return kind == TV_SPLIT_RECORD   ? summary->split_count
           : kind == TV_CROWD_RECORD ? summary->crowd_count
                                     : summary->set_count;
}

static tv_status load_summary(tv_frozen *frozen) {
    const void *summary;
    TV_TRY(tv_frozen_find(frozen, TV_SUMMARY_RECORD, 0, &summary));
    frozen->summary = summary;
    for (tv_record_kind kind = TV_SPLIT_RECORD; summary && kind <= TV_SET_RECORD; kind++)
        TV_ALLOC(frozen->scope, frozen->read[kind], record_count(frozen, kind));
    return TV_OK;
}

/* Records without their summary must not pass for a data set that has no sets yet. */
static tv_status check_empty(tv_frozen *frozen) {
    sqlite3_stmt *any;
    bool found;
    TV_TRY(prepare(frozen, "SELECT 1 FROM records WHERE dataset = ?", &any));
    TV_TRY(tv_store_step(&frozen->store, any, &found));
    return found ? damaged(frozen) : TV_OK;
}

tv_status tv_frozen_open(tv_scope *scope, tv_scope *records, const char *state, const char *dataset,
                         tv_frozen *frozen) {
    *frozen = (tv_frozen){.scope = scope, .records = records, .dataset = dataset};
    TV_TRY(tv_store_open(scope, state, "decoy", SCHEMA, &frozen->store));
    TV_TRY(tv_store_execute(&frozen->store, "BEGIN IMMEDIATE"));
    TV_TRY(prepare(frozen,
                   "SELECT bytes, checksum FROM records WHERE dataset = ? AND kind = ? AND number = ?",
                   &frozen->get));
    TV_TRY(prepare(frozen, "INSERT INTO records VALUES (?, ?, ?, ?, ?)", &frozen->put));
    TV_TRY(load_summary(frozen));
    return frozen->summary ? TV_OK : check_empty(frozen);
}

tv_status tv_frozen_commit(tv_frozen *frozen) {
    return tv_store_execute(&frozen->store, "COMMIT");
}

tv_status tv_frozen_discard(tv_frozen *frozen) {
    sqlite3_stmt *deletion;
    TV_TRY(prepare(frozen, "DELETE FROM records WHERE dataset = ?", &deletion));
    frozen->summary = NULL;
    return tv_store_step(&frozen->store, deletion, NULL);
}

tv_status tv_frozen_put(tv_frozen *frozen, tv_record_kind kind, uint32_t number, const void *record,
                        size_t size) {
    int64_t sum = checksum(kind, number, record, size);
    frozen->fingerprint ^= sum;
    sqlite3_bind_int(frozen->put, 2, (int)kind);
    sqlite3_bind_int64(frozen->put, 3, number);
    sqlite3_bind_int64(frozen->put, 5, sum);
    TV_TRY(tv_store_check(&frozen->store, sqlite3_bind_blob64(frozen->put, 4, record, size, SQLITE_STATIC)));
    TV_TRY(tv_store_step(&frozen->store, frozen->put, NULL));
    return kind == TV_SUMMARY_RECORD ? load_summary(frozen) : TV_OK;
}

tv_status tv_frozen_get(tv_frozen *frozen, tv_record_kind kind, uint32_t number, const void **record) {
    if (number >= record_count(frozen, kind)) return damaged(frozen);
    if (!frozen->read[kind][number])
        TV_TRY(tv_frozen_find(frozen, kind, number, &frozen->read[kind][number]));
    *record = frozen->read[kind][number];
    return *record ? TV_OK : damaged(frozen);
}

tv_status tv_frozen_read_all(tv_frozen *frozen, tv_record_kind kind) {
    const void *record;
    for (uint32_t number = 0; number < record_count(frozen, kind); number++)
        TV_TRY(tv_frozen_get(frozen, kind, number, &record));
    return TV_OK;
}
