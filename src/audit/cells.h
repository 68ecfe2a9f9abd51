/* The tables that only trajveil writes, such as routes and answers, read as text. */
#pragma once

#include "base/interner.h"
#include "io/records.h"

typedef enum {
    TV_HOLDS_OTHER,
    TV_HOLDS_TRIPS,
    TV_HOLDS_ROUTES,
    TV_HOLDS_FLOWS,
    TV_HOLDS_DECOYS,
    TV_HOLDS_PARTNERS,
    TV_HOLDS_VISITS,
    TV_HOLDS_SET_ANSWERS,
    TV_HOLDS_MASK_ANSWERS,
} tv_contents;

/* By the header, whatever the file is called. A folder or a pipe is TV_HOLDS_OTHER, and is not read. */
tv_status tv_recognise_file(tv_context *ctx, const char *path, tv_contents *contents);
tv_status tv_load_cells(tv_scope *scope, const char *path, tv_records *records);

static inline tv_span tv_cell_at(const tv_records *records, size_t row, size_t column) {
    return records->cells.items[row * records->column_count + column];
}
/* Names the file and the line of a cell that is not what it should be. */
tv_status tv_bad_cell(tv_context *ctx, const tv_records *records, size_t row, size_t column,
                      const char *wanted);
tv_status tv_number_at(tv_context *ctx, const tv_records *records, size_t row, size_t column, double *number);
/* The number of an id among `ids`. */
tv_status tv_id_at(const tv_interner *ids, const tv_records *records, size_t row, size_t column,
                   const char *wanted, uint32_t *number);
/* From the latitude in `column` and the longitude after it. */
tv_status tv_position_in(tv_context *ctx, const tv_records *records, size_t row, size_t column,
                         tv_position *position);
