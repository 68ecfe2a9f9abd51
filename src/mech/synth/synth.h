/* Synthetic trips: measure the real ones with noise, then invent trips that match. See GUARANTEE.md. */
#pragma once

#include "base/calendar.h"
#include "tally/locate.h"

enum { TV_SYNTH_MOST_TRIPS = 5000000, TV_SYNTH_MOST_BY_DEFAULT = 1000000 };

typedef struct {
    const tv_region *region; /* NULL to find it */
    const tv_zone *zone;     /* for the time of day */
    size_t count;            /* 0 for about as many trips as there are real ones */
} tv_synth_settings;

typedef struct {
    tv_location location;
    double real_trips; /* a noisy estimate */
    double detail;     /* in metres: the smallest features that were measured, where most travel is */
    tv_table trips;    /* points and trips only, in no useful order */
} tv_synthesis;

/* Spends the session's whole budget. Too little data gives TV_REFUSED. */
tv_status tv_synthesize(tv_scope *scope, tv_session *session, const tv_synth_settings *settings,
                        tv_synthesis *synthesis);
