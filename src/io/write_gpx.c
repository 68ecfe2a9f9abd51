/* GPX 1.1. A line is a track, and any other row a waypoint. Further columns are extensions. */
#include "base/calendar.h"
#include "io/cell.h"
#include "io/write.h"

typedef struct {
    tv_text *text;
    const tv_sheet *sheet;
    const tv_column *position, *time;
} writing;

static void put_label(tv_text *text, tv_span label) {
    while (label.size) {
        uint32_t c = tv_take_character(&label);
        /* XML cannot hold most control characters even as references, so their pictures stand in. */
        if (c < ' ' && c != '\t' && c != '\n' && c != '\r') c += 0x2400;
        if (c == 0xfffe || c == 0xffff) c = 0xfffd;
        if (c < ' ' || c == '<' || c == '>' || c == '&')
            tv_text_printf(text, "&#%u;", c);
        else
            tv_put_character(text, c);
    }
}

static void put_value(tv_text *text, const tv_column *column, size_t row) {
    char cell[TV_CELL_TEXT];
    if (column->type == TV_COLUMN_LABEL)
        put_label(text, tv_label_at(column, row));
    else
        tv_text_append(text, cell, (size_t)(tv_write_cell(cell, column, row) - cell));
}

static void put_extensions(const writing *out, size_t row, bool per_line) {
    bool any = false;
    for (size_t c = 0; c < out->sheet->column_count; c++) {
        const tv_column *column = &out->sheet->columns[c];
        if (column == out->time || column->type == TV_COLUMN_POSITION || column->per_line != per_line)
            continue;
        tv_text_printf(out->text, "%s<trajveil:%s>", any ? "" : "<extensions>", column->name);
        put_value(out->text, column, row);
        tv_text_printf(out->text, "</trajveil:%s>", column->name);
        any = true;
    }
    if (any) tv_text_put(out->text, "</extensions>");
}

static bool is_placed(const writing *out, size_t row) {
    return !tv_is_nowhere(((const tv_position *)out->position->values)[row]);
}

static void put_point(const writing *out, size_t row, bool in_track) {
    tv_position position = ((const tv_position *)out->position->values)[row];
    /* The schema allows -180, and not 180. */
    if (position.lon >= 180 * TV_E7 - 5) position.lon = -180 * TV_E7;
    char buffer[4 * TV_CELL_TEXT], *at = stpcpy(buffer, in_track ? "<trkpt lat=\"" : "<wpt lat=\"");
    at = stpcpy(tv_write_degrees(at, position.lat), "\" lon=\"");
    at = stpcpy(tv_write_degrees(at, position.lon), "\">");
    int64_t time = out->time ? tv_instant_at(out->time, row) : TV_NO_TIME;
    if (time != TV_NO_TIME) {
        at = stpcpy(at, "<time>");
        at = stpcpy(at + tv_write_time(at, time), "</time>");
    }
    tv_text_append(out->text, buffer, (size_t)(at - buffer));
    put_extensions(out, row, false);
    tv_text_put(out->text, in_track ? "</trkpt>\n" : "</wpt>\n");
}

static void open_track(const writing *out, size_t row) {
    const char *before = "<trk><name>";
    for (size_t c = 0; c < out->sheet->column_count; c++) {
        if (!out->sheet->columns[c].per_line) continue;
        tv_text_printf(out->text, "%s%s ", before, out->sheet->columns[c].name);
        put_value(out->text, &out->sheet->columns[c], row);
        before = ", ";
    }
    tv_text_put(out->text, "</name>");
    put_extensions(out, row, true);
    tv_text_put(out->text, "\n");
}

/* Rows with no position part a track's segments. */
static void put_track(const writing *out, size_t begin, size_t end) {
    open_track(out, begin);
    for (size_t row = begin; row < end; row++) {
        if (!is_placed(out, row)) continue;
        if (row == begin || !is_placed(out, row - 1)) tv_text_put(out->text, "<trkseg>\n");
        put_point(out, row, true);
        if (row + 1 == end || !is_placed(out, row + 1)) tv_text_put(out->text, "</trkseg>\n");
    }
    tv_text_put(out->text, "</trk>\n");
}

static tv_status format_rows(tv_text *text, const tv_sheet *sheet, size_t begin, size_t end) {
    writing out = {text, sheet, tv_first_position(sheet), tv_first_time(sheet)};
    bool has_lines = false;
    for (size_t c = 0; c < sheet->column_count; c++) has_lines |= sheet->columns[c].per_line;
    for (size_t row = begin, next; row < end; row = next) {
        for (next = row + 1; next < end && tv_continues_line(sheet, next);) next++;
        if (has_lines)
            put_track(&out, row, next);
        else if (is_placed(&out, row))
            put_point(&out, row, false);
    }
    return tv_text_status(text);
}

tv_status tv_write_gpx(const tv_output *output, const tv_sheet *sheet) {
    static const char head[] =
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<gpx version=\"1.1\" creator=\"trajveil\" "
        "xmlns=\"http://www.topografix.com/GPX/1/1\" xmlns:trajveil=\"urn:trajveil:gpx\">\n",
                      tail[] = "</gpx>\n";
    if (!tv_first_position(sheet))
        return tv_fail(output->ctx, TV_FAILED,
                       "cannot write %s: GPX needs positions, and this table has none", output->name);
    TV_TRY(tv_output_write(output, head, strlen(head)));
    TV_TRY(tv_write_rows(output, sheet, true, format_rows));
    return tv_output_write(output, tail, strlen(tail));
}
