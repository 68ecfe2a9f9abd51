/* One file, whatever it is packed in and whatever its format. */
#pragma once

#include "io/format.h"

/* The extension that tells the format: "csv" of "a.csv.gz". May be empty. */
tv_span tv_extension_of(const char *path);
/* Whether one such file keeps several threads busy. */
bool tv_is_read_in_parallel(const tv_read_settings *settings, const char *path);

/* Refuses a --format that is none. */
tv_status tv_check_format(tv_context *ctx, const char *name);
/* Of a stream that is unpacked; a text is decoded too. NULL where nothing fits. */
tv_status tv_choose_format(const char *name, const char *encoding, tv_stream **stream,
                           const tv_file_format **format);
const tv_file_format *tv_default_format(void);

/* `depth` counts the archives around it. */
tv_status tv_read_file(const tv_source *source, tv_stream *stream, int depth);
