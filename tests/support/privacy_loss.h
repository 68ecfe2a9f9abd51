/* Evidence against a privacy claim: a lower bound on epsilon from many runs on two neighbouring inputs. */
#pragma once

#include "support/testing.h"
#include "tally/session.h"

/* One run of a mechanism on the input with or without the extra person, boiled down to a number that should
 * tell the two apart. */
typedef double (*test_trial)(void *data, bool with_person);

/* Picks two telling events "above (or below) a cut" on a quarter of the runs, and bounds their loss on the
 * rest. The result exceeds the true epsilon at `delta` with probability under 2e-6. It cannot be above about
 * log(runs / 20), and takes some thousands of runs to come near a true epsilon of 1 or 2. */
double test_loss_at_least(test_trial trial, void *data, size_t runs, double delta);

/* Broken sources. The first multiplies every true sum, which is the same as dividing the noise: a factor of 2
 * is half the noise, and a large one makes figures exact. Noisy values come out `factor` times too large. */
tv_sum_source test_source_with_less_noise(tv_scope *scope, const tv_table *table, int factor);
/* Sums the tally's weights as they are, with no bound on any unit. */
tv_sum_source test_source_without_cap(const tv_table *table);

/* How far each statistic's true sums move between two sources, over its declared bound; gives the largest. */
double test_sensitivity(tv_context *ctx, tv_sum_source without, tv_sum_source with, const tv_query *query,
                        tv_unit_kind unit, tv_norm norm);
/* A source that answers from `with`, and keeps in `*worst` the largest test_sensitivity() of any query it is
 * asked. */
tv_sum_source test_source_comparing(tv_scope *scope, tv_sum_source without, tv_sum_source with,
                                    double *worst);
