/* What the attacks know of a table, be it the input or a release. */
#pragma once

#include "base/calendar.h"
#include "geo/nearby.h"
#include "table/sheet.h"
#include "table/table.h"

/* Either is TV_NOWHERE where the data does not show it. */
typedef struct {
    tv_position home, work;
} tv_anchors;

enum { TV_SKETCH_POINTS = 8 };

/* A trip in brief. */
typedef struct {
    tv_position at[TV_SKETCH_POINTS]; /* at even steps of time, with both ends */
    int64_t end;                      /* in time */
    float metres;
    uint32_t person;
} tv_sketch;
typedef TV_VECTOR(tv_sketch) tv_sketches;

typedef struct {
    tv_table table;
    const tv_zone *zone;
    size_t people;
    tv_track *tracks;    /* of each person, with rising times */
    tv_anchors *anchors; /* of each person; NULL until tv_anchor_everyone() */
    tv_sketches trips;   /* person by person */
    /* The fixes are too sparse to show trips, so `trips` holds moves from one fix to the next. */
    bool moves_only;
} tv_dataset;

/* `zone` is NULL where local time is to follow the sun. */
tv_status tv_dataset_of(tv_scope *scope, const tv_table *table, const tv_zone *zone, tv_dataset *dataset);

tv_status tv_anchor_everyone(tv_scope *scope, tv_dataset *dataset);

/* Home is where someone spends most of the night, and work the other place where they spend most of the
 * working day. */
tv_status tv_find_anchors(tv_context *ctx, const tv_track *tracks, size_t count, const tv_zone *zone,
                          tv_anchors *anchors);
static inline int64_t tv_local_time(const tv_zone *zone, int64_t time, tv_position position) {
    return zone ? tv_to_local(zone, time) : time + position.lon * (TV_DAY / 2) / TV_HALF_TURN;
}

tv_sketch tv_sketch_of(tv_track trip, size_t person);
/* Fills `trips` and `moves_only`. */
tv_status tv_sketch_trips(tv_scope *scope, tv_dataset *dataset);

/* The number of the track's fixes that come before `time`. */
static inline size_t tv_fixes_before(tv_track track, int64_t time) {
    if (!track.count) return 0;
    size_t at = 0;
    for (size_t left = track.count; left > 1; left -= left / 2)
        at += track.time[at + left / 2] < time ? left / 2 : 0;
    return at + (track.time[at] < time);
}

/* Where the person was at `time`, given that fix `next` is the first that is not before it. A short gap is
 * crossed in a straight line, and a long one only if it ends where it began. */
static inline bool tv_position_at(tv_track track, size_t next, int64_t time, tv_position *position) {
    if (next == track.count) return false;
    *position = track.position[next];
    if (track.time[next] == time) return true;
    if (!next) return false;
    int64_t gap = track.time[next] - track.time[next - 1];
    if (gap > 15 * TV_MINUTE) return gap <= TV_DAY && tv_within(track.position[next - 1], *position, 200);
    *position =
        tv_between(track.position[next - 1], *position, (double)(time - track.time[next - 1]) / (double)gap);
    return true;
}
