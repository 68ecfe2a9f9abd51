/* Frozen sets: splits, crowds and sets in the state folder, read one by one as trips need them. */
#pragma once

#include "mech/decoy/rules.h"
#include "state/store.h"

typedef struct {
    tv_decoy_rules rules;
    uint32_t split_count, crowd_count, set_count;
    uint32_t has_meaning;
    int64_t fingerprint; /* of all the other records */
} tv_frozen_summary;

typedef struct {
    tv_shape shape; /* of its route */
    float reach;
    uint32_t set, member; /* the set is TV_NONE where the crowd has none */
} tv_frozen_crowd;

typedef struct {
    tv_position position;
    uint32_t member, seconds;
} tv_frozen_point;

typedef struct {
    tv_chance chance;
    uint64_t point_count;
    tv_frozen_point points[]; /* member by member */
} tv_frozen_set;

typedef enum {
    TV_SUMMARY_RECORD,
    TV_SPLIT_RECORD,
    TV_CROWD_RECORD,
    TV_SET_RECORD,
    TV_PEOPLE_RECORD, /* one, or none */
    TV_RECORD_KINDS
} tv_record_kind;

typedef struct {
    tv_scope *scope, *records;
    tv_store store;
    sqlite3_stmt *get, *put;
    int64_t fingerprint; /* of the records put so far */
    const char *dataset;
    const tv_frozen_summary *summary; /* NULL until sets are frozen */
    const void **read[TV_RECORD_KINDS];
} tv_frozen;

/* Locks the store until tv_frozen_commit(); without that call, nothing changes. The store closes
 * with `scope`, and what was read from it lives in `records`. */
tv_status tv_frozen_open(tv_scope *scope, tv_scope *records, const char *state, const char *dataset,
                         tv_frozen *frozen);
tv_status tv_frozen_commit(tv_frozen *frozen);
/* Forgets the data set's sets, but not which trips were sent in them. */
tv_status tv_frozen_discard(tv_frozen *frozen);

/* The summary goes last. */
tv_status tv_frozen_put(tv_frozen *frozen, tv_record_kind kind, uint32_t number, const void *record,
                        size_t size);
tv_status tv_frozen_get(tv_frozen *frozen, tv_record_kind kind, uint32_t number, const void **record);
/* For a record that may be absent, which leaves `record` NULL. */
tv_status tv_frozen_find(tv_frozen *frozen, tv_record_kind kind, uint32_t number, const void **record);
/* Afterwards any number of threads may get records of this kind. */
tv_status tv_frozen_read_all(tv_frozen *frozen, tv_record_kind kind);
