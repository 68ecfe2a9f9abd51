/* The one tally of `synth`, and the only code here that sees real trips. */
#pragma once

#include "geo/region.h"
#include "mech/synth/probe.h"

enum { TV_MOST_PROBES = 10 };

/* Statistic i is probe i, with a bound of 1. */
typedef struct {
    tv_region region;
    tv_plane plane;
    tv_zone zone;
    tv_scales scales;
    double full_trips; /* a unit with fewer trips weighs less */
    size_t probe_count;
    tv_probe probes[TV_MOST_PROBES];
    size_t cell_of[TV_MOST_PROBES]; /* the offset of each probe's map in the plan */
} tv_synth_plan;

extern const tv_tally tv_synth_tally;
