/* Tables that arrive through the Arrow C stream interface: data frames, and Parquet files. */
#pragma once

#include "io/arrow_abi.h"
#include "io/intake.h"
#include "io/records.h"

/* These read the stream to its end, and leave releasing it to the caller. */

/* On all the threads of `ctx`. `format` is for `inspect`, such as "Parquet". */
tv_status tv_read_arrow(tv_context *ctx, const tv_source *source, const char *format,
                        struct ArrowArrayStream *stream);
tv_status tv_read_arrow_records(tv_scope *scope, const char *name, struct ArrowArrayStream *stream,
                                tv_records *records);
