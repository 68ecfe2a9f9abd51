#include "io/cell.h"

#include <glib.h>

#include "base/calendar.h"
#include "base/digits.h"

char *tv_write_integer(char *out, int64_t value) {
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int count = 1;
    for (uint64_t rest = size; rest >= 10; rest /= 10) count++;
    if (value < 0) *out++ = '-';
    return tv_put_digits(out, size, count);
}

char *tv_write_degrees(char *out, int32_t e7) {
    uint32_t millionths = ((e7 < 0 ? -(uint32_t)e7 : (uint32_t)e7) + 5) / 10, whole = millionths / 1000000;
    if (e7 < 0 && millionths) *out++ = '-';
    out = tv_put_digits(out, whole, whole >= 100 ? 3 : whole >= 10 ? 2 : 1);
    *out++ = '.';
    return tv_put_digits(out, millionths % 1000000, 6);
}

static char *write_clock(char *out, int64_t time) {
    uint32_t seconds = (uint32_t)(tv_time_of_day(time) / TV_SECOND);
    out = tv_put_digits(out, seconds / 3600, 2);
    *out++ = ':';
    out = tv_put_digits(out, seconds / 60 % 60, 2);
    if (seconds % 60 == 0) return out;
    *out++ = ':';
    return tv_put_digits(out, seconds % 60, 2);
}

char *tv_write_cell(char *out, const tv_column *column, size_t row) {
    if (column->type == TV_COLUMN_NUMBER) {
        double number = ((const double *)column->values)[row];
        return isfinite(number) ? out + strlen(g_ascii_formatd(out, TV_CELL_TEXT, "%.10g", number)) : out;
    }
    int64_t value = ((const int64_t *)column->values)[row];
    if (column->type == TV_COLUMN_INTEGER) return tv_write_integer(out, value);
    if (column->type == TV_COLUMN_CLOCK) return write_clock(out, value);
    return value == TV_NO_TIME ? out : out + tv_write_time(out, value);
}

const tv_column *tv_first_position(const tv_sheet *sheet) {
    for (size_t c = 0; c < sheet->column_count; c++)
        if (sheet->columns[c].type == TV_COLUMN_POSITION) return &sheet->columns[c];
    return NULL;
}

const tv_column *tv_first_time(const tv_sheet *sheet) {
    for (const tv_column *column = sheet->columns; column < sheet->columns + sheet->column_count; column++)
        if (column->type == TV_COLUMN_TIME || column->type == TV_COLUMN_CLOCK) return column;
    return NULL;
}

int64_t tv_instant_at(const tv_column *time, size_t row) {
    int64_t value = ((const int64_t *)time->values)[row];
    return time->type == TV_COLUMN_CLOCK ? tv_day_of_date((tv_date){2001, 1, 1}) * TV_DAY + value : value;
}

uint32_t tv_take_character(tv_span *label) {
    gunichar character = g_utf8_get_char_validated(label->bytes, (gssize)label->size);
    bool valid = g_unichar_validate(character);
    size_t size = valid ? (size_t)g_unichar_to_utf8(character, NULL) : 1;
    if (!valid) character = (unsigned char)label->bytes[0];
    *label = (tv_span){label->bytes + size, label->size - size};
    return character;
}

void tv_put_character(tv_text *text, uint32_t character) {
    char bytes[6];
    tv_text_append(text, bytes, (size_t)g_unichar_to_utf8(character, bytes));
}

bool tv_continues_line(const tv_sheet *sheet, size_t row) {
    bool has_lines = false;
    for (size_t c = 0; row && c < sheet->column_count; c++) {
        const tv_column *column = &sheet->columns[c];
        size_t size = column->type == TV_COLUMN_LABEL ? sizeof(uint32_t) : sizeof(int64_t);
        const char *value = (const char *)column->values + row * size;
        if (column->per_line && memcmp(value, value - size, size) != 0) return false;
        has_lines |= column->per_line;
    }
    return has_lines;
}
