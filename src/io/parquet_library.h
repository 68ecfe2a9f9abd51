/* Finds and loads the Parquet module. */
#pragma once

#include "io/library.h"
#include "io/parquet_module.h"

#define TV_PARQUET_FUNCTIONS(X)                                                                              \
    X(tv_parquet_open)                                                                                       \
    X(tv_parquet_close)                                                                                      \
    X(tv_parquet_stream) X(tv_parquet_create) X(tv_parquet_append) X(tv_parquet_finish)                      \
        X(tv_parquet_discard)

typedef struct {
    TV_PARQUET_FUNCTIONS(TV_FUNCTION_POINTER)
} tv_parquet_library;

tv_status tv_load_parquet(tv_context *ctx, tv_parquet_library *library);
