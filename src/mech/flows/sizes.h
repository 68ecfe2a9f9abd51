/* How much people travel, and from that the bound on each that costs the least. */
#pragma once

#include "mech/flows/tallies.h"
#include "tally/session.h"

/* People at each step of size. Steps that do not stand out from the noise hold 0. */
typedef struct {
    double people[TV_SIZE_STEPS];
    double deviation;
} tv_sizes;

tv_sizes tv_sizes_of(const tv_noisy *noisy);
double tv_mean_size(const tv_sizes *sizes);

typedef struct {
    double bound;
    double kept; /* the share of all trips that gets through */
    double
        unseen; /* as a share of all trips, what people too few to show in the histogram may lose besides */
} tv_clipping;

/* Weighs the noise that a bound brings to cells with these expected counts against the trips that it cuts
 * off. `deviation` is for a bound of 1. */
tv_clipping tv_choose_clipping(const tv_sizes *sizes, const float *expected, size_t count, double deviation);
