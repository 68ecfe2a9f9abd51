/* The one tally of `synth`, and the only code here that sees real trips. */
#pragma once

#include "geo/region.h"
#include "mech/synth/probe.h"

/* A round asks each kind of question at most once. */
enum { TV_MOST_PROBES = TV_PROBE_KINDS };

typedef struct {
    tv_probe probe;
    size_t cell_of;    /* the offset in the plan of a map from places to cells or zones, as uint16_t */
    size_t expected;   /* the same for each cell's expected share, as double */
    double subtracted; /* how much of that a unit takes off its weights; mostly 0 */
} tv_question;

/* Statistic i answers question i, with a bound of 1. */
typedef struct {
    tv_region region;
    tv_plane plane;
    tv_zone zone;
    tv_scales scales;
    double full_trips;  /* a unit with fewer trips weighs less */
    bool follows_steps; /* whether any question does */
    size_t question_count;
    tv_question questions[TV_MOST_PROBES];
} tv_synth_plan;

extern const tv_tally tv_synth_tally;
