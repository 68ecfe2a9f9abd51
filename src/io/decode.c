#include <errno.h>
#include <iconv.h>

#include "io/stream.h"
#include "io/words.h"

enum { BYTES_AT_ONCE = 1 << 16 };

typedef struct {
    tv_stream *encoded;
    const char *encoding;
    iconv_t converter;
    char text[BYTES_AT_ONCE];
    tv_span left;
} decoder;

static tv_status convert_more(decoder *work) {
    tv_span bytes;
    TV_TRY(tv_stream_peek(work->encoded, BYTES_AT_ONCE / 4, &bytes));
    char *in = (char *)bytes.bytes, *out = work->text;
    size_t in_left = bytes.size, room = sizeof work->text;
    iconv(work->converter, bytes.size ? &in : NULL, &in_left, &out, &room);
    tv_stream_skip(work->encoded, bytes.size - in_left);
    work->left = (tv_span){work->text, (size_t)(out - work->text)};
    if (bytes.size && in_left == bytes.size)
        return tv_fail(work->encoded->scope->ctx, TV_FAILED, "%s: byte %zu is not %s text: %s",
                       work->encoded->name, work->encoded->offset + 1, work->encoding,
                       errno == EINVAL ? "the file is cut short" : "name its encoding with --encoding");
    return bytes.size && !work->left.size ? convert_more(work) : TV_OK;
}

static tv_status pull_decoded(void *state, char *into, size_t room, size_t *got) {
    decoder *work = state;
    if (!work->left.size) TV_TRY(convert_more(work));
    *got = TV_MIN(room, work->left.size);
    memcpy(into, work->left.bytes, *got);
    work->left = tv_span_after(work->left, *got);
    return TV_OK;
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

tv_status tv_stream_decode(tv_stream **stream, const char *encoding) {
    static const struct {
        tv_span mark;
        const char *encoding;
    } marks[] = {{{"\xef\xbb\xbf", 3}, "UTF-8"},
                 {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
                 {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
                 {{"\xff\xfe", 2}, "UTF-16LE"},
                 {{"\xfe\xff", 2}, "UTF-16BE"}};
    tv_scope *scope = (*stream)->scope;
    tv_span head;
    TV_TRY(tv_stream_peek(*stream, 4, &head));
    for (size_t i = 0; i < TV_COUNT(marks); i++) {
        if (!tv_spans_equal((tv_span){head.bytes, TV_MIN(head.size, marks[i].mark.size)}, marks[i].mark))
            continue;
        tv_stream_skip(*stream, marks[i].mark.size);
        encoding = marks[i].encoding;
        break;
    }
    if (!encoding || tv_word_index(tv_span_of(encoding), "utf-8 utf8 utf-8-sig ") >= 0) return TV_OK;
    decoder *work;
    TV_ALLOC(scope, work, 1);
    work->encoded = *stream;
    work->encoding = encoding;
    work->converter = iconv_open("UTF-8", strcasecmp(encoding, "latin-1") == 0 ? "latin1" : encoding);
    if ((intptr_t)work->converter == -1)
        return tv_fail(scope->ctx, TV_BAD_USAGE, "--encoding: '%s' is unknown; `iconv -l` lists the names",
                       encoding);
    TV_TRY(tv_defer(scope, close_converter, work->converter));
    return tv_stream_wrap(stream, pull_decoded, work);
}
