/* The one in-memory form of trajectories: columns, with each person's points together. */
#pragma once

#include "base/text.h"
#include "geo/sphere.h"

/* A view of consecutive points. */
typedef struct {
    const int64_t *time;
    const tv_position *position;
    size_t count;
} tv_track;

/* A person's points are in order of time. Where there are trips, a person's trips are in order of their start
 * and each trip's points in order of time; trips may touch or overlap. No person or trip is empty, and none
 * depends on the order of the input's rows. */
typedef struct {
    size_t point_count;
    int64_t *time;
    tv_position *position;

    size_t person_count;
    size_t *person_start; /* first point of each person, then point_count */
    tv_span *person_id;
    /* The input does not say who is who: each trip stands as a person, or all points as one. */
    bool people_unknown;

    size_t trip_count;    /* the three arrays are NULL where the input has no trips */
    size_t *trip_start;   /* first point of each trip, then point_count */
    size_t *person_trips; /* first trip of each person, then trip_count */
    tv_span *trip_id;
} tv_table;

static inline tv_track tv_track_slice(tv_track track, size_t begin, size_t end) {
    return (tv_track){track.time + begin, track.position + begin, end - begin};
}
static inline tv_track tv_table_points(const tv_table *table, size_t begin, size_t end) {
    return (tv_track){table->time + begin, table->position + begin, end - begin};
}
static inline tv_track tv_table_person(const tv_table *table, size_t person) {
    return tv_table_points(table, table->person_start[person], table->person_start[person + 1]);
}
static inline tv_track tv_table_trip(const tv_table *table, size_t trip) {
    return tv_table_points(table, table->trip_start[trip], table->trip_start[trip + 1]);
}

/* A person's points with strictly rising times: the table's own, or a copy where trips touch or overlap. */
tv_status tv_table_timeline(tv_scope *scope, const tv_table *table, size_t person, tv_track *timeline);
