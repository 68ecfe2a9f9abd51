/* Holds one release's budget, and sells noise for shares of it. See tally/GUARANTEE.md. */
#pragma once

#include "noise/sample.h"

typedef struct {
    double epsilon, delta; /* of the whole release */
    double share_left, delta_share_left;
    double rho; /* what a share of 1 would be worth in zCDP; 0 while epsilons are summed */
} tv_accountant;

/* A distribution over the integers. */
typedef struct {
    bool gaussian;
    uint64_t scale; /* or sigma */
} tv_noise;

tv_accountant tv_accountant_new(double epsilon, double delta);
/* From here on noise is Gaussian and sensitivity is in L2. */
tv_status tv_accountant_concentrate(tv_context *ctx, tv_accountant *accountant, double delta_share);
/* The noise that a share would buy, without spending it. Its scale is 0 where it is too wide to draw. */
tv_noise tv_accountant_quote(const tv_accountant *accountant, double share, int64_t sensitivity);
tv_status tv_accountant_spend(tv_context *ctx, tv_accountant *accountant, double share, double delta_share,
                              int64_t sensitivity, tv_noise *noise);

/* A rho for which rho-zCDP implies (epsilon, delta)-DP, close to the largest. */
double tv_rho_within(double epsilon, double delta);

int64_t tv_noise_draw(tv_noise noise, tv_entropy *entropy);
double tv_noise_deviation(tv_noise noise);
/* A value that the noise reaches with at most this probability. */
int64_t tv_noise_tail(tv_noise noise, double probability);
