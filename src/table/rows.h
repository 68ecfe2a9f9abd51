/* Rows on their way to the table. Each thread gathers its own; tv_build_table() joins them. */
#pragma once

#include "table/labels.h"
#include "table/table.h"

/* The rows of one person and trip form a track. */
typedef struct {
    tv_label person, trip;
} tv_track_key;

static inline bool tv_same_track(tv_track_key a, tv_track_key b) {
    return ((a.person ^ b.person) | (a.trip ^ b.trip)) == 0;
}

/* In a list of tracks, this bit marks the number of further rows that belong to the track before. */
#define TV_MORE_ROWS (UINT32_C(1) << 31)

/* Rows that followed each other in the input. */
typedef struct {
    uint64_t place;
    int64_t *time;
    tv_position *position;
    uint32_t *tracks;
    uint32_t row_count, track_count;
} tv_row_piece;

/* Each part has its own scope, so that it can be given back as soon as the table has taken it over. */
typedef struct {
    tv_scope scope, key_scope, lookup_scope, time_scope, position_scope;
    tv_interner long_ids;
    TV_VECTOR(tv_track_key) keys;
    uint32_t *slots; /* a hash table of key numbers plus 1 */
    int slot_bits;
    TV_VECTOR(tv_row_piece) pieces; /* the last one grows */
    size_t room;                    /* for more rows after the last piece */
    size_t count;
    tv_track_key last_key;
    size_t continuing; /* rows that are of the same track as the one before */
} tv_rows;

tv_status tv_rows_new(tv_scope *scope, tv_rows **rows);
/* Drops all rows and labels. */
tv_status tv_rows_reset(tv_rows *rows);

/* Says where the coming rows stand among all rows. The table does not depend on it, but rows that are in
 * order of time by this measure need no sorting. */
tv_status tv_rows_continue_at(tv_rows *rows, uint64_t place);

typedef struct {
    const tv_label *person, *trip; /* from the rows' own `long_ids`; `trip` may be NULL */
    const int64_t *time;
    const tv_position *position;
    size_t count;
} tv_row_batch;

tv_status tv_rows_add(tv_rows *rows, tv_row_batch batch);

/* Uses the rows up; there must be at least one. Either all have a person or none has. Of rows with the same
 * person, trip and time, the most southern and then western one is kept. */
tv_status tv_build_table(tv_scope *scope, tv_rows *const *rows, size_t count, tv_table *table);
