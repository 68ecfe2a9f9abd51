/* The files in an archive. One that the user named counts as a folder; any other is one person's. */
#pragma once

#include "io/archive.h"
#include "io/intake.h"

/* On all the threads of the stream's context. `depth` counts the archives around this one. */
tv_status tv_read_entries(const tv_source *source, tv_stream *stream, tv_archive_kind kind, int depth);

/* Runs `work` with a context that has one thread, and passes any error on to `ctx`. */
tv_status tv_on_one_thread(tv_context *ctx, tv_status (*work)(tv_scope *scratch, void *data), void *data);
