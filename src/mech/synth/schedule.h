/* When a synthetic trip starts, and how fast it goes. */
#pragma once

#include "mech/synth/demand.h"

/* No date is measured. Trips fall in the week that begins on this Monday. */
#define TV_SYNTH_MONDAY ((tv_date){2001, 1, 1})

typedef struct {
    const tv_evidence *evidence;
    double *start_shares; /* by hour, for each zone */
    double *turn;         /* for each zone */
    double speed_shares[TV_MOST_LENGTH_CLASSES * TV_SPEED_STEPS];
    double pace[TV_DAY_PARTS];
} tv_schedule;

typedef struct {
    int64_t start, duration; /* whole seconds, in milliseconds; the start is in local time */
} tv_timing;

tv_status tv_schedule_new(tv_scope *scope, const tv_evidence *evidence, tv_rng *rng, tv_schedule *schedule);
tv_timing tv_schedule_draw(tv_schedule *schedule, tv_xy origin, double length, tv_rng *rng);
