#include "io/cell.h"
#include "io/write.h"

/* A spreadsheet would run such a cell. A plain signed number is harmless. */
static bool is_formula(tv_span text) {
    size_t at = 0;
    while (at < text.size && text.bytes[at] == ' ') at++;
    if (at == text.size) return false;
    char first = text.bytes[at];
    if (first != '+' && first != '-') return first == '=' || first == '@' || first == '\t' || first == '\r';
    for (at++; at < text.size; at++)
        if ((text.bytes[at] < '0' || text.bytes[at] > '9') && text.bytes[at] != '.') return true;
    return false;
}

static bool needs_quotes(tv_span text) {
    bool special =
        text.size && (text.bytes[0] == '#' || text.bytes[0] == ' ' || text.bytes[text.size - 1] == ' ');
    for (size_t i = 0; i < text.size; i++) {
        char c = text.bytes[i];
        special |= c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t';
    }
    return special;
}

static char *write_label(char *out, tv_span text) {
    bool quoted = needs_quotes(text);
    if (quoted) *out++ = '"';
    if (is_formula(text)) *out++ = '\'';
    for (size_t i = 0; i < text.size; i++) {
        if (text.bytes[i] == '"') *out++ = '"';
        *out++ = text.bytes[i];
    }
    if (quoted) *out++ = '"';
    return out;
}

static char *write_position(char *out, tv_position position) {
    if (!tv_is_nowhere(position)) out = tv_write_degrees(out, position.lat);
    *out++ = ',';
    return tv_is_nowhere(position) ? out : tv_write_degrees(out, position.lon);
}

static size_t most_bytes(const tv_sheet *sheet, size_t row) {
    size_t size = sheet->column_count * (TV_CELL_TEXT + 1);
    for (size_t c = 0; c < sheet->column_count; c++)
        if (sheet->columns[c].type == TV_COLUMN_LABEL) size += 2 * tv_label_at(&sheet->columns[c], row).size;
    return size;
}

/* Where the row before has a label in the text. Rows mostly repeat it, and copying spares its checks. */
typedef struct {
    uint32_t number;
    size_t at, size;
} known_label;

static char *repeat_label(const tv_text *text, char *out, const tv_column *column, size_t row,
                          known_label *last) {
    uint32_t number = ((const uint32_t *)column->values)[row];
    if (last->size && number == last->number)
        memcpy(out, text->bytes + last->at, last->size);
    else
        last->size = (size_t)(write_label(out, tv_label_at(column, row)) - out);
    last->number = number;
    last->at = (size_t)(out - text->bytes);
    return out + last->size;
}

static tv_status format_rows(tv_text *text, const tv_sheet *sheet, size_t begin, size_t end) {
    known_label last[TV_MOST_COLUMNS] = {0};
    for (size_t row = begin; row < end; row++) {
        char *out = tv_text_room(text, most_bytes(sheet, row));
        if (!out) return TV_FAILED;
        for (size_t c = 0; c < sheet->column_count; c++) {
            const tv_column *column = &sheet->columns[c];
            if (column->type == TV_COLUMN_LABEL)
                out = repeat_label(text, out, column, row, &last[c]);
            else if (column->type == TV_COLUMN_POSITION)
                out = write_position(out, ((const tv_position *)column->values)[row]);
            else
                out = tv_write_cell(out, column, row);
            *out++ = c + 1 < sheet->column_count ? ',' : '\n';
        }
        text->size = (size_t)(out - text->bytes);
    }
    return TV_OK;
}

tv_status tv_write_csv(const tv_output *output, const tv_sheet *sheet) {
    TV_SCOPE(scope, output->ctx);
    tv_text header = tv_text_new(scope);
    for (size_t c = 0; c < sheet->column_count; c++) {
        const char *name = sheet->columns[c].name;
        if (sheet->columns[c].type == TV_COLUMN_POSITION)
            tv_text_printf(&header, "%slat,%slon", name, name);
        else
            tv_text_put(&header, name);
        tv_text_put(&header, c + 1 < sheet->column_count ? "," : "\n");
    }
    TV_TRY(tv_text_status(&header));
    TV_TRY(tv_output_write(output, header.bytes, header.size));
    return tv_write_rows(output, sheet, false, format_rows);
}
