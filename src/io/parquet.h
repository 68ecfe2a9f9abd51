/* Parquet and GeoParquet. */
#pragma once

#include "io/format.h"

bool tv_is_parquet(tv_span head);
tv_status tv_read_parquet(const tv_source *source, tv_stream *stream);
tv_status tv_read_parquet_records(tv_scope *scope, tv_stream *stream, tv_records *records);
