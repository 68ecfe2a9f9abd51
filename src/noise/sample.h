/* Exact samplers in integer arithmetic, after Canonne, Kamath and Steinke (2020). */
#pragma once

#include "noise/entropy.h"

/* The largest scale or sigma that the samplers take. */
#define TV_MOST_SCALE (UINT64_C(1) << 50)

/* True with probability numerator / denominator. The denominator is below 2^119. */
bool tv_bernoulli(tv_entropy *entropy, __uint128_t numerator, __uint128_t denominator);
/* True with probability exp(-numerator / denominator). The denominator is below 2^102. */
bool tv_bernoulli_exp(tv_entropy *entropy, __uint128_t numerator, __uint128_t denominator);
/* P(x) is proportional to exp(-|x| / scale). */
int64_t tv_discrete_laplace(tv_entropy *entropy, uint64_t scale);
/* P(x) is proportional to exp(-x^2 / (2 sigma^2)). */
int64_t tv_discrete_gaussian(tv_entropy *entropy, uint64_t sigma);
