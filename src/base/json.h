/* Jansson values that belong to a scope. */
#pragma once

#include <jansson.h>

#include "base/text.h"

/* Hands `value`'s reference to the scope. A NULL value, as a failed json_pack() gives, is an error. */
tv_status tv_json_own(tv_scope *scope, json_t *value);
/* A string from bytes of the input; what is not UTF-8 becomes U+FFFD. */
json_t *tv_json_text(tv_span text);
/* Appends `value`, with 10 significant digits. */
tv_status tv_json_write(tv_text *text, const json_t *value, bool indented);

/* These take over the reference to `value`, and return from the calling function on failure. */
#define TV_JSON_SET(ctx, object, key, value)                                                                 \
    TV_TRY(json_object_set_new(object, key, value) == 0 ? TV_OK : tv_out_of_memory(ctx))
#define TV_JSON_PUSH(ctx, array, value)                                                                      \
    TV_TRY(json_array_append_new(array, value) == 0 ? TV_OK : tv_out_of_memory(ctx))
