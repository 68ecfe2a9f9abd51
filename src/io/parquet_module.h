/* The C face of Apache Arrow's Parquet library. plugins/parquet implements it as a module of its own, which
 * is loaded only when a Parquet file turns up. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "io/arrow_abi.h"

typedef struct tv_parquet_file tv_parquet_file;
typedef struct tv_parquet_writer tv_parquet_writer;

/* Filled where a function gives false. */
typedef struct {
    char text[400];
} tv_parquet_error;

typedef struct {
    int group_count;
    const int64_t *group_rows;
    int64_t unpacked_bytes; /* as the file claims */
    const char *geo;        /* GeoParquet's metadata, or NULL */
} tv_parquet_facts;

/* From the descriptor, or where that is -1 from the bytes. The facts last until the file is closed. */
bool tv_parquet_open(int descriptor, const char *bytes, size_t size, tv_parquet_file **file,
                     tv_parquet_facts *facts, tv_parquet_error *error);
void tv_parquet_close(void *file);
/* Some columns, in rising order, of some row groups. NULL is all columns. Safe from any thread. */
bool tv_parquet_stream(tv_parquet_file *file, int first_group, int group_count, const int *columns,
                       size_t column_count, struct ArrowArrayStream *stream, tv_parquet_error *error);

/* `geo` may be NULL. */
bool tv_parquet_create(int descriptor, const char *geo, tv_parquet_writer **writer, tv_parquet_error *error);
/* Writes a row group, and releases both structs. */
bool tv_parquet_append(tv_parquet_writer *writer, struct ArrowSchema *schema, struct ArrowArray *batch,
                       tv_parquet_error *error);
/* After at least one batch, which may be empty. */
bool tv_parquet_finish(tv_parquet_writer *writer, tv_parquet_error *error);
void tv_parquet_discard(void *writer);
