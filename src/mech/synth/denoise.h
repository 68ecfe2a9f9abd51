/* Empirical Bayes for noisy sums that cannot be negative. */
#pragma once

#include "tally/session.h"

typedef struct {
    tv_noisy noisy;
    tv_norm norm; /* tells the noise's shape */
} tv_answer;

/* The sum over all cells, and at least one deviation. */
double tv_answer_total(const tv_answer *answer);

/* `estimate` comes in as a guess at each cell, in the answer's units, and goes out as the posterior mean. The
 * truth is taken to be the guess times a log-normal factor, whose spread the answer itself settles. */
void tv_denoise(const tv_answer *answer, double *estimate);
/* The same with no guess but an even one. The shares sum to 1. */
void tv_denoise_shares(const tv_answer *answer, double *shares);

/* For a histogram that is mostly empty: the shares of its peak, and of what else stands clear of the noise.
 */
void tv_clear_shares(const tv_answer *answer, double *shares);

/* Scales values to a sum of 1, leaving none at 0. */
void tv_make_shares(double *values, size_t count);
/* The value below which `rank` of a histogram lies, counting each bin as 1 wide. */
double tv_quantile(const double *shares, size_t count, double rank);
