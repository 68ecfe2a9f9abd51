/* A whole CSV file as cells in memory. */
#include "io/csv.h"
#include "io/csv_index.h"
#include "io/words.h"

enum { BYTES_AT_ONCE = 1 << 20, HEAD_BYTES = 1 << 16, LINES_SAMPLED = 50 };

typedef struct {
    tv_scope *scope;
    tv_records *records;
    tv_csv_index index;
    tv_csv_record record;
    size_t line, width;
} collecting;

static size_t width_of(const tv_csv_index *index, size_t number) {
    return index->firsts.items[number + 1] - index->firsts.items[number];
}

/* The separator and width that most of the first lines agree on. A comma may be a decimal one, and a space
 * part of a name, so they must do better than the others. */
static tv_status choose_separator(collecting *work, tv_span head, bool is_all) {
    tv_text text = tv_text_new(work->index.scope);
    tv_text_append(&text, head.bytes, head.size);
    size_t most = 0;
    char best = ',';
    work->width = 1;
    for (const char *separator = "\t;,| "; *separator && !(*separator == ' ' && most); separator++) {
        work->index.separator = *separator;
        TV_TRY(tv_index_csv_text(&work->index, &text, is_all));
        size_t count = TV_MIN(work->index.record_count, LINES_SAMPLED);
        for (size_t r = 0; r < count; r++) {
            size_t width = width_of(&work->index, r), alike = 0;
            for (size_t other = 0; other < count; other++) alike += width_of(&work->index, other) == width;
            if (width > 1 && alike > most) most = alike, best = *separator, work->width = width;
        }
    }
    work->index.separator = best;
    return TV_OK;
}

static tv_status keep(collecting *work, tv_span *field) {
    bool in_text = field->bytes >= work->index.bytes && field->bytes <= work->index.bytes + work->index.size;
    if (!in_text) field->bytes = tv_copy_text(work->scope, field->bytes, field->size);
    return field->bytes ? TV_OK : TV_FAILED;
}

static bool repeats_header(const collecting *work) {
    for (size_t i = 0; i < work->records->column_count; i++)
        if (i >= work->record.fields.count ||
            !tv_spans_equal(work->record.fields.items[i], work->records->names[i]))
            return false;
    return true;
}

static tv_status take_record(collecting *work) {
    tv_records *records = work->records;
    tv_span *fields = work->record.fields.items;
    size_t count = work->record.fields.count, filled = 0;
    for (size_t i = 0; i < count; i++) {
        TV_TRY(keep(work, &fields[i]));
        filled += fields[i].size > 0;
    }
    if (!filled ||
        (count != work->width && (tv_starts_with(fields[0], "#") || tv_starts_with(fields[0], "```"))))
        return TV_OK;
    if (!records->names) {
        bool is_title = count + 1 < work->width || (filled == 1 && work->width > 1);
        if (is_title) return TV_OK;
        TV_ALLOC(work->scope, records->names, count);
        memcpy(records->names, fields, count * sizeof *fields);
        records->column_count = count;
        return TV_OK;
    }
    if (repeats_header(work)) return TV_OK;
    for (size_t i = records->column_count; i < count; i++)
        if (fields[i].size)
            return tv_fail(
                work->scope->ctx, TV_FAILED,
                "%s, line %zu: it has %zu fields and not %zu. A field that holds the separator needs quotes.",
                records->source, work->line, count, records->column_count);
    for (size_t i = 0; i < records->column_count; i++)
        TV_PUSH(work->scope, records->cells, i < count ? fields[i] : tv_span_of(""));
    TV_PUSH(work->scope, records->lines, work->line);
    return TV_OK;
}

/* The cells point into the pieces of text, which therefore stay. */
static tv_status read_piece(collecting *work, tv_stream *stream, tv_span *rest, bool *is_last) {
    tv_text text = tv_text_new(work->scope);
    tv_span more;
    TV_TRY(tv_stream_peek(stream, BYTES_AT_ONCE, &more));
    *is_last = more.size < BYTES_AT_ONCE;
    tv_text_room(&text, rest->size + more.size + TV_CSV_PADDING + 1);
    tv_text_append(&text, rest->bytes, rest->size);
    tv_text_append(&text, more.bytes, more.size);
    tv_stream_skip(stream, more.size);
    TV_TRY(tv_index_csv_text(&work->index, &text, *is_last));
    for (size_t r = 0; r < work->index.record_count; r++) {
        TV_TRY(tv_split_record(&work->index, r, &work->record));
        TV_TRY(take_record(work));
        work->line += work->index.inner_lines ? tv_count_lines(tv_record_text(&work->index, r)) : 1;
    }
    *rest = tv_span_after((tv_span){text.bytes, text.size}, work->index.size);
    if (rest->size <= (*is_last ? 0 : TV_LONGEST_CSV_LINE)) return TV_OK;
    return tv_fail(work->scope->ctx, TV_FAILED,
                   "%s, line %zu: the row does not end. Look for a quote that is not closed.", stream->name,
                   work->line);
}

tv_status tv_read_csv_records(tv_scope *scope, tv_stream *stream, tv_records *records) {
    TV_SCOPE(scratch, scope->ctx);
    *records = (tv_records){tv_format(scope, "%s", stream->name), .names_are_data = true};
    if (!records->source) return TV_FAILED;
    collecting work = {scope, records, {scratch}, .line = 1};
    tv_span head, rest = tv_span_of("");
    TV_TRY(tv_stream_peek(stream, HEAD_BYTES, &head));
    if (memchr(head.bytes, 0, head.size))
        return tv_fail(scope->ctx, TV_FAILED, "%s: it is binary, and not a table of text", stream->name);
    TV_TRY(choose_separator(&work, head, head.size < HEAD_BYTES));
    for (bool is_last = false; !is_last;) TV_TRY(read_piece(&work, stream, &rest, &is_last));
    return records->names ? TV_OK : tv_fail(scope->ctx, TV_FAILED, "%s: it is empty", stream->name);
}
