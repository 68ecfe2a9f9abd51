/* Threads take row groups, and decode only the columns that have a role. */
#include "io/parquet.h"

#include "base/json.h"
#include "base/parallel.h"
#include "io/arrow.h"
#include "io/arrow_rows.h"
#include "io/parquet_library.h"
#include "io/text_row.h"
#include "io/words.h"

enum { BYTES_AT_ONCE = 1 << 20, BYTES_PER_POINT = 16, ROWS_PER_PART = 1 << 10 };

typedef struct {
    tv_parquet_library call;
    const char *name;
    tv_parquet_file *handle;
    tv_parquet_facts facts;
} parquet;

bool tv_is_parquet(tv_span head) {
    return tv_starts_with(head, "PAR1") && head.size > 4 && (unsigned char)head.bytes[4] < ' ';
}

static tv_status unreadable(tv_context *ctx, const parquet *file, const tv_parquet_error *error) {
    return tv_fail(ctx, TV_FAILED, "%s: it is cut short or damaged, or not Parquet (%s)", file->name,
                   error->text);
}

/* The index of a Parquet file is at its end, so one that comes as a stream is held whole. */
static tv_status read_whole(tv_stream *stream, tv_text *bytes) {
    for (size_t got = 1; got; bytes->size += got) {
        char *room = tv_text_room(bytes, BYTES_AT_ONCE);
        if (!room) return TV_FAILED;
        TV_TRY(tv_stream_read(stream, room, BYTES_AT_ONCE, &got));
    }
    return TV_OK;
}

/* Runs of equal values take next to no room, so a small file can claim any number of rows. */
static tv_status check_expansion(tv_stream *stream, const tv_parquet_facts *facts) {
    stream->expansion->packed += stream->file_size;
    for (int group = 0; group < facts->group_count; group++)
        TV_TRY(tv_count_unpacked(stream,
                                 TV_MIN((size_t)facts->group_rows[group], SIZE_MAX >> 8) * BYTES_PER_POINT));
    return tv_count_unpacked(stream, (size_t)facts->unpacked_bytes);
}

static tv_status open_parquet(tv_scope *scope, tv_stream *stream, parquet *file) {
    tv_text bytes = tv_text_new(scope);
    tv_parquet_error error;
    file->name = stream->name;
    TV_TRY(tv_load_parquet(scope->ctx, &file->call));
    if (stream->descriptor < 0) TV_TRY(read_whole(stream, &bytes));
    if (!file->call.tv_parquet_open(stream->descriptor, bytes.bytes, bytes.size, &file->handle, &file->facts,
                                    &error))
        return unreadable(scope->ctx, file, &error);
    TV_TRY(tv_defer(scope, file->call.tv_parquet_close, file->handle));
    return check_expansion(stream, &file->facts);
}

static void release_stream(void *handle) {
    struct ArrowArrayStream *stream = handle;
    stream->release(stream);
}

typedef struct {
    int first_group, group_count;
    const int *columns; /* NULL is all */
    size_t column_count;
} selection;

static tv_status open_stream(tv_scope *scope, const parquet *file, selection wanted, tv_arrow_table *table) {
    tv_parquet_error error;
    *table = (tv_arrow_table){.name = file->name};
    TV_ALLOC(scope, table->stream, 1);
    if (!file->call.tv_parquet_stream(file->handle, wanted.first_group, wanted.group_count, wanted.columns,
                                      wanted.column_count, table->stream, &error))
        return unreadable(scope->ctx, file, &error);
    return tv_defer(scope, release_stream, table->stream);
}

/* ---- GeoParquet's metadata ---- */

/* Only a code is taken from the file: PROJ would follow the paths that a full definition may hold. */
static tv_status take_crs(tv_scope *scope, const json_t *crs, tv_source *source) {
    const json_t *id = json_object_get(crs, "id"), *code = json_object_get(id, "code");
    const char *authority = json_string_value(json_object_get(id, "authority")),
               *name = json_string_value(crs);
    if (!crs || json_is_null(crs) || source->settings->crs) return TV_OK;
    if (authority)
        name = json_is_string(code)
                   ? tv_format(scope, "%s:%s", authority, json_string_value(code))
                   : tv_format(scope, "%s:%lld", authority, (long long)json_integer_value(code));
    if (!name || !strchr(name, ':') || name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:")])
        return tv_fail(scope->ctx, TV_FAILED, "%s: its coordinate system has no code; name it with --crs",
                       source->name);
    if (tv_word_index(tv_span_of(name), "ogc:crs84 ogc:crs84h epsg:4326 epsg:4979 ") < 0) source->crs = name;
    return TV_OK;
}

static tv_status use_geo_metadata(tv_scope *scope, const char *text, const tv_arrow_table *table,
                                  tv_columns *columns, tv_source *source) {
    json_t *geo = text ? json_loads(text, 0, NULL) : NULL;
    if (!geo) return TV_OK;
    TV_TRY(tv_json_own(scope, geo));
    const char *primary = json_string_value(json_object_get(geo, "primary_column")),
               *chosen = source->settings->columns;
    bool has_degrees = tv_has_role(columns, TV_ROLE_LAT) && tv_has_role(columns, TV_ROLE_LON);
    bool is_settled = has_degrees || (chosen && strstr(chosen, "geometry="));
    for (size_t i = 0; primary && !is_settled && i < table->count; i++)
        if (tv_spans_equal(table->names[i], tv_span_of(primary))) {
            columns->at[TV_ROLE_GEOMETRY] = (int)i;
            columns->rival[TV_ROLE_GEOMETRY] = TV_NO_COLUMN;
        }
    if (!tv_has_role(columns, TV_ROLE_GEOMETRY)) return TV_OK;
    tv_span name = table->names[columns->at[TV_ROLE_GEOMETRY]];
    return take_crs(
        scope,
        json_object_get(json_object_getn(json_object_get(geo, "columns"), name.bytes, name.size), "crs"),
        source);
}

/* ---- Rows ---- */

/* With fewer groups than threads, several share one: each decodes a batch in turn, and converts it meanwhile.
 */
typedef struct {
    pthread_mutex_t lock;
    tv_scope scope;
    tv_arrow_table table; /* has no stream before its first batch */
    size_t next_row;
    bool ended;
} row_group;

typedef struct {
    tv_context *ctx;
    const parquet *file;
    int chosen[TV_ROLE_COUNT];
    tv_arrow_field fields[TV_ROLE_COUNT];
    tv_columns columns; /* among the chosen */
    tv_arrow_layout layout;
    row_group *groups;
    size_t threads_per_group;
} reading;

static void choose_columns(reading *work, const tv_arrow_table *table, const tv_columns *columns) {
    size_t count = 0;
    work->columns = *columns;
    for (int column = 0; column < (int)table->count; column++) {
        bool has_role = false;
        for (int role = 0; role < TV_ROLE_COUNT; role++)
            if (columns->at[role] == column) work->columns.at[role] = (int)count, has_role = true;
        if (!has_role) continue;
        work->chosen[count] = column;
        work->fields[count++] = table->fields[column];
    }
    work->layout.columns = &work->columns;
    work->layout.fields = work->fields;
    work->layout.field_count = count;
}

static tv_status take_slice(tv_scope *scope, const reading *work, size_t number, tv_arrow_slice *slice) {
    row_group *group = &work->groups[number];
    struct ArrowArray *batch;
    if (!group->table.stream)
        TV_TRY(open_stream(&group->scope, work->file,
                           (selection){(int)number, 1, work->chosen, work->layout.field_count},
                           &group->table));
    TV_TRY(tv_next_arrow_batch(scope, &group->table, &batch));
    if (!batch) return TV_OK;
    *slice = (tv_arrow_slice){batch, batch->offset, (size_t)batch->length, group->next_row,
                              group->next_row / ROWS_PER_PART};
    group->next_row += slice->row_count;
    return TV_OK;
}

static tv_status read_group(void *data, size_t task, size_t end, int worker) {
    (void)end, (void)worker;
    const reading *work = data;
    size_t number = task / work->threads_per_group;
    row_group *group = &work->groups[number];
    for (;;) {
        TV_SCOPE(scope, work->ctx);
        tv_arrow_slice slice = {0};
        pthread_mutex_lock(&group->lock);
        tv_status status = tv_check_cancelled(work->ctx);
        if (status == TV_OK && !group->ended && !tv_source_is_doomed(work->layout.source))
            status = take_slice(scope, work, number, &slice);
        if (!slice.batch) group->ended = true, tv_scope_release(&group->scope);
        pthread_mutex_unlock(&group->lock);
        if (!slice.batch) return status;
        TV_TRY(tv_add_arrow_rows(work->ctx, &work->layout, slice));
    }
}

static tv_status read_groups(tv_scope *scope, reading *work) {
    const tv_parquet_facts *facts = &work->file->facts;
    size_t count = (size_t)facts->group_count;
    if (!count) return TV_OK;
    TV_ALLOC(scope, work->groups, count);
    for (size_t i = 0, rows = 0; i < count; rows += (size_t)facts->group_rows[i++])
        work->groups[i] = (row_group){PTHREAD_MUTEX_INITIALIZER, tv_scope_new(scope->ctx), .next_row = rows};
    work->threads_per_group = ((size_t)scope->ctx->threads + count - 1) / count;
    tv_status status = tv_parallel(scope->ctx, count * work->threads_per_group, 1, read_group, work);
    for (size_t i = 0; i < count; i++) tv_scope_release(&work->groups[i].scope);
    return status;
}

tv_status tv_read_parquet(const tv_source *given, tv_stream *stream) {
    TV_SCOPE(scope, stream->scope->ctx);
    tv_source source = *given;
    parquet file;
    tv_arrow_table table;
    tv_columns columns;
    TV_TRY(open_parquet(scope, stream, &file));
    TV_TRY(open_stream(scope, &file, (selection){0}, &table));
    TV_TRY(tv_open_arrow_table(scope, &table));
    TV_TRY(tv_find_columns(scope->ctx, source.settings->columns, table.names, table.count, &columns));
    TV_TRY(use_geo_metadata(scope, file.facts.geo, &table, &columns, &source));
    if (source.found && !(tv_has_position(&columns) && tv_has_role(&columns, TV_ROLE_TIME)))
        return tv_source_pass_over(&source, "it has no columns for a time and a position");
    TV_TRY(tv_check_arrow_columns(scope->ctx, &source, &table, &columns));
    const char *format = tv_format(scope, "%sParquet%s%s", file.facts.geo ? "Geo" : "",
                                   source.crs ? " in " : "", source.crs ? source.crs : "");
    if (!format) return TV_FAILED;
    TV_TRY(tv_describe_columns(&source, scope->ctx, format, table.names, &columns));
    reading work = {scope->ctx, &file, .layout = {&source}};
    choose_columns(&work, &table, &columns);
    return read_groups(scope, &work);
}

tv_status tv_read_parquet_records(tv_scope *scope, tv_stream *stream, tv_records *records) {
    TV_SCOPE(scratch, scope->ctx);
    parquet file;
    tv_arrow_table table;
    TV_TRY(open_parquet(scratch, stream, &file));
    TV_TRY(open_stream(scratch, &file, (selection){0, file.facts.group_count}, &table));
    return tv_read_arrow_records(scope, stream->name, table.stream, records);
}
