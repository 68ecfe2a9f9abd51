#include "base/word_map.h"

enum { FIRST_SLOT_COUNT = 64, MOST_KEYS = INT32_MAX };

tv_status tv_word_map_grow(tv_word_map *map) {
    if (map->count >= MOST_KEYS) return tv_fail(map->scope->ctx, TV_FAILED, "over 2 billion distinct values");
    tv_word_map grown = {map->scope, map->count, TV_MAX(2 * map->slot_count, (size_t)FIRST_SLOT_COUNT)};
    TV_ALLOC(map->scope, grown.slots, grown.slot_count);
    for (size_t i = 0; i < map->slot_count; i++) {
        tv_word_slot slot = map->slots[i];
        if (slot.number_after) *tv_word_slot_for(&grown, slot.word, slot.extra) = slot;
    }
    tv_free(map->scope, map->slots);
    *map = grown;
    return TV_OK;
}
