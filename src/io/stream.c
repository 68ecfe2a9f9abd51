#include "io/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CANCEL_CHECK_MS = 100, PIPE_BYTES = 1 << 20 };

tv_status tv_stream_new(tv_scope *scope, const char *name, tv_pull pull, void *state, tv_stream **stream) {
    TV_ALLOC(scope, *stream, 1);
    **stream = (tv_stream){scope, name, pull, state, .descriptor = -1, .ahead = tv_text_new(scope)};
    TV_ALLOC(scope, (*stream)->expansion, 1);
    return TV_OK;
}

tv_status tv_stream_wrap(tv_stream **stream, tv_pull pull, void *state) {
    const tv_stream *inner = *stream;
    TV_TRY(tv_stream_new(inner->scope, inner->name, pull, state, stream));
    (*stream)->expansion = inner->expansion;
    return TV_OK;
}

tv_status tv_cannot_open(tv_context *ctx, const char *path) {
    if (!strstr(path, "://") && !strcasestr(path, "password"))
        return tv_fail(ctx, TV_FAILED, "%s: cannot open it: %m", path);
    return tv_fail(
        ctx, TV_FAILED,
        "an input cannot be opened: %m. It is not shown, since it may hold a password. Points can come from "
        "postgresql://... with --query; fetch anything else first.");
}

static tv_status cannot_read(tv_context *ctx, const char *name) {
    return tv_fail(ctx, TV_FAILED, "%s: cannot read it: %m", name);
}

typedef struct {
    tv_stream *stream;
    int descriptor;
} open_file;

/* A pipe may stay silent for ever, and the job must still notice when it is cancelled. */
static tv_status wait_for_bytes(const open_file *file) {
    struct pollfd watched = {file->descriptor, POLLIN};
    for (;;) {
        int ready = poll(&watched, 1, CANCEL_CHECK_MS);
        if (ready > 0 || (ready < 0 && errno != EINTR)) return TV_OK;
        TV_TRY(tv_check_cancelled(file->stream->scope->ctx));
    }
}

static tv_status pull_file(void *state, char *into, size_t room, size_t *got) {
    const open_file *file = state;
    for (;;) {
        if (file->stream->descriptor < 0) TV_TRY(wait_for_bytes(file));
        ssize_t size = read(file->descriptor, into, room);
        if (size < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (size < 0) return cannot_read(file->stream->scope->ctx, file->stream->name);
        file->stream->expansion->packed += *got = (size_t)size;
        return TV_OK;
    }
}

tv_status tv_stream_open(tv_scope *scope, const char *path, tv_stream **stream) {
    bool is_stdin = strcmp(path, "-") == 0;
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return tv_cannot_open(scope->ctx, path);
    if (!is_stdin) TV_TRY(tv_defer_close(scope, descriptor));
    const char *name = is_stdin ? "standard input" : path;
    struct stat status;
    if (fstat(descriptor, &status) != 0) return cannot_read(scope->ctx, name);
    open_file *file;
    TV_ALLOC(scope, file, 1);
    TV_TRY(tv_stream_new(scope, name, pull_file, file, stream));
    *file = (open_file){*stream, descriptor};
    if (S_ISFIFO(status.st_mode)) fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    if (S_ISREG(status.st_mode) && status.st_size && (!is_stdin || lseek(descriptor, 0, SEEK_CUR) == 0)) {
        (*stream)->descriptor = descriptor;
        (*stream)->file_size = (*stream)->expansion->file_size = (size_t)status.st_size;
    }
    return TV_OK;
}

static tv_status pull_bytes(void *state, char *into, size_t room, size_t *got) {
    tv_span *left = state;
    *got = TV_MIN(room, left->size);
    if (!*got) return TV_OK;
    memcpy(into, left->bytes, *got);
    *left = (tv_span){left->bytes + *got, left->size - *got};
    return TV_OK;
}

tv_status tv_stream_of_bytes(tv_scope *scope, const char *name, tv_span bytes, tv_stream **stream) {
    tv_span *left;
    TV_ALLOC(scope, left, 1);
    *left = bytes;
    TV_TRY(tv_stream_new(scope, name, pull_bytes, left, stream));
    (*stream)->expansion->packed = bytes.size;
    return TV_OK;
}

static tv_status fill(tv_stream *stream, char *into, size_t room, size_t *got) {
    for (*got = 0; *got < room && !stream->ended;) {
        size_t more;
        TV_TRY(tv_check_cancelled(stream->scope->ctx));
        TV_TRY(stream->pull(stream->state, into + *got, room - *got, &more));
        stream->ended = !more;
        *got += more;
    }
    return TV_OK;
}

tv_status tv_stream_read(tv_stream *stream, char *into, size_t room, size_t *got) {
    size_t held = TV_MIN(stream->ahead.size - stream->ahead_used, room);
    if (held) memcpy(into, stream->ahead.bytes + stream->ahead_used, held);
    stream->ahead_used += held;
    TV_TRY(fill(stream, into + held, room - held, got));
    stream->offset += *got += held;
    return TV_OK;
}

tv_status tv_stream_read_at(const tv_stream *stream, size_t offset, char *into, size_t room, size_t *got) {
    size_t wanted = offset < stream->file_size ? TV_MIN(room, stream->file_size - offset) : 0;
    for (*got = 0; *got < wanted;) {
        ssize_t size = pread(stream->descriptor, into + *got, wanted - *got, (off_t)(offset + *got));
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) return cannot_read(stream->scope->ctx, stream->name);
        if (!size)
            return tv_fail(stream->scope->ctx, TV_FAILED, "%s: it shrank while it was read", stream->name);
        *got += (size_t)size;
    }
    return TV_OK;
}

tv_status tv_stream_peek(tv_stream *stream, size_t size, tv_span *bytes) {
    tv_text *ahead = &stream->ahead;
    size_t held = ahead->size - stream->ahead_used;
    if (held < size && !stream->ended) {
        if (held) memmove(ahead->bytes, ahead->bytes + stream->ahead_used, held);
        ahead->size = held;
        stream->ahead_used = 0;
        size_t got;
        char *room = tv_text_room(ahead, size - held);
        if (!room) return TV_FAILED;
        TV_TRY(fill(stream, room, size - held, &got));
        held = ahead->size += got;
    }
    *bytes = held ? (tv_span){ahead->bytes + stream->ahead_used, TV_MIN(held, size)} : tv_span_of("");
    return TV_OK;
}

void tv_stream_skip(tv_stream *stream, size_t size) {
    stream->ahead_used += size;
    stream->offset += size;
}
