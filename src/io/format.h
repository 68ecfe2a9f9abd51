/* The one interface of all file formats. formats.c lists them. */
#pragma once

#include "io/intake.h"
#include "io/records.h"
#include "io/stream.h"

enum { TV_HEAD_BYTES = 4096 };

/* A file gets the format that --format names. Else it gets the first that lists its extension and recognises
 * it, or the last that lists its extension, or the first that recognises it. Failing all, a file that the
 * user named is CSV, and one that was found in a folder is passed over. */
typedef struct {
    const char *name;       /* for --format */
    const char *extensions; /* in lower case, with a space after each */
    /* From the first TV_HEAD_BYTES, or fewer. May be NULL. */
    bool (*recognises)(tv_span head);
    /* The stream is unpacked and, unless the format is binary, in UTF-8. Its scope ends after the call, and
     * errors go to that scope's context. Several files may be read at once. A file with no tracks ends in
     * tv_source_pass_over(); one that is cut short or damaged is an error. */
    tv_status (*read)(const tv_source *source, tv_stream *stream);
    /* For places and friends. May be NULL. */
    tv_status (*read_records)(tv_scope *scope, tv_stream *stream, tv_records *records);
    bool binary;
    bool parallel; /* `read` uses all the threads of the stream's context */
} tv_file_format;

/* Ends with CSV, and then a row whose name is NULL. */
extern const tv_file_format tv_file_formats[];
