#pragma once

#include "base/text.h"

/* About how much memory Jansson takes for this text, besides its strings. `[{},{},...]` takes 90 times its
 * size, so a limit on the text alone is too weak. */
static inline size_t gw_parsed_size(const tv_text *json) {
    static const uint8_t bytes_for[256] = {['{'] = 240, ['['] = 130, [','] = 48, [':'] = 80};
    size_t total = 0;
    for (size_t i = 0; i < json->size; i++) total += bytes_for[(uint8_t)json->bytes[i]];
    return total;
}
