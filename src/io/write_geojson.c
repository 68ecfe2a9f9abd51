/* GeoJSON (RFC 7946), and the Trajectory form of Moving Features JSON, which is GeoJSON whose times are
 * called `datetimes`. A line's own columns are its properties; each other column is an array with one value a
 * vertex. */
#include "base/calendar.h"
#include "io/cell.h"
#include "io/write.h"

/* A longer line goes on in another feature, since readers hold each whole, and GDAL refuses large ones. */
enum { MOST_VERTICES = 100000 };

static void put_coordinates(tv_text *text, tv_position position) {
    char buffer[2 * TV_CELL_TEXT], *out = buffer;
    *out++ = '[';
    out = tv_write_degrees(out, position.lon);
    *out++ = ',';
    out = tv_write_degrees(out, position.lat);
    *out++ = ']';
    tv_text_append(text, buffer, (size_t)(out - buffer));
}

static void put_label(tv_text *text, tv_span label) {
    tv_text_put(text, "\"");
    while (label.size) {
        uint32_t c = tv_take_character(&label);
        if (c < ' ' || c == '"' || c == '\\')
            tv_text_printf(text, c < ' ' ? "\\u%04x" : "\\%c", c);
        else
            tv_put_character(text, c);
    }
    tv_text_put(text, "\"");
}

static void put_cell(tv_text *text, const tv_column *column, size_t row) {
    char buffer[TV_CELL_TEXT + 2] = "\"", *end = tv_write_cell(buffer + 1, column, row);
    bool quoted = column->type == TV_COLUMN_TIME || column->type == TV_COLUMN_CLOCK;
    *end = '"';
    if (end == buffer + 1)
        tv_text_put(text, "null");
    else
        tv_text_append(text, buffer + !quoted, (size_t)(end - buffer - 1) + (quoted ? 2 : 0));
}

typedef struct {
    const tv_sheet *sheet;
    const tv_position *positions;
    const tv_column *datetimes; /* NULL in plain GeoJSON */
    size_t begin, end, placed;  /* `placed` rows of these have a position */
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

static void put_value(tv_text *text, const feature *item, const tv_column *column, size_t row) {
    if (column->type == TV_COLUMN_LABEL)
        put_label(text, tv_label_at(column, row));
    else if (column == item->datetimes)
        put_cell(text, &(tv_column){"", TV_COLUMN_TIME, &(int64_t){tv_instant_at(column, row)}}, 0);
    else
        put_cell(text, column, row);
}

static void put_property(tv_text *text, const feature *item, const tv_column *column) {
    bool single = column != item->datetimes && (column->per_line || item->placed <= 1);
    tv_text_printf(text, single ? "\"%s\":" : "\"%ss\":[",
                   column == item->datetimes ? "datetime" : column->name);
    if (!item->placed && single) put_value(text, item, column, item->begin);
    for (size_t row = item->begin, written = 0; row < item->end && !(single && written); row++) {
        if (!is_placed(item, row)) continue;
        if (written++) tv_text_put(text, ",");
        put_value(text, item, column, row);
    }
    if (!single) tv_text_put(text, "]");
}

/* A trajectory needs two points, so a lone one is also given in the standard's other form. */
static void put_moving_point(tv_text *text, const feature *item) {
    tv_text_put(text, ",\"temporalGeometry\":{\"type\":\"MovingPoint\",\"interpolation\":\"Discrete\",");
    put_property(text, item, item->datetimes);
    tv_text_put(text, ",\"coordinates\":[");
    for (size_t row = item->begin; row < item->end; row++)
        if (is_placed(item, row)) put_coordinates(text, item->positions[row]);
    tv_text_put(text, "]}");
}

static void put_feature(tv_text *text, const feature *item) {
    tv_text_put(text, item->begin + item->sheet->rows_before ? ",\n" : "\n");
    tv_text_put(text, "{\"type\":\"Feature\",\"properties\":{");
    for (size_t c = 0, written = 0; c < item->sheet->column_count; c++) {
        if (item->sheet->columns[c].type == TV_COLUMN_POSITION) continue;
        if (written++) tv_text_put(text, ",");
        put_property(text, item, &item->sheet->columns[c]);
    }
    tv_text_put(text, "},\"geometry\":");
    put_geometry(text, item);
    if (item->datetimes && item->placed == 1) put_moving_point(text, item);
    tv_text_put(text, "}");
}

static tv_status put_features(tv_text *text, const tv_sheet *sheet, const tv_column *datetimes, size_t begin,
                              size_t end) {
    const tv_column *position = tv_first_position(sheet);
    for (feature item = {sheet, position ? position->values : NULL, datetimes, begin, begin}; item.end < end;
         item.begin = item.end, item.placed = 0) {
        do item.placed += is_placed(&item, item.end++);
        while (item.end < end && item.placed < MOST_VERTICES && tv_continues_line(sheet, item.end));
        put_feature(text, &item);
    }
    return tv_text_status(text);
}

static tv_status format_plain(tv_text *text, const tv_sheet *sheet, size_t begin, size_t end) {
    return put_features(text, sheet, NULL, begin, end);
}

static tv_status format_moving(tv_text *text, const tv_sheet *sheet, size_t begin, size_t end) {
    return put_features(text, sheet, tv_first_time(sheet), begin, end);
}

static tv_status write_collection(const tv_output *output, const tv_sheet *sheet, tv_row_formatter format) {
    static const char head[] = "{\"type\":\"FeatureCollection\",\"features\":[", tail[] = "\n]}\n";
    TV_TRY(tv_output_write(output, head, strlen(head)));
    TV_TRY(tv_write_rows(output, sheet, true, format));
    return tv_output_write(output, tail, strlen(tail));
}

tv_status tv_write_geojson(const tv_output *output, const tv_sheet *sheet) {
    return write_collection(output, sheet, format_plain);
}

tv_status tv_write_mfjson(const tv_output *output, const tv_sheet *sheet) {
    return write_collection(output, sheet, format_moving);
}
