/* Goes once through the numbers below `count` in long strides, so that any run of them is spread evenly. */
#pragma once

#include <stddef.h>

#include "base/rng.h"

#define TV_GOLDEN 0.6180339887498949

/* Moves a number between 0 and 1 on by the golden ratio, which spreads its values evenly. */
static inline double tv_next_turn(double *turn) {
    *turn += TV_GOLDEN;
    return *turn -= *turn >= 1;
}

typedef struct {
    size_t count, stride, first;
} tv_scatter;

static inline size_t tv_common_divisor(size_t a, size_t b) {
    return b ? tv_common_divisor(b, a % b) : a;
}
static inline tv_scatter tv_scatter_new(size_t count, tv_rng *rng) {
    size_t stride = (size_t)((double)count * TV_GOLDEN);
    while (tv_common_divisor(count, stride) > 1) stride++;
    return (tv_scatter){count, stride, tv_rng_below(rng, count)};
}
static inline size_t tv_scatter_at(const tv_scatter *scatter, size_t step) {
    return (scatter->first + step * scatter->stride) % scatter->count;
}
