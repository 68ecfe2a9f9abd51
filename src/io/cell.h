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
/* The columns that formats with one position and one time for a row take those from; or NULL. */
const tv_column *tv_first_position(const tv_sheet *sheet);
const tv_column *tv_first_time(const tv_sheet *sheet);
/* For formats that have no time of day without a date: that falls on Monday 2001-01-01. */
int64_t tv_instant_at(const tv_column *time, size_t row);

/* For formats that must be UTF-8. A byte that is not is taken as Latin-1, so that such ids stay apart. */
uint32_t tv_take_character(tv_span *label);
void tv_put_character(tv_text *text, uint32_t character);

/* Whether `row` continues the line of the row before it. */
bool tv_continues_line(const tv_sheet *sheet, size_t row);
