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

/* Appends the text of the rows from `begin` up to `end`. */
typedef tv_status (*tv_row_formatter)(tv_text *text, const tv_sheet *sheet, size_t begin, size_t end);
/* Formats on all threads and writes in order. With `whole_lines`, no line is split between two calls. */
tv_status tv_write_rows(const tv_output *output, const tv_sheet *sheet, bool whole_lines,
                        tv_row_formatter format);

tv_status tv_write_csv(const tv_output *output, const tv_sheet *sheet);
tv_status tv_write_parquet(const tv_output *output, const tv_sheet *sheet);
tv_status tv_write_gpx(const tv_output *output, const tv_sheet *sheet);
tv_status tv_write_mfjson(const tv_output *output, const tv_sheet *sheet);
tv_status tv_write_geojson(const tv_output *output, const tv_sheet *sheet);
