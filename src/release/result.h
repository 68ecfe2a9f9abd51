/* What a command hands back, before any of it is on disk. */
#pragma once

#include "base/json.h"
#include "table/sheet.h"

/* One file: a sheet, written in the format of its name's extension, or ready bytes. */
typedef struct {
    const char *name;
    const tv_sheet *sheet;
    tv_span bytes;
} tv_part;

typedef struct {
    tv_scope *scope;
    TV_VECTOR(tv_part) parts; /* the first is the main one, and the only one where the output is a file */
    TV_VECTOR(tv_part) private_parts; /* each saved at the path that is its name, with mode 0600 */
    json_t *json;                     /* the receipt, or what --json prints */
    tv_text text;                     /* the outcome in words */
    const char *report;
    const char *further_formats; /* of a release's main table, as --write lists them; or NULL */
    /* TV_REFUSED, with its reason, where the result stands but is a finding against privacy. */
    tv_status verdict;
    const char *verdict_reason;
} tv_result;

/* These copy the tv_sheet, but not its columns, which must live in the result's scope. */
tv_status tv_result_add_sheet(tv_result *result, const char *name, tv_sheet sheet);
tv_status tv_result_add_private_sheet(tv_result *result, const char *path, tv_sheet sheet);
tv_status tv_result_add_bytes(tv_result *result, const char *name, tv_span bytes);

/* Completes a release, after its other parts: adds receipt.json, and report.html from `page` and `data`. */
tv_status tv_result_finish_release(tv_result *result, json_t *receipt, const char *page, const json_t *data);
