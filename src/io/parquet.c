/* DuckDB decodes the columns that have a role on its threads, and calls us with each chunk of rows. */
#include "io/parquet.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/json.h"
#include "io/arrow.h"
#include "io/arrow_rows.h"
#include "io/crs.h"
#include "io/duckdb.h"
#include "io/text_row.h"
#include "io/words.h"
#include "io/write.h"

enum { BYTES_AT_ONCE = 1 << 20, ROWS_PER_PART = 1 << 10 };

bool tv_is_parquet(tv_span head) {
    return tv_starts_with(head, "PAR1") && head.size > 4 && (unsigned char)head.bytes[4] < ' ';
}

/* The index of a Parquet file is at its end, so one that comes as a stream is held whole. */
static tv_status hold_in_memory(tv_scope *scope, tv_stream *stream, int *descriptor) {
    *descriptor = memfd_create("parquet", MFD_CLOEXEC);
    if (*descriptor < 0) return tv_out_of_memory(scope->ctx);
    TV_TRY(tv_defer_close(scope, *descriptor));
    for (tv_span more = {.size = 1}; more.size; tv_stream_skip(stream, more.size)) {
        TV_TRY(tv_stream_peek(stream, BYTES_AT_ONCE, &more));
        TV_TRY(tv_output_write(&(tv_output){scope->ctx, *descriptor, "to memory"}, more.bytes, more.size));
    }
    return TV_OK;
}

/* Runs of equal values take next to no room, so a small file can claim any number of rows. `geo` becomes
 * GeoParquet's metadata, or NULL. */
static tv_status survey(tv_duckdb *db, tv_stream *stream, json_t **geo) {
    struct ArrowArrayStream *rows;
    tv_records facts;
    TV_TRY(tv_duckdb_query(
        db, &rows,
        "SELECT least(coalesce(sum(greatest(total_uncompressed_size, 4 * row_group_num_rows)), 0), "
        "1e18)::BIGINT, "
        "(SELECT first(value) FROM parquet_kv_metadata('%s') WHERE key = 'geo') FROM parquet_metadata('%s')",
        db->path, db->path));
    TV_TRY(tv_read_arrow_records(db->scope, stream->name, rows, &facts));
    *geo = json_loadb(facts.cells.items[1].bytes, facts.cells.items[1].size, 0, NULL);
    if (*geo) TV_TRY(tv_json_own(db->scope, *geo));
    stream->expansion->packed += stream->file_size;
    return tv_count_unpacked(stream, strtoull(facts.cells.items[0].bytes, NULL, 10));
}

static tv_status open_parquet(tv_scope *scope, tv_stream *stream, tv_duckdb *db, json_t **geo) {
    int descriptor = stream->descriptor;
    const char *trouble = tv_format(scope, "%s: it is cut short or damaged, or not Parquet", stream->name);
    if (!trouble) return TV_FAILED;
    if (descriptor < 0) TV_TRY(hold_in_memory(scope, stream, &descriptor));
    TV_TRY(tv_duckdb_turn_to(db, scope, descriptor, trouble));
    return survey(db, stream, geo);
}

/* ---- GeoParquet's metadata ---- */

static tv_span primary_column(const json_t *geo) {
    const char *name = json_string_value(json_object_get(geo, "primary_column"));
    return tv_span_of(name ? name : "");
}

static const json_t *crs_of_column(const json_t *geo, tv_span name) {
    return json_object_get(json_object_getn(json_object_get(geo, "columns"), name.bytes, name.size), "crs");
}

/* Only a code is taken from the file: PROJ would follow the paths that a full definition may hold. */
static tv_status take_crs(tv_scope *scope, const char *file, const json_t *crs, const char **declared) {
    const json_t *id = json_object_get(crs, "id"), *code = json_object_get(id, "code");
    const char *authority = json_string_value(json_object_get(id, "authority")),
               *name = json_string_value(crs);
    if (!crs || json_is_null(crs)) return TV_OK;
    if (authority)
        name = json_is_string(code)
                   ? tv_format(scope, "%s:%s", authority, json_string_value(code))
                   : tv_format(scope, "%s:%lld", authority, (long long)json_integer_value(code));
    else if (name)
        name = tv_format(scope, "%s", name);
    if (!name || !strchr(name, ':') || name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:")])
        return tv_fail(scope->ctx, TV_FAILED, "%s: its coordinate system has no code; name it with --crs",
                       file);
    if (!tv_code_is_wgs_84(name)) *declared = name;
    return TV_OK;
}

static tv_status use_geo_metadata(tv_scope *scope, const json_t *geo, const tv_arrow_table *table,
                                  tv_columns *columns, tv_source *source) {
    tv_span primary = primary_column(geo);
    const char *chosen = source->settings->columns;
    bool has_degrees = tv_has_role(columns, TV_ROLE_LAT) && tv_has_role(columns, TV_ROLE_LON);
    bool is_settled = has_degrees || (chosen && strstr(chosen, "geometry="));
    for (size_t i = 0; primary.size && !is_settled && i < table->count; i++)
        if (tv_spans_equal(table->names[i], primary)) {
            columns->at[TV_ROLE_GEOMETRY] = (int)i;
            columns->rival[TV_ROLE_GEOMETRY] = TV_NO_COLUMN;
        }
    if (!tv_has_role(columns, TV_ROLE_GEOMETRY) || source->settings->crs) return TV_OK;
    const json_t *crs = crs_of_column(geo, table->names[columns->at[TV_ROLE_GEOMETRY]]);
    return take_crs(scope, source->name, crs, &source->crs);
}

/* ---- Rows ---- */

typedef struct {
    tv_arrow_field fields[TV_ROLE_COUNT];
    tv_columns columns; /* among those that are read */
    tv_arrow_layout layout;
} reading;

/* GDAL writes times with several offsets as pairs of an instant and its offset. The query takes the first. */
static void unwrap_times(const tv_arrow_table *table) {
    for (tv_arrow_field *field = table->fields; field < table->fields + table->count; field++) {
        if (!field->wraps_time) continue;
        *field = *field->nested;
        field->wraps_time = true;
    }
}

/* Lists the columns that have a role, by their numbers. */
static void choose_columns(reading *work, const tv_arrow_table *table, const tv_columns *columns,
                           tv_text *list) {
    size_t count = 0;
    work->columns = *columns;
    for (int column = 0; column < (int)table->count; column++) {
        bool has_role = false;
        for (int role = 0; role < TV_ROLE_COUNT; role++)
            if (columns->at[role] == column) work->columns.at[role] = (int)count, has_role = true;
        if (!has_role) continue;
        tv_text_printf(list, table->fields[column].wraps_time ? "(#%d).timestamp, " : "#%d, ", column + 1);
        work->fields[count++] = table->fields[column];
    }
    work->layout.columns = &work->columns;
    work->layout.fields = work->fields;
    work->layout.field_count = count;
}

/* The chunk's last column numbers its rows. */
static tv_status add_chunk(const tv_duckdb *db, const tv_arrow_layout *layout, void *chunk) {
    tv_context *ctx = db->scope->ctx;
    struct ArrowArray batch;
    TV_TRY(tv_check_cancelled(ctx));
    if (!tv_duckdb_to_arrow(db, chunk, &batch)) return tv_out_of_memory(ctx);
    const uint64_t *numbers =
        db->call.duckdb_vector_get_data(db->call.duckdb_data_chunk_get_vector(chunk, layout->field_count));
    tv_arrow_slice slice = {&batch, 0, (size_t)batch.length, numbers[0], numbers[0] / ROWS_PER_PART};
    tv_status status = tv_add_arrow_rows(ctx, layout, slice);
    batch.release(&batch);
    return status;
}

static void take_chunk(void *info, void *chunk, void *output) {
    (void)output; /* its rows are only counted */
    tv_duckdb *db = tv_duckdb_enter(info, "duckdb_scalar_function_get_extra_info");
    const tv_arrow_layout *layout = db->work;
    tv_status status = add_chunk(db, layout, chunk);
    if (tv_source_is_doomed(layout->source)) db->stopped = true;
    tv_duckdb_leave(db, status, db->call.duckdb_scalar_function_set_error, info);
}

static bool offer_function(tv_duckdb *db) {
    const tv_duckdb_library *call = &db->call;
    void *function = call->duckdb_create_scalar_function();
    void *any = call->duckdb_create_logical_type(DUCKDB_ANY),
         *number = call->duckdb_create_logical_type(DUCKDB_BIGINT);
    call->duckdb_scalar_function_set_name(function, "take");
    call->duckdb_scalar_function_set_varargs(function, any);
    call->duckdb_scalar_function_set_return_type(function, number);
    call->duckdb_scalar_function_set_special_handling(function); /* it sees nulls too */
    call->duckdb_scalar_function_set_volatile(function);
    call->duckdb_scalar_function_set_extra_info(function, db, NULL);
    call->duckdb_scalar_function_set_function(function, take_chunk);
    bool taken = call->duckdb_register_scalar_function(db->connection, function) == 0;
    call->duckdb_destroy_logical_type(&any);
    call->duckdb_destroy_logical_type(&number);
    call->duckdb_destroy_scalar_function(&function);
    return taken;
}

/* DuckDB takes longer to start than to read a part of a data set, so one serves file after file. */
static tv_status start_reading(tv_scope *scope, void **made) {
    tv_duckdb *db;
    TV_TRY(tv_duckdb_open(scope, &db));
    *made = db;
    return offer_function(db) ? TV_OK : tv_out_of_memory(scope->ctx);
}

static tv_status read_rows(tv_duckdb *db, const tv_source *source, const tv_arrow_table *table,
                           const tv_columns *columns) {
    tv_text list = tv_text_new(db->scope);
    reading *work;
    TV_ALLOC(db->scope, work, 1);
    work->layout.source = source;
    choose_columns(work, table, columns, &list);
    TV_TRY(tv_text_status(&list));
    db->work = &work->layout;
    return tv_duckdb_query(
        db, NULL,
        "SELECT count(take(%s #%zu)) FROM (SELECT *, file_row_number::BIGINT FROM read_parquet('%s'))",
        list.bytes, table->count + 1, db->path);
}

tv_status tv_read_parquet(const tv_source *given, tv_stream *stream) {
    TV_SCOPE(scope, stream->scope->ctx);
    tv_source source = *given;
    void *borrowed;
    TV_TRY(tv_source_borrow(scope, &source, start_reading, &borrowed));
    tv_duckdb *db = borrowed;
    json_t *geo;
    tv_arrow_table table = {.name = source.name};
    tv_columns columns;
    TV_TRY(open_parquet(scope, stream, db, &geo));
    TV_TRY(tv_duckdb_query(db, &table.stream, "FROM read_parquet('%s') LIMIT 0", db->path));
    TV_TRY(tv_open_arrow_table(scope, &table));
    unwrap_times(&table);
    TV_TRY(tv_find_columns(scope->ctx, source.settings->columns, table.names, table.count, &columns));
    TV_TRY(use_geo_metadata(scope, geo, &table, &columns, &source));
    if (source.found && !(tv_has_position(&columns) && tv_has_role(&columns, TV_ROLE_TIME)))
        return tv_source_pass_over(&source, "it has no columns for a time and a position");
    TV_TRY(tv_check_arrow_columns(scope->ctx, &source, &table, &columns));
    const char *format = tv_format(scope, "%sParquet%s%s", geo ? "Geo" : "", source.crs ? " in " : "",
                                   source.crs ? source.crs : "");
    if (!format) return TV_FAILED;
    TV_TRY(tv_describe_columns(&source, scope->ctx, format, table.names, &columns));
    return read_rows(db, &source, &table, &columns);
}

/* Where the system has no code, the list is left to be in degrees or to follow --crs. */
static tv_status describe_geometry(tv_scope *scope, const json_t *geo, tv_records *records) {
    tv_span primary = primary_column(geo);
    const json_t *crs = crs_of_column(geo, primary);
    records->shape_column = (tv_span){tv_copy_text(scope, primary.bytes, primary.size), primary.size};
    if (!records->shape_column.bytes) return TV_FAILED;
    bool has_code = json_is_string(crs) || json_object_get(crs, "id");
    return has_code ? take_crs(scope, records->source, crs, &records->crs) : TV_OK;
}

tv_status tv_read_parquet_records(tv_scope *scope, tv_stream *stream, tv_records *records) {
    TV_SCOPE(scratch, scope->ctx);
    tv_duckdb *db;
    json_t *geo;
    struct ArrowArrayStream *rows;
    TV_TRY(tv_duckdb_open(scratch, &db));
    TV_TRY(open_parquet(scratch, stream, db, &geo));
    TV_TRY(tv_duckdb_query(db, &rows, "FROM read_parquet('%s')", db->path));
    TV_TRY(tv_read_arrow_records(scope, stream->name, rows, records));
    return describe_geometry(scope, geo, records);
}
