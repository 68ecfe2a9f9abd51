/* From the rows of an Arrow batch to points. */
#pragma once

#include "io/arrow_field.h"
#include "io/columns.h"
#include "io/intake.h"

typedef struct {
    const tv_source *source;
    const tv_columns *columns;
    const tv_arrow_field *fields;
    size_t field_count;
} tv_arrow_layout;

typedef struct {
    const struct ArrowArray *batch;
    int64_t first_row; /* in the batch's columns */
    size_t row_count;
    size_t rows_before, part; /* its place in the whole table */
} tv_arrow_slice;

tv_status tv_add_arrow_rows(tv_context *ctx, const tv_arrow_layout *layout, tv_arrow_slice slice);
