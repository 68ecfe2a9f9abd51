#include "io/arrow.h"

#include "base/parallel.h"
#include "io/arrow_rows.h"
#include "io/text_row.h"

/* Batches are gathered until there is work for all threads, and cut into slices for them. */
enum { ROWS_PER_SLICE = 1 << 15, SLICES_PER_THREAD = 8 };

static tv_status check_stream(tv_context *ctx, const tv_arrow_table *table, int code) {
    if (code == 0) return TV_OK;
    const char *cause = table->stream->get_last_error(table->stream);
    return tv_fail(ctx, TV_FAILED, "%s: %s", table->name, cause ? cause : strerror(code));
}

static void release_schema(void *handle) {
    struct ArrowSchema *schema = handle;
    schema->release(schema);
}

static void release_batch(void *handle) {
    struct ArrowArray *batch = handle;
    batch->release(batch);
}

tv_status tv_open_arrow_table(tv_scope *scope, tv_arrow_table *table) {
    struct ArrowSchema *schema;
    TV_ALLOC(scope, schema, 1);
    TV_TRY(check_stream(scope->ctx, table, table->stream->get_schema(table->stream, schema)));
    TV_TRY(tv_defer(scope, release_schema, schema));
    if (strcmp(schema->format, "+s") != 0)
        return tv_fail(scope->ctx, TV_FAILED, "%s is a single column, and not a table", table->name);
    table->count = (size_t)schema->n_children;
    TV_ALLOC(scope, table->names, table->count);
    TV_ALLOC(scope, table->fields, table->count);
    for (size_t i = 0; i < table->count; i++) {
        table->names[i] = tv_span_of(schema->children[i]->name ? schema->children[i]->name : "");
        TV_TRY(tv_arrow_field_of(scope, schema->children[i], &table->fields[i]));
    }
    return TV_OK;
}

/* NULL at the end. The batch lives as long as `scope`. */
static tv_status next_batch(tv_scope *scope, const tv_arrow_table *table, struct ArrowArray **batch) {
    TV_ALLOC(scope, *batch, 1);
    TV_TRY(check_stream(scope->ctx, table, table->stream->get_next(table->stream, *batch)));
    if (!(*batch)->release) return *batch = NULL, TV_OK;
    return tv_defer(scope, release_batch, *batch);
}

tv_status tv_check_arrow_columns(tv_context *ctx, const tv_source *source, const tv_arrow_table *table,
                                 const tv_columns *columns) {
    TV_TRY(tv_check_columns(ctx, source->name, table->names, table->count, columns,
                            TV_NEEDS_TIME | TV_NEEDS_POSITION));
    for (tv_role role = 0; role < TV_ROLE_COUNT; role++)
        if (tv_has_role(columns, role) && table->fields[columns->at[role]].kind == TV_ARROW_UNREADABLE)
            return tv_fail(ctx, TV_FAILED,
                           "%s: the column '%.*s' has a type that cannot be read as %s. Cast it to text, a "
                           "number or a timestamp, or name another with --columns",
                           source->name, TV_SHOWN(table->names[columns->at[role]]), tv_role_name(role));
    return TV_OK;
}

typedef struct {
    tv_context *ctx;
    tv_arrow_layout layout;
    TV_VECTOR(tv_arrow_slice) slices;
} reading_round;

static tv_status read_slices(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const reading_round *round = data;
    for (size_t i = begin; i < end; i++)
        TV_TRY(tv_add_arrow_rows(round->ctx, &round->layout, round->slices.items[i]));
    return TV_OK;
}

static tv_status gather(tv_scope *scope, tv_arrow_table *table, reading_round *round, bool *ended) {
    size_t enough = table->rows_taken + (size_t)scope->ctx->threads * SLICES_PER_THREAD * ROWS_PER_SLICE;
    while (table->rows_taken < enough) {
        struct ArrowArray *batch;
        TV_TRY(next_batch(scope, table, &batch));
        if (!batch) return *ended = true, TV_OK;
        for (int64_t begin = 0; begin < batch->length; begin += ROWS_PER_SLICE)
            TV_PUSH(scope, round->slices,
                    (tv_arrow_slice){batch, batch->offset + begin,
                                     (size_t)TV_MIN(batch->length - begin, ROWS_PER_SLICE),
                                     table->rows_taken + (size_t)begin, table->parts_taken++});
        table->rows_taken += (size_t)batch->length;
    }
    return TV_OK;
}

tv_status tv_read_arrow(tv_context *ctx, const tv_source *given, const char *format,
                        struct ArrowArrayStream *stream) {
    TV_SCOPE(scope, ctx);
    tv_source described = *given, *source = &described;
    tv_arrow_table table = {stream, source->name};
    tv_columns columns;
    TV_TRY(tv_open_arrow_table(scope, &table));
    TV_TRY(tv_find_columns(ctx, source->settings->columns, table.names, table.count, &columns));
    TV_TRY(tv_check_arrow_columns(ctx, source, &table, &columns));
    TV_TRY(tv_describe_columns(source, ctx, format, table.names, &columns));
    for (bool ended = false; !ended && !tv_source_is_doomed(source);) {
        TV_SCOPE(batches, ctx);
        reading_round round = {ctx, {source, &columns, table.fields, table.count}};
        TV_TRY(gather(batches, &table, &round, &ended));
        TV_TRY(tv_parallel(ctx, round.slices.count, 1, read_slices, &round));
    }
    return TV_OK;
}

static tv_status keep_span(tv_scope *scope, tv_span *span) {
    span->bytes = tv_copy_text(scope, span->bytes, span->size);
    return span->bytes ? TV_OK : TV_FAILED;
}

static tv_status add_records(tv_scope *scope, const tv_arrow_table *table, const struct ArrowArray *batch,
                             tv_text *room, tv_records *records) {
    for (int64_t row = 0; row < batch->length; row++) {
        for (size_t c = 0; c < table->count; c++) {
            tv_span cell = tv_arrow_text(&table->fields[c], batch->children[c], batch->offset + row, room);
            TV_TRY(keep_span(scope, &cell));
            TV_PUSH(scope, records->cells, cell);
        }
        TV_PUSH(scope, records->lines, records->lines.count + 1);
    }
    return tv_text_status(room);
}

static tv_status mark_numbers(tv_scope *scope, const tv_arrow_table *table, tv_records *records) {
    bool *are_numbers;
    TV_ALLOC(scope, are_numbers, records->cells.count);
    for (size_t i = 0; i < records->cells.count; i++) {
        tv_arrow_kind kind = table->fields[i % table->count].kind;
        are_numbers[i] = kind == TV_ARROW_SIGNED || kind == TV_ARROW_UNSIGNED;
    }
    records->are_numbers = are_numbers;
    return TV_OK;
}

tv_status tv_read_arrow_records(tv_scope *scope, const char *name, struct ArrowArrayStream *stream,
                                tv_records *records) {
    TV_SCOPE(scratch, scope->ctx);
    tv_arrow_table table = {stream, name};
    TV_TRY(tv_open_arrow_table(scratch, &table));
    *records = (tv_records){name, table.count};
    TV_ALLOC(scope, records->names, table.count);
    for (size_t c = 0; c < table.count; c++) {
        records->names[c] = table.names[c];
        TV_TRY(keep_span(scope, &records->names[c]));
    }
    tv_text room = tv_text_new(scratch);
    for (;;) {
        TV_SCOPE(held, scope->ctx);
        struct ArrowArray *batch;
        TV_TRY(next_batch(held, &table, &batch));
        if (!batch) return mark_numbers(scope, &table, records);
        TV_TRY(add_records(scope, &table, batch, &room, records));
    }
}
