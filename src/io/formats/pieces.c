#include "io/formats/pieces.h"

#include "io/words.h"

enum { CHUNK_BYTES = 1 << 16 };

tv_status tv_feed_parser(tv_stream *stream, tv_chunk_parser parse, void *parser, const size_t *tokens) {
    TV_SCOPE(scratch, stream->scope->ctx);
    tv_text buffer = tv_text_new(scratch);
    for (size_t got = 1, token_bytes = 0; got;) {
        /* Parsers scan an unfinished token again with each chunk, so the chunks grow with it. */
        size_t room = TV_MAX(token_bytes, (size_t)CHUNK_BYTES), before = *tokens;
        char *bytes = tv_text_room(&buffer, room);
        if (!bytes) return TV_FAILED;
        TV_TRY(tv_check_cancelled(scratch->ctx));
        TV_TRY(tv_stream_read(stream, bytes, room, &got));
        TV_TRY(parse(parser, bytes, got));
        token_bytes = *tokens == before ? token_bytes + got : 0;
        if (token_bytes >= TV_LONGEST_TOKEN_MB << 20)
            return tv_fail(scratch->ctx, TV_FAILED, "%s: one tag or value is longer than the limit of %d MB",
                           stream->name, TV_LONGEST_TOKEN_MB);
    }
    return TV_OK;
}

static size_t line_size(tv_span text) {
    size_t size = 0;
    while (size < text.size && text.bytes[size] != '\n' && text.bytes[size] != '\r') size++;
    return size;
}

tv_status tv_read_lines(tv_stream *stream, tv_status (*take)(void *reader, tv_line line), void *reader) {
    size_t number = 1;
    for (bool ended = false, after_return = false; !ended;) {
        tv_span chunk;
        TV_TRY(tv_check_cancelled(stream->scope->ctx));
        TV_TRY(tv_stream_peek(stream, CHUNK_BYTES, &chunk));
        ended = chunk.size < CHUNK_BYTES;
        tv_span left = chunk;
        while (left.size) {
            size_t size = line_size(left);
            bool has_end = size < left.size;
            if (!has_end && !ended && size < chunk.size) break;
            if (size) TV_TRY(take(reader, (tv_line){{left.bytes, size}, number, !has_end && ended}));
            number += has_end && !(after_return && !size && left.bytes[0] == '\n');
            after_return = has_end && left.bytes[size] == '\r';
            left = tv_span_after(left, size + has_end);
        }
        tv_stream_skip(stream, chunk.size - left.size);
    }
    return TV_OK;
}

size_t tv_split_fields(tv_span text, tv_span *fields, size_t most) {
    size_t count = 0;
    for (bool more = true; more && count < most;) {
        const char *comma = text.size ? memchr(text.bytes, ',', text.size) : NULL;
        size_t size = comma ? (size_t)(comma - text.bytes) : text.size;
        fields[count++] = tv_trimmed((tv_span){text.bytes, size});
        more = comma;
        if (more) text = tv_span_after(text, size + 1);
    }
    for (size_t i = count; i < most; i++) fields[i] = tv_span_of("");
    return count;
}

tv_status tv_cut_short(const tv_stream *stream, size_t line) {
    static const char cause[] = "the file is cut short. Copy or export it again.";
    return line ? tv_fail(stream->scope->ctx, TV_FAILED, "%s, line %zu: %s", stream->name, line, cause)
                : tv_fail(stream->scope->ctx, TV_FAILED, "%s: %s", stream->name, cause);
}

tv_status tv_nested_too_deep(const tv_stream *stream, size_t line) {
    return tv_fail(stream->scope->ctx, TV_FAILED, "%s, line %zu: nesting is past the limit of %d levels",
                   stream->name, line, TV_MOST_NESTING);
}
