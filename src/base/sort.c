#include "base/sort.h"

enum { RADIX_FROM = 48, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void insertion_sort(tv_pair *pairs, size_t count) {
    for (size_t i = 1; i < count; i++) {
        tv_pair moving = pairs[i];
        size_t at = i;
        for (; at && pairs[at - 1].key > moving.key; at--) pairs[at] = pairs[at - 1];
        pairs[at] = moving;
    }
}

static void scatter_by_digit(const tv_pair *from, tv_pair *to, size_t count, int shift) {
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++) starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++) starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++) to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

tv_status tv_sort_pairs(tv_context *ctx, tv_pair *pairs, size_t count) {
    if (count < RADIX_FROM) return insertion_sort(pairs, count), TV_OK;
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= pairs[i].key ^ pairs[0].key;
        sorted &= pairs[i - 1].key <= pairs[i].key;
    }
    if (sorted) return TV_OK;
    TV_SCOPE(scratch, ctx);
    tv_pair *from = pairs, *to = tv_resize(scratch, NULL, count, sizeof *pairs);
    if (!to) return TV_FAILED;
    while (varying) {
        int shift = __builtin_ctzll(varying);
        scatter_by_digit(from, to, count, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        tv_pair *filled = to;
        to = from;
        from = filled;
    }
    if (from != pairs) memcpy(pairs, from, count * sizeof *pairs);
    return TV_OK;
}
