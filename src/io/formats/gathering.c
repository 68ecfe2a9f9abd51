#include "io/formats/gathering.h"

#include <glib.h>

#include "base/sort.h"

/* An extract of OpenStreetMap has thousands of names, most of them rare. The most used ones are kept: as many
 * as a row has on average, which takes in all that every row has, and these more. */
enum { SPARE_COLUMNS = 48 };
enum { LONGEST_NUMBER = 128 };

tv_status tv_gather(tv_gathering *gathering, tv_span name, tv_span value) {
    tv_gathered_cell cell = {gathering->lines.count, .value.size = value.size};
    if (!value.size) return TV_OK;
    TV_TRY(tv_intern(&gathering->names, name.bytes, name.size, &cell.name));
    if (!(cell.value.bytes = tv_copy_text(gathering->scope, value.bytes, value.size))) return TV_FAILED;
    TV_PUSH(gathering->scope, gathering->cells, cell);
    return TV_OK;
}

tv_status tv_gather_number(tv_gathering *gathering, tv_span name, tv_span value) {
    TV_TRY(tv_gather(gathering, name, value));
    if (value.size) gathering->cells.items[gathering->cells.count - 1].is_number = true;
    return TV_OK;
}

/* Exact to the last bit, since that can decide whether a polygon is valid. */
static double number_of(tv_span text) {
    char copy[LONGEST_NUMBER], *end;
    if (!text.size || text.size >= sizeof copy) return NAN;
    memcpy(copy, text.bytes, text.size);
    copy[text.size] = 0;
    double number = g_ascii_strtod(copy, &end);
    return end == copy + text.size ? number : NAN;
}

tv_status tv_gather_vertex(tv_gathering *gathering, tv_part_kind begins, tv_span x, tv_span y) {
    TV_PUSH(gathering->scope, gathering->shapes.vertices, (tv_vertex){number_of(x), number_of(y), begins});
    return TV_OK;
}

tv_status tv_gather_position(tv_gathering *gathering, tv_span lon, tv_span lat) {
    TV_TRY(tv_gather(gathering, tv_span_of("lon"), lon));
    return tv_gather(gathering, tv_span_of("lat"), lat);
}

tv_status tv_gather_end_row(tv_gathering *gathering, size_t line) {
    TV_PUSH(gathering->scope, gathering->lines, line);
    TV_PUSH(gathering->scope, gathering->shapes.ends, gathering->shapes.vertices.count);
    return TV_OK;
}

/* Gives each name its column plus 1, or 0. */
static tv_status choose_columns(const tv_gathering *gathering, tv_records *records, size_t *columns) {
    TV_SCOPE(scratch, gathering->scope->ctx);
    tv_pair *names; /* the most used have the least keys */
    TV_ALLOC(scratch, names, gathering->names.count);
    for (size_t name = 0; name < gathering->names.count; name++)
        names[name] = (tv_pair){gathering->cells.count, name};
    for (size_t i = 0; i < gathering->cells.count; i++) names[gathering->cells.items[i].name].key--;
    TV_TRY(tv_sort_pairs(scratch->ctx, names, gathering->names.count));
    for (size_t column = 0; column < records->column_count; column++) {
        records->names[column] = tv_interner_key(&gathering->names, names[column].value);
        columns[names[column].value] = column + 1;
    }
    return TV_OK;
}

tv_status tv_gathering_finish(tv_gathering *gathering, const char *source, tv_records *records) {
    tv_scope *scope = gathering->scope;
    size_t rows = gathering->lines.count, *columns;
    *records = (tv_records){source};
    if (!rows) return TV_OK;
    size_t width = TV_MIN(gathering->names.count, gathering->cells.count / rows + SPARE_COLUMNS);
    *records = (tv_records){source, width, .lines = {gathering->lines.items, rows, rows},
                            .crs = gathering->crs, .shapes = gathering->shapes};
    TV_ALLOC(scope, records->are_numbers, rows * width);
    TV_ALLOC(scope, columns, gathering->names.count);
    TV_ALLOC(scope, records->names, width);
    TV_TRY(choose_columns(gathering, records, columns));
    TV_RESERVE(scope, records->cells, rows * width);
    while (records->cells.count < rows * width) records->cells.items[records->cells.count++] = tv_span_of("");
    for (size_t i = 0; i < gathering->cells.count; i++) {
        tv_gathered_cell cell = gathering->cells.items[i];
        if (!columns[cell.name] || cell.row >= rows) continue;
        size_t at = cell.row * width + columns[cell.name] - 1;
        records->cells.items[at] = cell.value;
        records->are_numbers[at] = cell.is_number;
    }
    return TV_OK;
}
