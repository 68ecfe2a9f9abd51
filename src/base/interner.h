/* Numbers distinct byte strings 0, 1, 2... in order of arrival. With an array beside it, this is the
 * library's hash map. For one thread at a time, or any number that only look up. */
#pragma once

#include "base/text.h"

#define TV_NONE UINT32_MAX

typedef struct {
    tv_scope *scope;
    size_t count;
    struct tv_slot *slots;
    size_t slot_count;
    TV_VECTOR(size_t) ends;
    tv_text keys;
} tv_interner;

static inline tv_interner tv_interner_new(tv_scope *scope) {
    return (tv_interner){.scope = scope, .keys = tv_text_new(scope)};
}
/* The key is new if interner->count has grown. */
tv_status tv_intern(tv_interner *interner, const void *key, size_t size, uint32_t *number);
/* TV_NONE for an unknown key. */
uint32_t tv_interner_find(const tv_interner *interner, const void *key, size_t size);

/* Valid until the next new key. */
static inline tv_span tv_interner_key(const tv_interner *interner, size_t number) {
    size_t begin = number ? interner->ends.items[number - 1] : 0;
    return (tv_span){interner->keys.bytes + begin, interner->ends.items[number] - begin};
}
