/* Common routes with their counts, under differential privacy. See GUARANTEE.md. */
#pragma once

#include "mech/publish/days.h"
#include "tally/locate.h"

typedef struct {
    tv_timetable times;
    const tv_zone *zone;
    const tv_region *region; /* NULL: found privately */
    int64_t max_gap;         /* 0: an hour, or one step if that is longer */
    size_t most_days;        /* 0: chosen from the noisy number of people */
} tv_publish_settings;

typedef struct {
    int64_t count, low, high;
    const tv_position *positions; /* one for each timestamp; TV_NOWHERE where absent */
} tv_published_route;

typedef struct {
    tv_location location;
    tv_timetable times;
    int64_t max_gap;
    size_t most_days, cluster_count, period_count;
    size_t route_count, taken_count; /* the second cleared the threshold */
    tv_published_route *routes;      /* the busiest first */
    double typical_distance, absence_distance;
    bool coarse; /* people are so few that noise decides much of the detail */
} tv_publication;

/* Spends the session's whole budget. Too few people give TV_REFUSED. */
tv_status tv_publish(tv_scope *scope, tv_session *session, const tv_publish_settings *settings,
                     tv_publication *publication);
