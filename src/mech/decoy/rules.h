/* What sets are made from. No trip that is to be hidden is among it. */
#pragma once

#include "base/calendar.h"
#include "mech/decoy/chance.h"
#include "mech/decoy/crowds.h"
#include "mech/decoy/filters.h"

enum { TV_MOST_MEMBERS = 100, TV_MOST_CANDIDATES = 16 };

typedef struct {
    int64_t k;
    int64_t crowd;      /* trips in a crowd */
    int64_t candidates; /* drawn for each piece */
    double separation;  /* the least mean distance between two members, in metres */
    tv_thresholds thresholds;
} tv_decoy_rules;

/* The fewer the members, the more a guess gains from sampling error in their popularity. */
static inline int64_t tv_usual_crowd(int64_t k) {
    return k < 4 ? 32 : 16;
}

/* Whether too few people stand behind a set to say how popular its members are among other people. Whoever
 * asks for smaller crowds than usual accepts their larger error. */
static inline bool tv_is_narrow(const tv_decoy_rules *rules, tv_chance chance) {
    double advantage = 0.1 * sqrt(fmax((double)tv_usual_crowd(rules->k) / (double)rules->crowd, 1));
    return chance.expected > 1 / (double)rules->k + advantage;
}

typedef struct {
    const tv_decoy_rules *rules;
    const tv_table *history;
    const tv_zone *zone;
    const uint8_t *key;
    tv_ground ground;
    tv_crowds crowds;
} tv_decoy_source;
