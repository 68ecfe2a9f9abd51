/* GeoParquet 1.1: the columns that CSV would have, and the first position again as a WKB point. */
#include "io/arrow_export.h"
#include "io/parquet_library.h"
#include "io/write.h"

enum { ROWS_PER_GROUP = 1 << 17, WKB_POINT_BYTES = 21 };

static const char geo_metadata[] =
    "{\"version\":\"1.1.0\",\"primary_column\":\"geometry\",\"columns\":{\"geometry\":"
    "{\"encoding\":\"WKB\",\"geometry_types\":[\"Point\"]}}}";

typedef struct {
    const tv_output *output;
    tv_parquet_library call;
    tv_parquet_writer *writer;
    size_t groups;
} writing;

static tv_status unwritable(const writing *work, const tv_parquet_error *error) {
    return tv_fail(work->output->ctx, TV_FAILED, "cannot write %s: %s", work->output->name, error->text);
}

static const tv_column *first_position(const tv_sheet *sheet) {
    for (size_t c = 0; c < sheet->column_count; c++)
        if (sheet->columns[c].type == TV_COLUMN_POSITION) return &sheet->columns[c];
    return NULL;
}

static int32_t with_six_decimals(int32_t e7) {
    return (e7 + (e7 < 0 ? -5 : 5)) / 10 * 10;
}

static tv_status round_positions(tv_scope *scope, tv_column *column, size_t count) {
    const tv_position *exact = column->values;
    tv_position *rounded;
    TV_ALLOC(scope, rounded, count);
    for (size_t i = 0; i < count; i++)
        rounded[i] = tv_is_nowhere(exact[i])
                         ? exact[i]
                         : (tv_position){with_six_decimals(exact[i].lat), with_six_decimals(exact[i].lon)};
    column->values = rounded;
    return TV_OK;
}

/* As labels, which are any bytes. No position is an empty point. */
static tv_status add_geometry(tv_scope *scope, tv_sheet *group, const tv_position *positions) {
    char *bytes;
    tv_span *points;
    uint32_t *numbers;
    TV_ALLOC(scope, bytes, group->row_count * WKB_POINT_BYTES);
    TV_ALLOC(scope, points, group->row_count);
    TV_ALLOC(scope, numbers, group->row_count);
    for (size_t i = 0; i < group->row_count; i++, bytes += WKB_POINT_BYTES) {
        double xy[] = {tv_degrees(positions[i].lon), tv_degrees(positions[i].lat)};
        if (tv_is_nowhere(positions[i])) xy[0] = xy[1] = NAN;
        bytes[0] = bytes[1] = 1; /* little-endian; a point */
        memcpy(bytes + WKB_POINT_BYTES - sizeof xy, xy, sizeof xy);
        points[i] = (tv_span){bytes, WKB_POINT_BYTES};
        numbers[i] = (uint32_t)i;
    }
    group->columns[group->column_count++] = (tv_column){"geometry", TV_COLUMN_LABEL, numbers, points};
    return TV_OK;
}

static tv_status write_group(writing *work, const tv_sheet *sheet, size_t begin) {
    TV_SCOPE(scope, work->output->ctx);
    tv_sheet group = *sheet;
    group.row_count = TV_MIN(sheet->row_count - begin, ROWS_PER_GROUP);
    for (tv_column *column = group.columns; column < group.columns + group.column_count; column++) {
        size_t width = column->type == TV_COLUMN_LABEL ? sizeof(uint32_t) : sizeof(int64_t);
        if (begin) column->values = (const char *)column->values + begin * width;
        if (column->type == TV_COLUMN_POSITION) TV_TRY(round_positions(scope, column, group.row_count));
    }
    const tv_column *position = first_position(&group);
    if (position) TV_TRY(add_geometry(scope, &group, position->values));
    struct ArrowSchema schema;
    struct ArrowArray batch;
    TV_TRY(tv_export_sheet(scope->ctx, &group, &schema, &batch));
    bool all_text = true;
    for (int64_t i = 0; i < schema.n_children - (position != NULL); i++)
        all_text &= strcmp(schema.children[i]->format, "Z") != 0;
    if (!all_text) {
        schema.release(&schema);
        batch.release(&batch);
        return tv_fail(scope->ctx, TV_FAILED,
                       "cannot write %s: Parquet needs ids in UTF-8. Name the input's encoding with "
                       "--encoding, such as windows-1252.",
                       work->output->name);
    }
    if (position) schema.children[schema.n_children - 1]->format = "Z";
    tv_parquet_error error;
    work->groups++;
    return work->call.tv_parquet_append(work->writer, &schema, &batch, &error) ? TV_OK
                                                                               : unwritable(work, &error);
}

static tv_status write_groups(writing *work, const tv_sheet *sheet) {
    for (size_t begin = 0; begin < sheet->row_count; begin += ROWS_PER_GROUP) {
        TV_TRY(write_group(work, sheet, begin));
        tv_progress(work->output->ctx, "writing", (double)begin / (double)sheet->row_count);
    }
    return TV_OK;
}

tv_status tv_write_parquet(const tv_output *output, const tv_sheet *sheet) {
    TV_SCOPE(scope, output->ctx);
    writing work = {output};
    tv_parquet_error error;
    if (sheet->column_count == TV_MOST_COLUMNS)
        return tv_fail(output->ctx, TV_FAILED, "cannot write %s: too many columns", output->name);
    TV_TRY(tv_load_parquet(output->ctx, &work.call));
    if (!work.call.tv_parquet_create(output->descriptor, first_position(sheet) ? geo_metadata : NULL,
                                     &work.writer, &error))
        return unwritable(&work, &error);
    TV_TRY(tv_defer(scope, work.call.tv_parquet_discard, work.writer));
    for (size_t i = 0; i < sheet->part_count; i++) {
        TV_SCOPE(own, output->ctx);
        tv_sheet part;
        TV_TRY(sheet->load_part(own, sheet->data, i, &part));
        TV_TRY(write_groups(&work, &part));
    }
    TV_TRY(write_groups(&work, sheet));
    if (!work.groups) TV_TRY(write_group(&work, sheet, 0));
    return work.call.tv_parquet_finish(work.writer, &error) ? TV_OK : unwritable(&work, &error);
}
