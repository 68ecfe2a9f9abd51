/* What fuzz targets share. A target for a file format is one line:
 *
 *     int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
 *         return fuzz_file("input.gpx", &(tv_read_settings){0}, data, size);
 *     }
 */
#pragma once

#include "io/read.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Prints the claim and aborts unless it holds. */
#define fuzz_check(claim) ((claim) ? (void)0 : fuzz_failed(#claim))
_Noreturn void fuzz_failed(const char *claim);

/* Reads the bytes as a file of this name. There must come a message, or a table that keeps its promises. */
tv_status fuzz_table(tv_scope *scope, const char *name, const tv_read_settings *settings, tv_span bytes,
                     tv_table *table);
/* The same, for a target's return value. */
int fuzz_file(const char *name, const tv_read_settings *settings, const uint8_t *data, size_t size);
