/* Threads take chunks in order. Each indexes its chunk on the guess that the first line feed in it ends a
 * record, then waits its turn to take over the unfinished record of the chunk before, which shows whether the
 * guess held. Only that short step is serial. */
#include "io/csv.h"

#include "base/parallel.h"
#include "io/csv_rows.h"
#include "io/text_row.h"
#include "io/words.h"

enum { CHUNK_BYTES = 1 << 18, CHUNKS_PER_REPORT = 64 };

typedef struct {
    const tv_source *source;
    tv_stream *stream;
    tv_csv_layout layout;
    size_t chunk_bytes, start; /* `start` is the offset of the rows */

    pthread_mutex_t taking;
    size_t taken;
    bool drained;

    pthread_mutex_t lock;
    pthread_cond_t turn_changed;
    size_t turn;
    atomic_bool failed;
    tv_text carry; /* the unfinished record; like `line`, it belongs to whoever has the turn */
    size_t line;
} reading;

typedef struct {
    reading *shared;
    tv_sink *sink;
    tv_csv_parser *parser;
    char *bytes;
    size_t number, size;
    bool is_last;
    tv_text head; /* the carry, and the chunk up to `body` */
    tv_csv_index head_index, body;
    size_t line;
} chunk;

static tv_status take_chunk(chunk *mine, bool *got) {
    reading *work = mine->shared;
    tv_stream *stream = work->stream;
    bool in_order = stream->descriptor < 0;
    tv_status status = TV_OK;
    pthread_mutex_lock(&work->taking);
    *got = !work->drained;
    if (*got) {
        mine->number = work->taken++;
        if (in_order) status = tv_stream_read(stream, mine->bytes, work->chunk_bytes, &mine->size);
        mine->is_last = work->drained =
            in_order ? status != TV_OK || mine->size < work->chunk_bytes
                     : work->start + work->taken * work->chunk_bytes > stream->file_size;
    }
    pthread_mutex_unlock(&work->taking);
    if (!*got) return TV_OK;
    size_t offset = work->start + mine->number * work->chunk_bytes, total = stream->expansion->file_size;
    size_t done = in_order ? atomic_load(&stream->expansion->packed) : offset;
    if (total && mine->number % CHUNKS_PER_REPORT == CHUNKS_PER_REPORT - 1)
        tv_progress(stream->scope->ctx, "reading", (double)TV_MIN(done, total) / (double)total);
    if (in_order) return status;
    return tv_stream_read_at(stream, offset, mine->bytes, work->chunk_bytes, &mine->size);
}

/* Moves the carry into the chunk's head, and leaves the chunk's unfinished end as the new carry. */
static tv_status hand_over(chunk *mine) {
    reading *work = mine->shared;
    tv_span rest = {mine->body.bytes + mine->body.size,
                    (size_t)(mine->bytes + mine->size - mine->body.bytes) - mine->body.size};
    mine->head.size = 0;
    tv_text_append(&mine->head, work->carry.bytes, work->carry.size);
    tv_text_append(&mine->head, mine->bytes, (size_t)(mine->body.bytes - mine->bytes));
    TV_TRY(tv_index_csv_text(&mine->head_index, &mine->head, false));
    if (mine->head_index.size < mine->head.size) {
        tv_text_append(&mine->head, mine->body.bytes, mine->body.size + rest.size);
        TV_TRY(tv_index_csv_text(&mine->head_index, &mine->head, false));
        mine->body.record_count = mine->body.inner_lines = 0;
        rest = tv_span_after((tv_span){mine->head.bytes, mine->head.size}, mine->head_index.size);
    }
    mine->line = work->line;
    work->line += mine->head_index.record_count + mine->head_index.inner_lines + mine->body.record_count +
                  mine->body.inner_lines;
    if (rest.size > TV_LONGEST_CSV_LINE)
        return tv_fail(
            work->stream->scope->ctx, TV_FAILED,
            "%s, line %zu: the row is longer than the limit of %d MB. Look for a quote that is not closed.",
            work->source->name, work->line, TV_LONGEST_CSV_LINE >> 20);
    work->carry.size = 0;
    tv_text_append(&work->carry, rest.bytes, rest.size);
    return tv_text_status(&work->carry);
}

static tv_status read_chunk(chunk *mine) {
    reading *work = mine->shared;
    memset(mine->bytes + mine->size, 0, TV_CSV_PADDING);
    const char *feed = memchr(mine->bytes, '\n', mine->size);
    size_t head_size = feed ? (size_t)(feed - mine->bytes) + 1 : mine->size;
    TV_TRY(tv_index_csv(&mine->body, (tv_span){mine->bytes + head_size, mine->size - head_size}));

    pthread_mutex_lock(&work->lock);
    while (work->turn != mine->number && !work->failed) pthread_cond_wait(&work->turn_changed, &work->lock);
    tv_status status = work->failed ? TV_FAILED : hand_over(mine);
    work->failed = status != TV_OK;
    work->turn++;
    pthread_cond_broadcast(&work->turn_changed);
    pthread_mutex_unlock(&work->lock);
    TV_TRY(status);

    TV_TRY(tv_sink_continue_at(mine->sink, mine->number));
    TV_TRY(tv_parse_csv_rows(mine->parser, &mine->head_index, mine->line));
    return tv_parse_csv_rows(mine->parser, &mine->body,
                             mine->line + mine->head_index.record_count + mine->head_index.inner_lines);
}

/* The last chunk has had its turn, so the carry is the end of the file. */
static tv_status read_ending(chunk *mine) {
    reading *work = mine->shared;
    if (!work->carry.size) return TV_OK;
    bool has_line_end = work->carry.bytes[work->carry.size - 1] == '\r';
    TV_TRY(tv_index_csv_text(&mine->head_index, &work->carry, true));
    if (!mine->head_index.record_count)
        return tv_fail(work->stream->scope->ctx, TV_FAILED,
                       "%s, line %zu: a quote opens and is never closed. The file is cut short, or the quote "
                       "is a stray one.",
                       work->source->name, work->line);
    return (has_line_end ? tv_parse_csv_rows : tv_parse_unfinished_row)(mine->parser, &mine->head_index,
                                                                        work->line);
}

static tv_status read_chunks(reading *work) {
    TV_SCOPE(scratch, work->stream->scope->ctx);
    chunk mine = {work, .head = tv_text_new(scratch)};
    mine.head_index = mine.body = (tv_csv_index){scratch, work->layout.separator};
    mine.bytes = tv_resize(scratch, NULL, work->chunk_bytes + TV_CSV_PADDING, 1);
    if (!mine.bytes) return TV_FAILED;
    TV_TRY(tv_sink_open(scratch, work->source, &mine.sink));
    TV_TRY(tv_csv_parser_new(scratch, &work->layout, mine.sink, &mine.parser));
    while (!tv_source_is_doomed(work->source)) {
        bool got;
        TV_TRY(tv_check_cancelled(scratch->ctx));
        TV_TRY(take_chunk(&mine, &got));
        if (!got) break;
        TV_TRY(read_chunk(&mine));
        if (mine.is_last) return read_ending(&mine);
    }
    return TV_OK;
}

static tv_status run_reader(void *data, size_t begin, size_t end, int worker) {
    (void)begin, (void)end, (void)worker;
    reading *work = data;
    tv_status status = read_chunks(work);
    if (status == TV_OK) return TV_OK;
    pthread_mutex_lock(&work->lock);
    work->failed = true;
    pthread_cond_broadcast(&work->turn_changed);
    pthread_mutex_unlock(&work->lock);
    return status;
}

static tv_status read_rows(reading *work) {
    tv_stream *stream = work->stream;
    tv_context *ctx = stream->scope->ctx;
    size_t threads = (size_t)ctx->threads, size = stream->file_size - stream->offset;
    work->start = stream->offset;
    work->line = work->layout.first_line;
    if (stream->descriptor < 0) {
        tv_span first;
        TV_TRY(tv_stream_peek(stream, CHUNK_BYTES, &first));
        size = first.size < CHUNK_BYTES ? first.size : threads * CHUNK_BYTES;
    }
    work->chunk_bytes = TV_MIN(size + 1, CHUNK_BYTES);
    tv_status status = tv_parallel(ctx, TV_MIN(threads, size / CHUNK_BYTES + 1), 1, run_reader, work);
    /* A thread that only saw another one fail may have been the first to say so. */
    return status != TV_OK && tv_check_cancelled(ctx) != TV_OK ? TV_CANCELLED : status;
}

static tv_status refuse_layout(const tv_source *source, tv_stream *stream, const tv_csv_layout *layout) {
    tv_context *ctx = stream->scope->ctx;
    bool is_short = stream->ended;
    if (!layout->width && source->settings->columns && stream->ahead.size)
        return tv_source_pass_over(source,
                                   "none of its first rows has a time and a position where --columns says");
    if (!layout->width)
        return tv_source_pass_over(
            source, is_short ? "it is empty" : "its first line is past the limit of 1 MB for a header");
    size_t numbers = 0;
    for (size_t i = 0; i < layout->width; i++)
        numbers += layout->names[i].size > 1 &&
                   (tv_is_digit(layout->names[i].bytes[0]) || layout->names[i].bytes[0] == '-');
    if (numbers >= 3)
        return tv_source_pass_over(source,
                                   "it has no header, and its %zu columns are not known. Number them from 1, "
                                   "as in --columns user=1,time=2,lat=3,lon=4",
                                   layout->width);
    if (source->found && !tv_has_position(&layout->columns))
        return tv_source_pass_over(source, "it has no columns for latitude and longitude");
    if (source->found && !tv_has_role(&layout->columns, TV_ROLE_TIME))
        return tv_source_pass_over(source, "it has no column for the time");
    return tv_check_columns(ctx, source->name, layout->names, layout->width, &layout->columns,
                            TV_NEEDS_TIME | TV_NEEDS_POSITION);
}

tv_status tv_read_csv(const tv_source *source, tv_stream *stream) {
    return tv_read_as_csv(source, stream, "CSV");
}

tv_status tv_read_as_csv(const tv_source *source, tv_stream *stream, const char *format) {
    tv_context *ctx = stream->scope->ctx;
    tv_source described = *source;
    reading work = {&described,
                    stream,
                    .taking = PTHREAD_MUTEX_INITIALIZER,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .turn_changed = PTHREAD_COND_INITIALIZER,
                    .carry = tv_text_new(stream->scope)};
    tv_csv_layout *layout = &work.layout;
    tv_span head;
    TV_TRY(tv_stream_peek(stream, 512, &head));
    bool looks_binary = memchr(head.bytes, 0, head.size);
    TV_TRY(tv_find_csv_layout(stream, source->settings->columns, layout));
    if (!layout->first_line && looks_binary)
        return tv_source_pass_over(source,
                                   "it is binary, and in no format that is known. If it is text in UTF-16, "
                                   "add --encoding UTF-16LE");
    if (!layout->first_line) return refuse_layout(source, stream, layout);
    TV_TRY(tv_check_columns(ctx, source->name, layout->names, layout->width, &layout->columns,
                            TV_NEEDS_TIME | TV_NEEDS_POSITION));
    TV_TRY(tv_describe_columns(&described, ctx, format, layout->names, &layout->columns));
    return read_rows(&work);
}
