/* From files to the table. */
#pragma once

#include "base/calendar.h"
#include "base/option.h"
#include "table/places.h"
#include "table/spill.h"

/* A table in memory, which stands where its name is given as a path. */
typedef struct {
    const char *name;
    struct ArrowArrayStream *stream;
} tv_given_table;

typedef struct {
    const char *tz; /* NULL where not given */
    tv_zone zone;   /* loaded from `tz` before a job runs */
    const char *columns, *encoding, *time_format, *crs, *format, *query;
    int64_t step; /* between the points of a line; 0 where not given */
    bool strict, person_per_file;
    TV_VECTOR(tv_given_table) tables;
} tv_read_settings;

extern const tv_option tv_read_options[];

/* How the input was understood. These are true figures, for the operator alone. */
typedef struct {
    size_t repeats;  /* rows collapsed into another */
    size_t skipped;  /* rows with no position, and bad ones */
    size_t bad_rows; /* of those skipped */
    /* Distinct phrases, such as "each value of the column 'user'" and "time = 'date' and 'time'". */
    TV_VECTOR(const char *) person_rules, layouts;
} tv_read_summary;

/* Tells the operator about skipped rows. An input with no points is an error. `summary` may be NULL. */
tv_status tv_read_table(tv_scope *scope, const tv_read_settings *settings, const tv_paths *paths,
                        tv_table *table, tv_read_summary *summary);

/* The same within about `memory` bytes; what does not fit waits on disk. */
tv_status tv_read_batches(tv_scope *scope, const tv_read_settings *settings, const tv_paths *paths,
                          size_t memory, tv_batches *batches);

/* One part of an input that several machines read. It may be empty, and tv_judge_parts() judges the total. */
tv_status tv_read_part(tv_scope *scope, const tv_read_settings *settings, const tv_paths *paths,
                       tv_table *table, tv_row_counts *counts);
tv_status tv_judge_parts(tv_context *ctx, const tv_read_settings *settings, const tv_row_counts *total);

tv_status tv_read_places(tv_scope *scope, const tv_read_settings *settings, const char *path,
                         tv_places *places);

typedef struct {
    tv_span a, b;
} tv_id_pair;
typedef TV_VECTOR(tv_id_pair) tv_id_pairs;

/* The pairs of a friends file, as listed. */
tv_status tv_read_id_pairs(tv_scope *scope, const tv_read_settings *settings, const char *path,
                           tv_id_pairs *pairs);
