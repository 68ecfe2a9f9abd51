#include "io/formats/gathering.h"

/* An extract of OpenStreetMap has thousands of names, most of them rare. The most used ones are kept. */
enum { MOST_COLUMNS = 48 };

tv_status tv_gather(tv_gathering *gathering, tv_span name, tv_span value) {
    tv_gathered_cell cell = {gathering->lines.count, .value.size = value.size};
    if (!value.size) return TV_OK;
    TV_TRY(tv_intern(&gathering->names, name.bytes, name.size, &cell.name));
    if (!(cell.value.bytes = tv_copy_text(gathering->scope, value.bytes, value.size))) return TV_FAILED;
    TV_PUSH(gathering->scope, gathering->cells, cell);
    return TV_OK;
}

tv_status tv_gather_position(tv_gathering *gathering, tv_span lon, tv_span lat) {
    TV_TRY(tv_gather(gathering, tv_span_of("lon"), lon));
    return tv_gather(gathering, tv_span_of("lat"), lat);
}

tv_status tv_gather_end_row(tv_gathering *gathering, size_t line) {
    TV_PUSH(gathering->scope, gathering->lines, line);
    return TV_OK;
}

/* Gives each name its column plus 1, or 0. */
static tv_status choose_columns(const tv_gathering *gathering, tv_records *records, size_t *columns) {
    TV_SCOPE(scratch, gathering->scope->ctx);
    size_t *uses;
    TV_ALLOC(scratch, uses, gathering->names.count);
    for (size_t i = 0; i < gathering->cells.count; i++) uses[gathering->cells.items[i].name]++;
    for (size_t column = 0; column < records->column_count; column++) {
        size_t best = 0;
        for (size_t name = 1; name < gathering->names.count; name++)
            if (uses[name] > uses[best]) best = name;
        records->names[column] = tv_interner_key(&gathering->names, best);
        columns[best] = column + 1;
        uses[best] = 0;
    }
    return TV_OK;
}

tv_status tv_gathering_finish(tv_gathering *gathering, const char *source, tv_records *records) {
    tv_scope *scope = gathering->scope;
    size_t rows = gathering->lines.count, width = TV_MIN(gathering->names.count, (size_t)MOST_COLUMNS);
    if (!rows || !width)
        return tv_fail(scope->ctx, TV_FAILED, "%s: it holds no points, waypoints or records", source);
    size_t *columns;
    *records = (tv_records){source, width, .lines = {gathering->lines.items, rows, rows}};
    TV_ALLOC(scope, columns, gathering->names.count);
    TV_ALLOC(scope, records->names, width);
    TV_TRY(choose_columns(gathering, records, columns));
    TV_RESERVE(scope, records->cells, rows * width);
    while (records->cells.count < rows * width) records->cells.items[records->cells.count++] = tv_span_of("");
    for (size_t i = 0; i < gathering->cells.count; i++) {
        tv_gathered_cell cell = gathering->cells.items[i];
        if (columns[cell.name] && cell.row < rows)
            records->cells.items[cell.row * width + columns[cell.name] - 1] = cell.value;
    }
    return TV_OK;
}
