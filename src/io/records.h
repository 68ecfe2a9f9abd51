/* A small table of text in memory, which any format can fill. Places, friends and zones are made from one. */
#pragma once

#include "io/read.h"
#include "io/shape.h"

typedef struct {
    const char *source; /* for messages */
    size_t column_count;
    tv_span *names;
    bool names_are_data;      /* the format cannot say whether its first row is a header */
    TV_VECTOR(tv_span) cells; /* row after row; they must live as long as what is made of them */
    TV_VECTOR(size_t) lines;  /* one for each row */

    /* What only some formats know. */
    const char *crs;      /* the code that the file declares, as "EPSG:3857" and never as its own free text */
    tv_span shape_column; /* the name of the main column of geometry */
    tv_shapes shapes;     /* of a format that keeps geometry apart from the columns */
    bool places_are_points; /* other shapes are drawings, such as routes */
    bool *are_numbers;      /* for each cell, whether the file has it as a number */
} tv_records;

static inline bool tv_records_are_empty(const tv_records *records) {
    return !records->column_count && !records->lines.count;
}
/* Empty where there is no such column. */
static inline tv_span tv_record_cell(const tv_records *records, size_t row, int column) {
    return column < 0 ? tv_span_of("") : records->cells.items[row * records->column_count + (size_t)column];
}
/* The first column called exactly so, or else in any letter case; or TV_NO_COLUMN. */
int tv_column_named(const tv_records *records, tv_span name);

/* A position is lat and lon columns, or a geometry column with WKT or WKB. */
tv_status tv_places_of_records(tv_scope *scope, const tv_read_settings *settings, const tv_records *records,
                               tv_places *places);
tv_status tv_id_pairs_of_records(tv_scope *scope, const tv_records *records, tv_id_pairs *pairs);
