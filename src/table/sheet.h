/* A result as named columns, which every writer can take. */
#pragma once

#include "base/text.h"
#include "geo/sphere.h"

#define TV_NO_TIME INT64_MIN
#define TV_NOWHERE ((tv_position){INT32_MIN, INT32_MIN})

typedef enum {
    TV_COLUMN_INTEGER,  /* int64_t */
    TV_COLUMN_NUMBER,   /* double; NaN is empty */
    TV_COLUMN_TIME,     /* int64_t instant; TV_NO_TIME is empty */
    TV_COLUMN_CLOCK,    /* int64_t milliseconds of a day, written HH:MM */
    TV_COLUMN_LABEL,    /* uint32_t index into `labels` */
    TV_COLUMN_POSITION, /* tv_position, written as NAMElat and NAMElon; TV_NOWHERE is empty */
} tv_column_type;

typedef struct {
    const char *name; /* for a position, the prefix: "" or "home_" */
    tv_column_type type;
    const void *values;
    const tv_span *labels;
    /* The same along one line. Consecutive rows that agree in all such columns are one line on a map; where
     * no column has this, each row is a point. */
    bool per_line;
} tv_column;

enum { TV_MOST_COLUMNS = 24 };

typedef struct tv_sheet {
    size_t row_count, column_count;
    tv_column columns[TV_MOST_COLUMNS];

    /* A sheet that is too large for memory has its columns but no rows. Those come in parts, each of whole
     * lines, which tv_write_rows() loads in turn. */
    size_t part_count;
    tv_status (*load_part)(tv_scope *scope, const void *data, size_t part, struct tv_sheet *sheet);
    const void *data;
    size_t rows_before; /* of a part: how many rows the parts before it had */
} tv_sheet;

/* A sheet of the listed columns: TV_SHEET(rows, {"trip", TV_COLUMN_INTEGER, trips, .per_line = true}, ...) */
#define TV_SHEET(rows, ...)                                                                                  \
    ((tv_sheet){rows, sizeof((tv_column[]){__VA_ARGS__}) / sizeof(tv_column), {__VA_ARGS__}})

static inline bool tv_is_nowhere(tv_position position) {
    return position.lat == INT32_MIN;
}
