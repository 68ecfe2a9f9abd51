/* An origin-destination table, from noisy answers alone. See GUARANTEE.md. */
#pragma once

#include "geo/zones.h"
#include "mech/flows/periods.h"
#include "tally/locate.h"

typedef struct {
    const tv_zones *zones;
    const tv_region *within;  /* may be NULL; a trip must also start and end here */
    const tv_location *found; /* NULL unless the region was found privately */
    const tv_zone *clock;
    tv_periods periods;
} tv_flows_settings;

typedef struct {
    uint32_t origin, destination, period;
    int64_t count, low, high;
} tv_flow;

typedef struct {
    TV_VECTOR(tv_flow) rows; /* by origin, destination and period */
    double deviation;        /* of the noise on one count */
    double bound, kept;      /* on one unit's norm, and the share of trips that it lets through */
    size_t paired_zones;     /* every pair of the busiest this many zones was measured */
} tv_flows;

/* Spends all that is left of the session's budget. Too little data gives TV_REFUSED. */
tv_status tv_measure_flows(tv_scope *scope, tv_session *session, const tv_flows_settings *settings,
                           tv_flows *flows);
