/* A stream in the pieces that parsers want: chunks, or lines. */
#pragma once

#include "io/stream.h"

/* Limits of XML and JSON. */
enum { TV_MOST_NESTING = 128, TV_LONGEST_TOKEN_MB = 16 };

/* May change the bytes. The last call has none. */
typedef tv_status (*tv_chunk_parser)(void *parser, char *bytes, size_t size);
/* The parser counts its tokens in `*tokens`, so that one without end can be refused. */
tv_status tv_feed_parser(tv_stream *stream, tv_chunk_parser parse, void *parser, const size_t *tokens);

typedef struct {
    tv_span text;  /* without its end; one of over 64 KB comes in several pieces */
    size_t number; /* from 1 */
    bool unended;  /* the stream stops here, with no line break */
} tv_line;

/* Gives every line that is not empty. They end in LF, CRLF or CR. */
tv_status tv_read_lines(tv_stream *stream, tv_status (*take)(void *reader, tv_line line), void *reader);

/* Splits at commas, trims, and fills up with empty fields. Gives how many there were, up to `most`. */
size_t tv_split_fields(tv_span text, tv_span *fields, size_t most);

/* `line` is 0 where there is no such thing. */
tv_status tv_cut_short(const tv_stream *stream, size_t line);
tv_status tv_nested_too_deep(const tv_stream *stream, size_t line);
