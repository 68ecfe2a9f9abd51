#include "base/json.h"

#include <glib.h>

static void release_value(void *value) {
    json_decref(value);
}

tv_status tv_json_own(tv_scope *scope, json_t *value) {
    return value ? tv_defer(scope, release_value, value) : tv_out_of_memory(scope->ctx);
}

json_t *tv_json_text(tv_span text) {
    char *valid = g_utf8_make_valid(text.size ? text.bytes : "", (gssize)text.size);
    json_t *string = json_string_nocheck(valid);
    g_free(valid);
    return string;
}

static int append(const char *bytes, size_t size, void *text) {
    tv_text_append(text, bytes, size);
    return tv_text_status(text) == TV_OK ? 0 : -1;
}

tv_status tv_json_write(tv_text *text, const json_t *value, bool indented) {
    size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(10) | (indented ? JSON_INDENT(2) : JSON_COMPACT);
    return json_dump_callback(value, append, text, flags) == 0 ? TV_OK : tv_out_of_memory(text->scope->ctx);
}
