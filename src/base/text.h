/* Bytes: a view of some, and a growing buffer. */
#pragma once

#include <string.h>

#include "base/scope.h"

typedef struct {
    const char *bytes; /* not terminated */
    size_t size;
} tv_span;

static inline tv_span tv_span_of(const char *text) {
    return (tv_span){text, strlen(text)};
}
static inline bool tv_spans_equal(tv_span a, tv_span b) {
    return a.size == b.size && (!a.size || memcmp(a.bytes, b.bytes, a.size) == 0);
}

/* Appending never fails at once: a lack of memory is remembered, and tv_text_status() reports it. */
typedef struct {
    tv_scope *scope;
    char *bytes; /* terminated, once anything was appended */
    size_t size, capacity;
    bool failed;
} tv_text;

static inline tv_text tv_text_new(tv_scope *scope) {
    return (tv_text){.scope = scope};
}
static inline tv_status tv_text_status(const tv_text *text) {
    return text->failed ? TV_FAILED : TV_OK;
}
/* Room for `size` more bytes and a terminator, or NULL. The caller adds what it used to text->size. */
char *tv_text_room(tv_text *text, size_t size);
void tv_text_append(tv_text *text, const void *bytes, size_t size);
void tv_text_put(tv_text *text, const char *string);
void tv_text_printf(tv_text *text, const char *format, ...) TV_PRINTF(2);
