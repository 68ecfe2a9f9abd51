/* A small table of text in memory, which any format can fill, and the side inputs that are made from one. */
#pragma once

#include "io/read.h"

typedef struct {
    const char *source; /* for messages */
    size_t column_count;
    tv_span *names;
    bool names_are_data;      /* the format cannot say whether its first row is a header */
    TV_VECTOR(tv_span) cells; /* row after row; they must live as long as what is made of them */
    TV_VECTOR(size_t) lines;  /* one for each row */
} tv_records;

/* A position is lat and lon columns, or a geometry column with WKT or hex WKB. */
tv_status tv_places_of_records(tv_scope *scope, const tv_read_settings *settings, const tv_records *records,
                               tv_places *places);
tv_status tv_id_pairs_of_records(tv_scope *scope, const tv_records *records, tv_id_pairs *pairs);
