/* CSV, TSV and their like. The streams are unpacked and decoded already. */
#pragma once

#include "io/intake.h"
#include "io/records.h"
#include "io/stream.h"

/* On all the threads of the stream's context. */
tv_status tv_read_csv(const tv_source *source, tv_stream *stream);
/* The same for another source that speaks CSV. `format` is for `inspect`. */
tv_status tv_read_as_csv(const tv_source *source, tv_stream *stream, const char *format);

tv_status tv_read_csv_records(tv_scope *scope, tv_stream *stream, tv_records *records);
