/* Who was at which place, where a place is a cell of a grid, or a cell in one hour. */
#pragma once

#include "audit/dataset.h"
#include "base/word_map.h"

typedef struct {
    uint32_t place, times;
    uint32_t first, last; /* fixes */
} tv_visit;

typedef struct {
    const tv_visit *visits; /* by rising place */
    size_t count;
} tv_visitor;

/* The people of one place. */
typedef struct {
    uint32_t *people; /* rising */
    uint32_t *times;  /* of each of them; NULL in an index of hours */
    uint64_t *bits;   /* the people as a set, where they are many */
    size_t count;
} tv_crowd;

typedef struct {
    const tv_dataset *dataset;
    size_t people, places;
    tv_visitor *visitors;
    tv_crowd *crowds;
    uint32_t *sequences; /* NULL in an index of hours */
} tv_visits;

/* Numbers cells of this size from south to north, and then from west to east. */
tv_status tv_index_visits(tv_scope *scope, const tv_dataset *dataset, double metres, tv_visits *visits);

/* The place of each fix of the person. */
static inline uint32_t *tv_sequence_of(const tv_visits *visits, size_t person) {
    return visits->sequences + visits->dataset->table.person_start[person];
}

/* A run of 64 hours of one cell. */
typedef struct {
    uint64_t watched;     /* a bit for each */
    uint32_t first_place; /* in the index */
} tv_hour_run;

/* Some hours of some cells. */
typedef struct {
    const tv_visits *cells;
    uint64_t *filter; /* for each cell, the bits of all its runs together */
    tv_word_map keys;
    TV_VECTOR(tv_hour_run) runs;
} tv_watched_hours;

tv_status tv_watched_hours_new(tv_scope *scope, const tv_visits *cells, tv_watched_hours *watched);
tv_status tv_watch_hour_of(tv_watched_hours *watched, size_t person, size_t fix);
/* An index whose places are the watched hours. */
tv_status tv_index_hours(tv_scope *scope, tv_watched_hours *watched, tv_visits *visits);

/* NULL where the visitor never was there. */
static inline const tv_visit *tv_visit_at(const tv_visitor *visitor, uint32_t place) {
    const tv_visit *visit = visitor->visits;
    if (!visitor->count) return NULL;
    for (size_t left = visitor->count; left > 1; left -= left / 2)
        visit += visit[left / 2].place <= place ? left / 2 : 0;
    return visit->place == place ? visit : NULL;
}

/* For a loop that is at `i` of the crowd, whose people's visits lie all over the memory. */
static inline void tv_prefetch_visitors(const tv_visits *visits, const tv_crowd *crowd, size_t i) {
    enum { AHEAD = 8, VISITS_IN_A_LINE = 4 };
    if (i + (size_t)2 * AHEAD < crowd->count)
        __builtin_prefetch(&visits->visitors[crowd->people[i + (size_t)2 * AHEAD]]);
    if (i + AHEAD >= crowd->count) return;
    const tv_visitor *soon = &visits->visitors[crowd->people[i + AHEAD]];
    for (size_t v = 0; v < soon->count; v += VISITS_IN_A_LINE) __builtin_prefetch(soon->visits + v);
    __builtin_prefetch(soon->visits + soon->count - 1);
}
