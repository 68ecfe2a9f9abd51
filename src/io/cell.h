/* The text of one value of a sheet, shared by the writers. */
#pragma once

#include "table/sheet.h"

enum { TV_CELL_TEXT = 32 };

/* These write at most TV_CELL_TEXT bytes, do not terminate, and give the end. */
char *tv_write_integer(char *out, int64_t value);
/* With 6 decimals. */
char *tv_write_degrees(char *out, int32_t e7);
/* Any column but a label or a position; an empty value writes nothing. */
char *tv_write_cell(char *out, const tv_column *column, size_t row);

static inline tv_span tv_label_at(const tv_column *column, size_t row) {
    return column->labels[((const uint32_t *)column->values)[row]];
}
/* Whether `row` continues the line of the row before it. */
bool tv_continues_line(const tv_sheet *sheet, size_t row);
