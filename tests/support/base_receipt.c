#include "support/base_receipt.h"

#include "release/receipt.h"

tv_status base_add_receipt(tv_result *result, const char *mechanism, const char *unit, json_t *figures) {
    json_t *receipt;
    TV_TRY(tv_json_own(result->scope, figures));
    tv_promise promise = {mechanism, unit, true, "None: this is the base method.", NULL, figures, figures};
    TV_TRY(tv_receipt_new(result->scope, &promise, &receipt));
    tv_text text = tv_text_new(result->scope);
    TV_TRY(tv_json_write(&text, receipt, true));
    return tv_result_add_bytes(result, "receipt.json", (tv_span){text.bytes, text.size});
}
