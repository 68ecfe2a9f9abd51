/* When each person of a replay is seen, and when they ask. Time runs in periods, each from one renewal of the
 * groups to the next. */
#pragma once

#include "base/sort.h"
#include "mech/partners/periods.h"
#include "mech/partners/replay.h"

typedef struct {
    tv_track ahead; /* the fixes that the gateway has yet to hear of */
    tv_entropy entropy;
    tv_person person;
} tv_player;

typedef struct {
    int64_t time;
    tv_position position;
    uint32_t person;
} tv_asking;

/* An arrival is one person's fixes of one period. */
typedef struct {
    size_t player_count, arrival_count, asking_count;
    tv_player *players;
    tv_pair *arrivals;  /* the key of a period and a person, in order of period */
    size_t *turns;      /* person by person, where each of their arrivals stands in that order */
    size_t *first_turn; /* for each person, into `turns`; and then the end */
    tv_asking *askings;
    tv_pair *asking_order; /* by time, and shuffled where that is equal */
} tv_timetable;

tv_status tv_timetable_of(tv_scope *scope, const tv_table *table, const tv_replay_rules *rules,
                          tv_timetable *timetable);

static inline int64_t tv_period_of(const tv_replay_rules *rules, int64_t time) {
    return tv_floor_divide(time, rules->update_every);
}
