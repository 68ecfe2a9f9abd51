/* Step 1: from a unit's fixes to its positions at the timestamps. This runs on the private side of the door.
 */
#pragma once

#include "base/calendar.h"
#include "geo/region.h"
#include "tally/query.h"

enum { TV_MOST_TIMESTAMPS = 1440 };

typedef struct {
    bool typical;  /* all days are folded into one */
    int64_t first; /* an instant, or for a typical day a local time of day */
    int64_t step;
    size_t count;
} tv_timetable;

/* The first member of every plan of this mechanism. */
typedef struct {
    tv_timetable times;
    int64_t max_gap; /* the longest that is crossed in a straight line */
    size_t most_days;
    tv_region region;
    tv_plane plane;
    tv_zone zone;
    uint64_t one_in; /* of the units are tallied; 0 is all too */
} tv_day_rules;

typedef struct {
    uint32_t timestamp;
    float x, y;
} tv_sighting;

/* Someone who stays put between two fixes has the same position at many timestamps. */
static inline bool tv_same_spot(const tv_sighting *a, const tv_sighting *b) {
    return a->x == b->x && a->y == b->y;
}

/* The timestamps, in order, at which someone is present. A stretch of time is a single day. */
typedef struct {
    size_t count;
    tv_sighting at[TV_MOST_TIMESTAMPS];
} tv_day;

typedef tv_status (*tv_day_tally)(const void *plan, const tv_day *day, tv_bins *bins);

/* Tallies up to most_days days that are not empty, and averages the first `statistic_count` bins over them.
 */
tv_status tv_tally_days(const void *plan, const tv_unit *unit, tv_day_tally add, tv_bins *bins,
                        size_t statistic_count);
