#include "release/result.h"

#include "release/further.h"
#include "report/report.h"

static tv_status sheet_part(tv_scope *scope, const char *name, tv_sheet sheet, tv_part *part) {
    tv_sheet *copy;
    TV_ALLOC(scope, copy, 1);
    *copy = sheet;
    *part = (tv_part){.name = name, .sheet = copy};
    return TV_OK;
}

tv_status tv_result_add_sheet(tv_result *result, const char *name, tv_sheet sheet) {
    tv_part part;
    TV_TRY(sheet_part(result->scope, name, sheet, &part));
    TV_PUSH(result->scope, result->parts, part);
    return TV_OK;
}

tv_status tv_result_add_private_sheet(tv_result *result, const char *path, tv_sheet sheet) {
    tv_part part;
    TV_TRY(sheet_part(result->scope, path, sheet, &part));
    TV_PUSH(result->scope, result->private_parts, part);
    return TV_OK;
}

tv_status tv_result_add_bytes(tv_result *result, const char *name, tv_span bytes) {
    TV_PUSH(result->scope, result->parts, (tv_part){.name = name, .bytes = bytes});
    return TV_OK;
}

tv_status tv_result_finish_release(tv_result *result, json_t *receipt, const char *page, const json_t *data) {
    tv_context *ctx = result->scope->ctx;
    TV_TRY(tv_add_further_formats(result));
    result->json = receipt;
    TV_TRY(tv_json_own(result->scope, json_incref(receipt)));
    TV_JSON_SET(ctx, receipt, "files", json_pack("[ss]", "report.html", "receipt.json"));
    for (size_t i = 0; i < result->parts.count; i++)
        if (json_array_insert_new(json_object_get(receipt, "files"), i,
                                  json_string(result->parts.items[i].name)) != 0)
            return tv_out_of_memory(ctx);

    tv_text html = tv_text_new(result->scope), json = tv_text_new(result->scope);
    TV_TRY(tv_report_render(&html, page, receipt, data));
    TV_TRY(tv_json_write(&json, receipt, true));
    tv_text_put(&json, "\n");
    TV_TRY(tv_text_status(&json));
    result->report = html.bytes;
    TV_TRY(tv_result_add_bytes(result, "report.html", (tv_span){html.bytes, html.size}));
    return tv_result_add_bytes(result, "receipt.json", (tv_span){json.bytes, json.size});
}
