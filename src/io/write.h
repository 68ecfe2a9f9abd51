/* From a sheet to a file. */
#pragma once

#include "table/sheet.h"

/* Where bytes go. `name` is for messages. */
typedef struct {
    tv_context *ctx;
    int descriptor;
    const char *name;
} tv_output;

tv_status tv_output_write(const tv_output *output, const void *bytes, size_t size);

typedef tv_status (*tv_writer)(const tv_output *output, const tv_sheet *sheet);

/* By the extension of `path`; "-" is CSV. An unknown one is bad usage. */
tv_status tv_writer_for(tv_context *ctx, const char *path, tv_writer *writer);
