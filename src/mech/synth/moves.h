/* The small changes that are tried on a path. */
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
    const tv_path *stranger;          /* any path */
} tv_market;

/* Makes a random change. Where it gives false, the path is to be thrown away. */
bool tv_propose(const tv_market *market, tv_path *path);

/* Leads a path along the donor, between its own ends. */
void tv_follow(const tv_path *donor, tv_path *path);
