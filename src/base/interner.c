#include "base/interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct tv_slot {
    uint32_t hash;
    uint32_t number_after; /* 0 is an empty slot */
} tv_slot;

enum { FIRST_SLOT_COUNT = 16, MOST_KEYS = INT32_MAX };

static tv_slot *slot_for(const tv_interner *interner, const void *key, size_t size, uint32_t hash) {
    for (size_t at = hash;; at++) {
        tv_slot *slot = &interner->slots[at & (interner->slot_count - 1)];
        if (!slot->number_after) return slot;
        if (slot->hash != hash) continue;
        tv_span held = tv_interner_key(interner, slot->number_after - 1);
        if (tv_spans_equal(held, (tv_span){key, size})) return slot;
    }
}

static tv_status grow(tv_interner *interner) {
    if (interner->count >= MOST_KEYS)
        return tv_fail(interner->scope->ctx, TV_FAILED, "over 2 billion distinct values");
    size_t slot_count = TV_MAX(2 * interner->slot_count, (size_t)FIRST_SLOT_COUNT);
    tv_slot *slots;
    TV_ALLOC(interner->scope, slots, slot_count);
    for (size_t i = 0; i < interner->slot_count; i++) {
        if (!interner->slots[i].number_after) continue;
        size_t at = interner->slots[i].hash;
        while (slots[at & (slot_count - 1)].number_after) at++;
        slots[at & (slot_count - 1)] = interner->slots[i];
    }
    tv_free(interner->scope, interner->slots);
    interner->slots = slots;
    interner->slot_count = slot_count;
    return TV_OK;
}

tv_status tv_intern(tv_interner *interner, const void *key, size_t size, uint32_t *number) {
    if (2 * interner->count >= interner->slot_count) TV_TRY(grow(interner));
    uint32_t hash = (uint32_t)XXH3_64bits(key, size);
    tv_slot *slot = slot_for(interner, key, size, hash);
    if (!slot->number_after) {
        tv_text_append(&interner->keys, key, size);
        TV_TRY(tv_text_status(&interner->keys));
        TV_PUSH(interner->scope, interner->ends, interner->keys.size);
        *slot = (tv_slot){hash, (uint32_t)++interner->count};
    }
    *number = slot->number_after - 1;
    return TV_OK;
}

uint32_t tv_interner_find(const tv_interner *interner, const void *key, size_t size) {
    if (!interner->count) return TV_NONE;
    return slot_for(interner, key, size, (uint32_t)XXH3_64bits(key, size))->number_after - 1;
}
