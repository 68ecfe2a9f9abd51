/* Improves one path at the prices of the moment, by trying small changes. */
#pragma once

#include "mech/synth/goals.h"

enum { TV_DONORS = 3 };

typedef struct {
    const tv_goals *goals;
    const tv_balance *balances; /* without the path itself */
    tv_rng *rng;
    int tries;
    float metre_weight;               /* of the path */
    const tv_path *donors[TV_DONORS]; /* similar paths, from which stretches may be borrowed */
} tv_market;

/* Gives whether the path changed. */
bool tv_reshape(const tv_market *market, tv_path *path);

/* Leads a path along the donor, between its own ends. */
void tv_follow(const tv_path *donor, tv_path *path);
