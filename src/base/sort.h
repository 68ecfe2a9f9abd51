/* Sorting by an integer key, in linear time. */
#pragma once

#include <string.h>

#include "base/scope.h"

typedef struct {
    uint64_t key, value;
} tv_pair;

/* Stable, by rising key. */
tv_status tv_sort_pairs(tv_context *ctx, tv_pair *pairs, size_t count);

/* Keys that sort as the numbers do. */
static inline uint64_t tv_key_of_integer(int64_t number) {
    return (uint64_t)number ^ (UINT64_C(1) << 63);
}
static inline uint64_t tv_key_of_double(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}
