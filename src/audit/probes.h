/* A probe is a few fixes of one record. Its distance from a person is the largest at any of their times. */
#pragma once

#include "audit/dataset.h"
#include "base/interner.h"

enum { TV_PROBE_FIXES = 8, TV_OUT_OF_REACH = 4000 /* metres */ };

typedef struct {
    int64_t time[TV_PROBE_FIXES];
    tv_position at[TV_PROBE_FIXES];
    size_t count;
    uint32_t left_out; /* a person, or TV_NONE */
    /* The result: the closest person or TV_NONE, that distance, and the next person's. */
    uint32_t closest;
    double best, second;
} tv_probe;

/* Up to `most` fixes, evenly spread over the track. */
tv_probe tv_probe_of(tv_track track, size_t most);

/* Tries every person. A fix up to `slack` earlier or later counts as one at the same time. */
tv_status tv_match_probes(tv_context *ctx, const tv_dataset *people, int64_t slack, tv_probe *probes,
                          size_t count);
