/* RFC 7946. A line's own columns are its properties; each other column is an array with one value a vertex.
 */
#include "base/json.h"
#include "io/cell.h"
#include "io/write.h"

static const tv_position *positions_of(const tv_sheet *sheet) {
    for (size_t c = 0; c < sheet->column_count; c++)
        if (sheet->columns[c].type == TV_COLUMN_POSITION) return sheet->columns[c].values;
    return NULL;
}

static void put_coordinates(tv_text *text, tv_position position) {
    char buffer[2 * TV_CELL_TEXT], *out = buffer;
    *out++ = '[';
    out = tv_write_degrees(out, position.lon);
    *out++ = ',';
    out = tv_write_degrees(out, position.lat);
    *out++ = ']';
    tv_text_append(text, buffer, (size_t)(out - buffer));
}

static tv_status put_value(tv_text *text, const tv_column *column, size_t row) {
    if (column->type == TV_COLUMN_LABEL) {
        TV_SCOPE(scratch, text->scope->ctx);
        json_t *label = tv_json_text(tv_label_at(column, row));
        TV_TRY(tv_json_own(scratch, label));
        return tv_json_write(text, label, false);
    }
    char buffer[TV_CELL_TEXT + 2] = "\"", *end = tv_write_cell(buffer + 1, column, row);
    bool quoted = column->type == TV_COLUMN_TIME || column->type == TV_COLUMN_CLOCK;
    *end = '"';
    if (end == buffer + 1)
        tv_text_put(text, "null");
    else
        tv_text_append(text, buffer + !quoted, (size_t)(end - buffer - 1) + (quoted ? 2 : 0));
    return TV_OK;
}

typedef struct {
    const tv_sheet *sheet;
    const tv_position *positions;
    size_t begin, end, placed; /* `placed` rows of these have a position */
} feature;

static bool is_placed(const feature *item, size_t row) {
    return item->positions && !tv_is_nowhere(item->positions[row]);
}

static void put_geometry(tv_text *text, const feature *item) {
    if (!item->placed) {
        tv_text_put(text, "null");
        return;
    }
    tv_text_put(text, item->placed > 1 ? "{\"type\":\"LineString\",\"coordinates\":["
                                       : "{\"type\":\"Point\",\"coordinates\":");
    for (size_t row = item->begin, written = 0; row < item->end; row++) {
        if (!is_placed(item, row)) continue;
        if (written++) tv_text_put(text, ",");
        put_coordinates(text, item->positions[row]);
    }
    tv_text_put(text, item->placed > 1 ? "]}" : "}");
}

static tv_status put_property(tv_text *text, const feature *item, const tv_column *column) {
    bool single = column->per_line || item->placed <= 1;
    tv_text_printf(text, single ? "\"%s\":" : "\"%ss\":[", column->name);
    if (!item->placed) return put_value(text, column, item->begin);
    for (size_t row = item->begin, written = 0; row < item->end && !(single && written); row++) {
        if (!is_placed(item, row)) continue;
        if (written++) tv_text_put(text, ",");
        TV_TRY(put_value(text, column, row));
    }
    if (!single) tv_text_put(text, "]");
    return TV_OK;
}

static tv_status put_feature(tv_text *text, const feature *item) {
    tv_text_put(text, item->begin + item->sheet->rows_before ? ",\n" : "\n");
    tv_text_put(text, "{\"type\":\"Feature\",\"properties\":{");
    for (size_t c = 0, written = 0; c < item->sheet->column_count; c++) {
        if (item->sheet->columns[c].type == TV_COLUMN_POSITION) continue;
        if (written++) tv_text_put(text, ",");
        TV_TRY(put_property(text, item, &item->sheet->columns[c]));
    }
    tv_text_put(text, "},\"geometry\":");
    put_geometry(text, item);
    tv_text_put(text, "}");
    return tv_text_status(text);
}

static tv_status format_features(tv_text *text, const tv_sheet *sheet, size_t begin, size_t end) {
    for (feature item = {sheet, positions_of(sheet), begin, begin}; item.end < end;
         item.begin = item.end, item.placed = 0) {
        do item.placed += is_placed(&item, item.end++);
        while (item.end < end && tv_continues_line(sheet, item.end));
        TV_TRY(put_feature(text, &item));
    }
    return TV_OK;
}

tv_status tv_write_geojson(const tv_output *output, const tv_sheet *sheet) {
    static const char head[] = "{\"type\":\"FeatureCollection\",\"features\":[", tail[] = "\n]}\n";
    TV_TRY(tv_output_write(output, head, strlen(head)));
    TV_TRY(tv_write_rows(output, sheet, true, format_features));
    return tv_output_write(output, tail, strlen(tail));
}
