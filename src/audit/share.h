/* Shares of trials that succeeded, and whether one lies above another by more than luck. */
#pragma once

#include "base/json.h"

typedef struct {
    size_t hits, trials;
    bool sampled; /* the trials are a random part of all that could be made */
} tv_share;

static inline double tv_share_value(tv_share share) {
    return share.trials ? (double)share.hits / (double)share.trials : 0;
}
static inline void tv_share_count(tv_share *share, bool hit) {
    share->hits += hit;
    share->trials++;
}

/* {share, hits, trials, sampled, low, high}. The last two are Wilson's 95% interval where it is sampled. */
json_t *tv_share_json(tv_share share);

/* Whether luck would give so many hits less than once in a thousand times, at the given chance for each. */
bool tv_beats_chance(tv_share found, double chance);
/* The same where the chance is known only from other trials. */
bool tv_beats_control(tv_share found, tv_share control);

/* Writes min(wanted, count) distinct numbers below `count` in rising order, and gives how many. Any such
 * choice is as likely as another, but the same arguments give the same one. */
size_t tv_draw_sample(size_t count, size_t wanted, size_t *drawn);
