#include "io/file.h"

#include "io/entries.h"
#include "io/words.h"

tv_span tv_extension_of(const char *path) {
    const char *slash = strrchr(path, '/');
    tv_span name = tv_span_of(slash ? slash + 1 : path);
    for (const char *dot; (dot = memrchr(name.bytes, '.', name.size));
         name.size = (size_t)(dot - name.bytes)) {
        tv_span extension = tv_span_after(name, (size_t)(dot - name.bytes) + 1);
        if (tv_word_index(extension, "gz zst zstd xz bz2 lz4 ") < 0) return extension;
    }
    return tv_span_of("");
}

static const tv_file_format *format_called(const char *name) {
    for (const tv_file_format *format = tv_file_formats; format->name; format++)
        if (strcasecmp(format->name, name) == 0) return format;
    return NULL;
}

static const tv_file_format *last_listing(tv_span extension) {
    const tv_file_format *last = NULL;
    for (const tv_file_format *format = tv_file_formats; format->name; format++)
        if (tv_word_index(extension, format->extensions) >= 0) last = format;
    return last;
}

/* --format also takes an extension, such as tsv. */
static const tv_file_format *named_format(const char *name) {
    return format_called(name) ? format_called(name) : last_listing(tv_span_of(name));
}

const tv_file_format *tv_default_format(void) {
    return format_called("csv");
}

bool tv_is_read_in_parallel(const tv_read_settings *settings, const char *path) {
    const tv_file_format *format =
        settings->format ? named_format(settings->format) : last_listing(tv_extension_of(path));
    return !format || format->parallel;
}

tv_status tv_check_format(tv_context *ctx, const char *name) {
    if (!name || named_format(name)) return TV_OK;
    TV_SCOPE(scratch, ctx);
    tv_text names = tv_text_new(scratch);
    for (const tv_file_format *format = tv_file_formats; format->name; format++)
        tv_text_printf(&names, "%s%s", names.size ? ", " : "", format->name);
    TV_TRY(tv_text_status(&names));
    return tv_fail(ctx, TV_BAD_USAGE, "--format: '%s' is none of %s", name, names.bytes);
}

static const tv_file_format *first_recognising(tv_span head, const tv_span *extension, bool binary) {
    for (const tv_file_format *format = tv_file_formats; format->name; format++)
        if (format->binary == binary && format->recognises &&
            (!extension || tv_word_index(*extension, format->extensions) >= 0) && format->recognises(head))
            return format;
    return NULL;
}

tv_status tv_choose_format(const char *name, const char *encoding, tv_stream **stream,
                           const tv_file_format **format) {
    tv_span extension = tv_extension_of((*stream)->name), head;
    const tv_file_format *listed = last_listing(extension);
    const tv_span *among = listed ? &extension : NULL;
    TV_TRY(tv_stream_peek(*stream, TV_HEAD_BYTES, &head));
    *format = name ? named_format(name) : first_recognising(head, among, true);
    if (!*format && listed && listed->binary) *format = listed;
    if (*format && (*format)->binary) return TV_OK;
    TV_TRY(tv_stream_decode(stream, encoding));
    TV_TRY(tv_stream_peek(*stream, TV_HEAD_BYTES, &head));
    if (!*format) *format = first_recognising(head, among, false);
    if (!*format) *format = listed;
    return TV_OK;
}

tv_status tv_read_file(const tv_source *source, tv_stream *stream, int depth) {
    const tv_read_settings *settings = source->settings;
    tv_span head;
    TV_TRY(tv_stream_unpack(&stream));
    TV_TRY(tv_stream_peek(stream, TV_HEAD_BYTES, &head));
    if (tv_word_index(tv_extension_of(source->name), "xlsx xls ods ") >= 0 &&
        memchr(head.bytes, 0, head.size))
        return tv_source_pass_over(source, "it is a spreadsheet; save it as CSV");
    tv_archive_kind kind = tv_archive_kind_of(head);
    if (kind != TV_NO_ARCHIVE) return tv_read_entries(source, stream, kind, depth);
    if (tv_word_index(tv_extension_of(source->name), "zip kmz tar tgz ") >= 0)
        return tv_fail(stream->scope->ctx, TV_FAILED,
                       "%s: it does not begin as an archive does, so it is cut short or damaged",
                       source->name);
    const tv_file_format *format;
    /* A picture in a folder is not text in any encoding. */
    bool is_other =
        source->found && !last_listing(tv_extension_of(source->name)) && memchr(head.bytes, 0, head.size);
    TV_TRY(tv_choose_format(settings->format, is_other ? NULL : settings->encoding, &stream, &format));
    if (!format && source->found && !settings->columns)
        return tv_source_pass_over(source, "its format is not known");
    return (format ? format : tv_default_format())->read(source, stream);
}
