/* What sets are made from. No trip that is to be hidden is among it. */
#pragma once

#include "base/calendar.h"
#include "mech/decoy/crowds.h"
#include "mech/decoy/filters.h"

enum { TV_MOST_MEMBERS = 100, TV_MOST_CANDIDATES = 16, TV_CROWD_PEOPLE = 5 };

typedef struct {
    int64_t k;
    int64_t crowd;      /* trips in a crowd */
    int64_t candidates; /* drawn for each piece */
    double separation;  /* the least mean distance between two members, in metres */
    tv_thresholds thresholds;
} tv_decoy_rules;

typedef struct {
    const tv_decoy_rules *rules;
    const tv_table *history;
    const tv_zone *zone;
    const uint8_t *key;
    tv_ground ground;
    tv_crowds crowds;
} tv_decoy_source;
