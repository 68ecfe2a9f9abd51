/* Everything that is learnt of the real trips, all of it noisy. The rest of `synth` sees only this. */
#pragma once

#include "mech/synth/infer.h"
#include "mech/synth/tally.h"
#include "tally/locate.h"

typedef struct {
    tv_probe probe;
    tv_partition partition; /* where the probe has cells or zones on the map */
    tv_answer answer;
} tv_finding;

typedef struct {
    tv_synth_plan plan;
    double trip_count;
    tv_field travel, ends;
    tv_finding latest[TV_PROBE_KINDS];
} tv_evidence;

/* Spends all that is left of the session's budget. Too little data gives TV_REFUSED. */
tv_status tv_gather_evidence(tv_scope *scope, tv_session *session, const tv_location *location,
                             const tv_zone *zone, tv_evidence *evidence);
