#include "noise/sample.h"

/* Compares the fraction with a uniform number whose base-256 digits are drawn only as they are needed. */
bool tv_bernoulli(tv_entropy *entropy, __uint128_t numerator, __uint128_t denominator) {
    if (numerator >= denominator) return true;
    for (;;) {
        __uint128_t below = denominator * tv_entropy_byte(entropy);
        numerator <<= 8;
        if (numerator <= below) return false;
        numerator -= below;
        if (numerator >= denominator) return true;
    }
}

/* For a fraction g of at most 1: trial k succeeds with probability g / k, and the first failure falls on an
 * odd trial with probability exp(-g). */
static bool bernoulli_exp_of_fraction(tv_entropy *entropy, __uint128_t numerator, __uint128_t denominator) {
    unsigned trial = 1;
    while (tv_bernoulli(entropy, numerator, denominator * trial)) trial++;
    return trial % 2;
}

bool tv_bernoulli_exp(tv_entropy *entropy, __uint128_t numerator, __uint128_t denominator) {
    for (; numerator > denominator; numerator -= denominator)
        if (!bernoulli_exp_of_fraction(entropy, 1, 1)) return false;
    return bernoulli_exp_of_fraction(entropy, numerator, denominator);
}

int64_t tv_discrete_laplace(tv_entropy *entropy, uint64_t scale) {
    for (;;) {
        uint64_t size = tv_entropy_below(entropy, scale);
        if (!bernoulli_exp_of_fraction(entropy, size, scale)) continue;
        while (bernoulli_exp_of_fraction(entropy, 1, 1)) size += scale;
        bool negative = tv_entropy_byte(entropy) & 1;
        if (size || !negative) return negative ? -(int64_t)size : (int64_t)size;
    }
}

int64_t tv_discrete_gaussian(tv_entropy *entropy, uint64_t sigma) {
    for (;;) {
        int64_t proposed = tv_discrete_laplace(entropy, sigma);
        __int128_t gap = (proposed < 0 ? -proposed : proposed) - (int64_t)sigma;
        if (tv_bernoulli_exp(entropy, (__uint128_t)(gap * gap), 2 * (__uint128_t)sigma * sigma))
            return proposed;
    }
}
