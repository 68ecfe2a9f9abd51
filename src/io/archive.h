/* The entries of a zip or tar archive, through libarchive. Nothing is ever written to disk. */
#pragma once

#include "io/stream.h"

typedef struct tv_archive tv_archive; /* for one thread at a time */

typedef enum {
    TV_NO_ARCHIVE,
    TV_ZIP,
    TV_TAR,
    TV_COMPRESSED, /* one entry: what zstd, xz, bzip2 or lz4 packed */
} tv_archive_kind;

/* From at least the first 512 bytes, where there are so many. */
tv_archive_kind tv_archive_kind_of(tv_span head);

/* A stream with a descriptor is not used up, and may be opened any number of times at once. */
tv_status tv_archive_open(tv_scope *scope, tv_stream *stream, tv_archive_kind kind, tv_archive **archive);

typedef struct {
    const char *path; /* NULL past the last entry; valid until the next */
    bool is_file;     /* and not a link, a device or the like */
    size_t size;      /* as the archive claims; SIZE_MAX where it does not say */
} tv_entry;

/* Hidden files, and what archivers on macOS add beside each file. */
bool tv_is_clutter(const char *path);

/* Leaves out folders. */
tv_status tv_archive_next(tv_archive *archive, tv_entry *entry);
/* A tv_pull for the bytes of the current entry. */
tv_status tv_archive_pull(void *archive, char *into, size_t room, size_t *got);
