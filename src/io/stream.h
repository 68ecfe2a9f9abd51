/* Bytes in order, wherever they come from: a file, a pipe, memory, an archive's entry, or another stream that
 * is unpacked or decoded. For one thread at a time. */
#pragma once

#include "base/text.h"

/* Gives from 1 to `room` bytes, or 0 at the end. A failure records its own message. */
typedef tv_status (*tv_pull)(void *state, char *into, size_t room, size_t *got);

/* How many bytes were read from one file, and how many came of them, through all layers of packing. */
typedef struct {
    atomic_size_t packed, unpacked;
    size_t file_size; /* 0 where it is not known */
} tv_expansion;

typedef struct {
    tv_scope *scope;
    const char *name; /* for messages */
    tv_pull pull;
    void *state;
    /* Where the bytes are a regular file's own: its descriptor and size, for reading at any offset. */
    int descriptor; /* else -1 */
    size_t file_size;
    size_t offset; /* how many bytes were read or skipped */
    tv_text ahead; /* what was peeked at */
    size_t ahead_used;
    bool ended;
    tv_expansion *expansion; /* shared with the streams that are made from this one */
} tv_stream;

/* Each stream lives, and keeps its file open, as long as `scope`. */
tv_status tv_stream_new(tv_scope *scope, const char *name, tv_pull pull, void *state, tv_stream **stream);
/* Replaces the stream with one whose `pull` reads from it. */
tv_status tv_stream_wrap(tv_stream **stream, tv_pull pull, void *state);
/* "-" is standard input. */
tv_status tv_stream_open(tv_scope *scope, const char *path, tv_stream **stream);
tv_status tv_stream_of_bytes(tv_scope *scope, const char *name, tv_span bytes, tv_stream **stream);

/* Fails with errno, and names the path unless it looks like an address with a password. */
tv_status tv_cannot_open(tv_context *ctx, const char *path);

/* Fills `room`, except at the end. */
tv_status tv_stream_read(tv_stream *stream, char *into, size_t room, size_t *got);
/* The same at any offset of a stream that has a descriptor. Safe from any thread. */
tv_status tv_stream_read_at(const tv_stream *stream, size_t offset, char *into, size_t room, size_t *got);
/* The next `size` bytes, or all that are left, without using them up. Valid until the next call. */
tv_status tv_stream_peek(tv_stream *stream, size_t size, tv_span *bytes);
/* Uses up bytes that were peeked at. */
void tv_stream_skip(tv_stream *stream, size_t size);

/* Where the bytes begin as gzip, zstd, xz, bzip2 or lz4 do, replaces the stream with what they hold. Input
 * that is cut short or damaged fails, and so does input that tv_count_unpacked() refuses. */
tv_status tv_stream_unpack(tv_stream **stream);
/* Counts bytes that came out of `packed`. Refuses more than 16 MB that came from under a 250th of that; real
 * files shrink far less. */
tv_status tv_count_unpacked(const tv_stream *packed, size_t size);

/* Drops a byte order mark. Where it, or else `encoding` (which may be NULL), names anything but UTF-8,
 * replaces the stream with one in UTF-8. */
tv_status tv_stream_decode(tv_stream **stream, const char *encoding);
