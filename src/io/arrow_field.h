/* The values of one Arrow column. Rows count from the array's own offset. */
#pragma once

#include "base/calendar.h"
#include "base/text.h"
#include "io/arrow_abi.h"

typedef enum {
    TV_ARROW_UNREADABLE,
    TV_ARROW_NULL,
    TV_ARROW_SIGNED,
    TV_ARROW_UNSIGNED,
    TV_ARROW_FLOAT,
    TV_ARROW_DECIMAL,
    TV_ARROW_TIMESTAMP, /* dates too */
    TV_ARROW_CLOCK,
    TV_ARROW_BYTES, /* text too */
    TV_ARROW_BYTE_VIEW,
    TV_ARROW_FIXED_BYTES,
    TV_ARROW_DICTIONARY,
    TV_ARROW_XY_STRUCT,
    TV_ARROW_FIXED_LIST,
    TV_ARROW_LIST,
} tv_arrow_kind;

typedef struct tv_arrow_field {
    tv_arrow_kind kind;
    int width;                     /* bytes of a value, offset or index; items of a fixed list */
    int scale;                     /* decimals; for times, of a second */
    bool is_date, has_zone;        /* of a timestamp */
    bool is_binary;                /* of bytes */
    struct tv_arrow_field *nested; /* a dictionary's values, a list's items, or a struct's x and y */
    int x_child, y_child;
    bool wraps_time; /* unreadable itself, but `nested` is its member "timestamp" */
} tv_arrow_field;

tv_status tv_arrow_field_of(tv_scope *scope, const struct ArrowSchema *schema, tv_arrow_field *field);

static inline bool tv_arrow_is_null(const struct ArrowArray *array, int64_t row) {
    if (array->n_buffers == 0) return true;
    const uint8_t *valid = array->buffers[0];
    int64_t at = array->offset + row;
    return array->null_count != 0 && valid && !(valid[at / 8] >> at % 8 & 1);
}

/* Of integers, times and dictionary indices, as they are stored. */
static inline int64_t tv_arrow_integer(const tv_arrow_field *field, const struct ArrowArray *array,
                                       int64_t row) {
    const void *values = array->buffers[1];
    int64_t at = array->offset + row;
    if (field->width == 8) return ((const int64_t *)values)[at];
    bool is_signed = field->kind != TV_ARROW_UNSIGNED && field->kind != TV_ARROW_DICTIONARY;
    if (field->width == 4)
        return is_signed ? (int64_t)((const int32_t *)values)[at] : (int64_t)((const uint32_t *)values)[at];
    if (field->width == 2) return is_signed ? ((const int16_t *)values)[at] : ((const uint16_t *)values)[at];
    return is_signed ? ((const int8_t *)values)[at] : ((const uint8_t *)values)[at];
}

/* NaN where the value is null or no number. */
double tv_arrow_number(const tv_arrow_field *field, const struct ArrowArray *array, int64_t row);
/* Of `count` timestamps or clocks; they saturate. */
void tv_arrow_milliseconds(const tv_arrow_field *field, const struct ArrowArray *array, int64_t first,
                           size_t count, int64_t *times);
/* False where the value is null or no GeoArrow point. */
bool tv_arrow_point(const tv_arrow_field *field, const struct ArrowArray *array, int64_t row, double *x,
                    double *y);
/* The value as a CSV file would spell it, and empty for null. It lies in the array, or else in `room`, which
 * is overwritten. */
tv_span tv_arrow_text(const tv_arrow_field *field, const struct ArrowArray *array, int64_t row,
                      tv_text *room);
