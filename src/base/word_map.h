/* An interner for keys that are numbers, for loops over all points: a look-up is inlined, and touches one
 * line of the cache. For one thread at a time, or any number that only look up. */
#pragma once

#include "base/interner.h"

typedef struct {
    uint64_t word;
    uint32_t extra;        /* more of the key, where a word is too short; else 0 */
    uint32_t number_after; /* 0 is an empty slot */
} tv_word_slot;

typedef struct {
    tv_scope *scope;
    size_t count, slot_count;
    tv_word_slot *slots;
} tv_word_map;

static inline tv_word_map tv_word_map_new(tv_scope *scope) {
    return (tv_word_map){scope};
}

static inline tv_word_slot *tv_word_slot_for(const tv_word_map *map, uint64_t word, uint32_t extra) {
    __uint128_t product = (__uint128_t)(word ^ UINT64_C(0xbf58476d1ce4e5b9) * extra) * 0x9e3779b97f4a7c15;
    for (size_t at = (size_t)(product >> 64 ^ product >> 32);; at++) {
        tv_word_slot *slot = &map->slots[at & (map->slot_count - 1)];
        if (!slot->number_after || (slot->word == word && slot->extra == extra)) return slot;
    }
}

/* TV_NONE for an unknown key. */
static inline uint32_t tv_word_find(const tv_word_map *map, uint64_t word, uint32_t extra) {
    return map->count ? tv_word_slot_for(map, word, extra)->number_after - 1 : TV_NONE;
}

tv_status tv_word_map_grow(tv_word_map *map);

/* Keys are numbered 0, 1, 2... in order of arrival. */
static inline tv_status tv_word_add(tv_word_map *map, uint64_t word, uint32_t extra, uint32_t *number) {
    if (2 * map->count >= map->slot_count) TV_TRY(tv_word_map_grow(map));
    tv_word_slot *slot = tv_word_slot_for(map, word, extra);
    if (!slot->number_after) *slot = (tv_word_slot){word, extra, (uint32_t)++map->count};
    *number = slot->number_after - 1;
    return TV_OK;
}
