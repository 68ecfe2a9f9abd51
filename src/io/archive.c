#include "io/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "io/library.h"
#include "io/words.h"

#define FUNCTIONS(X)                                                                                         \
    X(archive_read_new)                                                                                      \
    X(archive_read_free)                                                                                     \
    X(archive_read_support_format_zip_seekable)                                                              \
    X(archive_read_support_format_zip_streamable)                                                            \
    X(archive_read_support_format_tar)                                                                       \
    X(archive_read_support_format_raw)                                                                       \
    X(archive_read_support_format_empty)                                                                     \
    X(archive_read_support_filter_zstd)                                                                      \
    X(archive_read_support_filter_xz)                                                                        \
    X(archive_read_support_filter_bzip2)                                                                     \
    X(archive_read_support_filter_lz4)                                                                       \
    X(archive_read_set_seek_callback)                                                                        \
    X(archive_read_open)                                                                                     \
    X(archive_read_next_header)                                                                              \
    X(archive_read_header_position)                                                                          \
    X(archive_read_data)                                                                                     \
    X(archive_filter_bytes)                                                                                  \
    X(archive_filter_count)                                                                                  \
    X(archive_error_string)                                                                                  \
    X(archive_entry_pathname)                                                                                \
    X(archive_entry_filetype)                                                                                \
    X(archive_entry_hardlink)                                                                                \
    X(archive_entry_size)                                                                                    \
    X(archive_entry_size_is_set)
TV_DECLARE_LIBRARY(archive_library, FUNCTIONS);

enum { BLOCK_BYTES = 1 << 14, TAR_MARK_AT = 257, ENTRY_WEIGHT = 512 };

struct tv_archive {
    archive_library call;
    struct archive *handle;
    tv_stream *stream;
    tv_archive_kind kind;
    locale_t names_locale; /* libarchive gives names in the encoding of the thread's locale */
    int64_t offset;        /* in a stream with a descriptor */
    tv_status stream_status;
    char block[BLOCK_BYTES];
};

tv_archive_kind tv_archive_kind_of(tv_span head) {
    if (tv_starts_with(head, "PK\3\4") || tv_starts_with(head, "PK\5\6")) return TV_ZIP;
    if (head.size > TAR_MARK_AT && tv_starts_with(tv_span_after(head, TAR_MARK_AT), "ustar") &&
        memchr(head.bytes, 0, TAR_MARK_AT))
        return TV_TAR;
    bool bzip2 = tv_starts_with(head, "BZh") && head.size > 4 && tv_is_digit(head.bytes[3]);
    bool zstd = tv_starts_with(head, "\x28\xb5\x2f\xfd") || tv_starts_with(head, "\x50\x2a\x4d\x18");
    return bzip2 || zstd || tv_starts_with(head, "\3757zXZ") || tv_starts_with(head, "\x04\x22\x4d\x18")
               ? TV_COMPRESSED
               : TV_NO_ARCHIVE;
}

bool tv_is_clutter(const char *path) {
    const char *slash = strrchr(path, '/');
    return strstr(path, "__MACOSX/") || (slash ? slash[1] : path[0]) == '.';
}

static la_ssize_t read_block(struct archive *handle, void *data, const void **block) {
    (void)handle;
    tv_archive *archive = data;
    tv_stream *stream = archive->stream;
    size_t got = 0;
    archive->stream_status =
        stream->descriptor < 0
            ? tv_stream_read(stream, archive->block, BLOCK_BYTES, &got)
            : tv_stream_read_at(stream, (size_t)archive->offset, archive->block, BLOCK_BYTES, &got);
    if (stream->descriptor >= 0) stream->expansion->packed += got;
    archive->offset += (int64_t)got;
    *block = archive->block;
    return archive->stream_status == TV_OK ? (la_ssize_t)got : -1;
}

static la_int64_t seek(struct archive *handle, void *data, la_int64_t offset, int whence) {
    (void)handle;
    tv_archive *archive = data;
    int64_t base = whence == SEEK_SET   ? 0
                   : whence == SEEK_CUR ? archive->offset
                                        : (int64_t)archive->stream->file_size;
    if (__builtin_add_overflow(base, offset, &offset) || offset < 0) return ARCHIVE_FATAL;
    return archive->offset = offset;
}

static tv_status damaged(const tv_archive *archive, const char *cause) {
    TV_TRY(archive->stream_status);
    if (!cause) cause = archive->call.archive_error_string(archive->handle);
    return tv_fail(archive->stream->scope->ctx, TV_FAILED,
                   "%s: cannot unpack it (%s). If it is cut short or damaged, fetch or make it again.",
                   archive->stream->name, cause ? cause : "no cause given");
}

static void close_archive(void *handle) {
    tv_archive *archive = handle;
    archive->call.archive_read_free(archive->handle);
    if (archive->names_locale) freelocale(archive->names_locale);
}

/* Anything but ARCHIVE_OK would mean that libarchive starts another program for the job. */
static bool choose_format(tv_archive *archive) {
    const archive_library *call = &archive->call;
    struct archive *handle = archive->handle;
    if (archive->kind == TV_TAR) return call->archive_read_support_format_tar(handle) == ARCHIVE_OK;
    if (archive->kind == TV_COMPRESSED)
        return !(
            call->archive_read_support_format_raw(handle) | call->archive_read_support_format_empty(handle) |
            call->archive_read_support_filter_zstd(handle) | call->archive_read_support_filter_xz(handle) |
            call->archive_read_support_filter_bzip2(handle) | call->archive_read_support_filter_lz4(handle));
    if (archive->stream->descriptor < 0)
        return call->archive_read_support_format_zip_streamable(handle) == ARCHIVE_OK;
    return !(call->archive_read_support_format_zip_seekable(handle) |
             call->archive_read_set_seek_callback(handle, seek));
}

tv_status tv_archive_open(tv_scope *scope, tv_stream *stream, tv_archive_kind kind, tv_archive **opened) {
    static const char *const files[] = {"libarchive.so.13", NULL};
    tv_archive *archive;
    TV_ALLOC(scope, archive, 1);
    archive->stream = stream;
    archive->kind = kind;
    TV_TRY(tv_load_library(scope->ctx, files, archive_library_names, &archive->call,
                           "Archives need libarchive. On Debian or Ubuntu: apt install libarchive-tools"));
    archive->handle = archive->call.archive_read_new();
    if (!archive->handle) return tv_out_of_memory(scope->ctx);
    if (kind != TV_COMPRESSED) archive->names_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    TV_TRY(tv_defer(scope, close_archive, archive));
    if (!choose_format(archive)) return damaged(archive, NULL);
    if (archive->call.archive_read_open(archive->handle, archive, NULL, read_block, NULL) != ARCHIVE_OK)
        return damaged(archive, kind == TV_ZIP ? "its list of files is missing" : NULL);
    if (kind == TV_COMPRESSED && archive->call.archive_filter_count(archive->handle) < 2)
        return damaged(archive, "its header is incomplete");
    *opened = archive;
    return TV_OK;
}

/* libarchive takes a tar file that stops between two entries for a whole one. */
static tv_status check_ending(const tv_archive *archive) {
    bool has_end_mark = archive->call.archive_filter_bytes(archive->handle, 0) >
                        archive->call.archive_read_header_position(archive->handle);
    if (archive->kind != TV_TAR) return TV_OK;
    if (!has_end_mark) return damaged(archive, "its end is missing");
    /* The checksum of a compressed one comes last. */
    for (size_t got = 1; archive->stream->descriptor < 0 && got;)
        TV_TRY(tv_stream_read(archive->stream, (char[BLOCK_BYTES]){0}, BLOCK_BYTES, &got));
    return TV_OK;
}

static tv_status next_entry(tv_archive *archive, tv_entry *entry) {
    const archive_library *call = &archive->call;
    struct archive_entry *header;
    do {
        TV_TRY(tv_count_unpacked(archive->stream, ENTRY_WEIGHT));
        int result = call->archive_read_next_header(archive->handle, &header);
        if (result == ARCHIVE_EOF) return *entry = (tv_entry){0}, check_ending(archive);
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN) return damaged(archive, NULL);
    } while (call->archive_entry_filetype(header) == AE_IFDIR);
    *entry = (tv_entry){
        call->archive_entry_pathname(header),
        call->archive_entry_filetype(header) == AE_IFREG && !call->archive_entry_hardlink(header),
        call->archive_entry_size_is_set(header) ? (size_t)call->archive_entry_size(header) : SIZE_MAX};
    return entry->path ? TV_OK : damaged(archive, "the name of an entry is unreadable");
}

tv_status tv_archive_next(tv_archive *archive, tv_entry *entry) {
    locale_t outer = uselocale(archive->names_locale);
    tv_status status = next_entry(archive, entry);
    uselocale(outer);
    return status;
}

tv_status tv_archive_pull(void *state, char *into, size_t room, size_t *got) {
    tv_archive *archive = state;
    la_ssize_t size = archive->call.archive_read_data(archive->handle, into, room);
    if (size < 0) return damaged(archive, NULL);
    return tv_count_unpacked(archive->stream, *got = (size_t)size);
}
