/* From noisy flows to the files of a `flows` release. */
#pragma once

#include "mech/flows/flows.h"
#include "release/result.h"

typedef struct {
    const tv_session *session;
    tv_flows_settings settings;
    tv_flows flows;
    double cell_metres; /* 0 where the zones were given */
    const char *tz;
} tv_flows_release;

/* The zones must live in the result's scope. */
tv_status tv_add_flows_release(tv_result *result, const tv_flows_release *release);
