/* How a CSV file is laid out: its separator, its header, and what each column holds. */
#pragma once

#include "io/columns.h"
#include "io/stream.h"

typedef struct {
    char separator;
    size_t width;   /* fields in the header */
    tv_span *names; /* empty ones where there is no header */
    tv_columns columns;
    size_t needed;      /* fields that a row must have */
    size_t usual_width; /* of rows, which may have a separator more or less at the end */
    size_t decimals;    /* the fewest that the first rows have in their last field */
    bool padded;        /* a space follows each separator */
    bool has_header;
    size_t first_line; /* of the rows */
} tv_csv_layout;

/* Uses up the stream as far as the rows. Where no line is a header with a time and a position, the layout is
 * that of the likeliest, for tv_check_columns() to refuse; its width is 0 where there is no text. */
tv_status tv_find_csv_layout(tv_stream *stream, const char *chosen, tv_csv_layout *layout);

static inline bool tv_holds_points(const tv_columns *columns) {
    return tv_has_position(columns) && tv_has_role(columns, TV_ROLE_TIME) && !columns->missing.size;
}
/* Digits after the point, or 0. */
size_t tv_count_decimals(tv_span number);
