/* Bounding: the step that turns whatever a tally added for one unit into integers of limited norm. */
#pragma once

#include "tally/source.h"

tv_status tv_bins_new(tv_scope *scope, const tv_statistic *statistic, tv_bins *bins);
static inline bool tv_bins_are_empty(const tv_bins *bins) {
    return !bins->touched_count && !bins->key_weights.count && bins->held_weight == 0;
}
/* Adds at most TV_TICKS, in `norm`, to `sums`, and empties the bins. */
tv_status tv_bins_drain(tv_bins *bins, const tv_statistic *statistic, tv_norm norm, tv_scope *scratch,
                        tv_sums *sums);
/* The most that one unit adds to one key of a sparse statistic. */
int64_t tv_key_cap_ticks(const tv_statistic *statistic);
/* The sums are complete only after this. */
void tv_bins_flush(tv_bins *bins, tv_sums *sums);
