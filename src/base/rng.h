/* A fast, seeded generator (SplitMix64) for work that protects nobody: simulation, sampling, and fitting to
 * figures that are already noisy. Noise comes from noise/ alone. */
#pragma once

#include <math.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} tv_rng;

static inline uint64_t tv_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}
/* Each stream of a seed is a generator of its own, so results need not depend on the number of threads. */
static inline tv_rng tv_rng_new(uint64_t seed, uint64_t stream) {
    return (tv_rng){tv_mix(tv_mix(seed + 1) + stream)};
}
static inline uint64_t tv_rng_next(tv_rng *rng) {
    return tv_mix(rng->state += UINT64_C(0x9e3779b97f4a7c15));
}
static inline uint64_t tv_rng_below(tv_rng *rng, uint64_t limit) {
    return (uint64_t)((__uint128_t)tv_rng_next(rng) * limit >> 64);
}
/* From 0, and below 1. */
static inline double tv_rng_uniform(tv_rng *rng) {
    return (double)(tv_rng_next(rng) >> 11) * 0x1p-53;
}
static inline double tv_rng_normal(tv_rng *rng) {
    double radius = sqrt(-2 * log(1 - tv_rng_uniform(rng)));
    return radius * cos(2 * M_PI * tv_rng_uniform(rng));
}
