/* Tables that arrive through the Arrow C stream interface: data frames, and Parquet files. */
#pragma once

#include "io/arrow_field.h"
#include "io/columns.h"
#include "io/intake.h"
#include "io/records.h"

/* These read the stream to its end, and leave releasing it to the caller. */

/* On all the threads of `ctx`. `format` is for `inspect`, such as "Parquet". */
tv_status tv_read_arrow(tv_context *ctx, const tv_source *source, const char *format,
                        struct ArrowArrayStream *stream);
tv_status tv_read_arrow_records(tv_scope *scope, const char *name, struct ArrowArrayStream *stream,
                                tv_records *records);

/* ---- The first steps, for a source that brings its batches by itself ---- */

typedef struct {
    struct ArrowArrayStream *stream;
    const char *name;
    size_t count;
    tv_span *names;
    tv_arrow_field *fields;
    size_t rows_taken, parts_taken;
} tv_arrow_table;

/* Fills in the columns of a table that has its stream and name. */
tv_status tv_open_arrow_table(tv_scope *scope, tv_arrow_table *table);
tv_status tv_check_arrow_columns(tv_context *ctx, const tv_source *source, const tv_arrow_table *table,
                                 const tv_columns *columns);
