/* The people of each place, and those whom several places have in common. */
#pragma once

#include "audit/unicity.h"
#include "audit/visits.h"

/* Fills `crowds` from `visitors`. */
tv_status tv_gather_crowds(tv_scope *scope, tv_visits *visits);

/* Moves `at` on to the person, and gives false where the crowd lacks them. People are sought in rising order.
 */
static inline bool tv_seek_person(const tv_crowd *crowd, size_t *at, uint32_t person) {
    enum { STRIDE = 16 };
    size_t next = *at;
    while (next + STRIDE < crowd->count && crowd->people[next + STRIDE] <= person) next += STRIDE;
    if (next + STRIDE < crowd->count)
        for (size_t step = STRIDE / 2; step; step /= 2)
            next += crowd->people[next + step] <= person ? step : 0;
    else
        while (next + 1 < crowd->count && crowd->people[next + 1] <= person) next++;
    return crowd->people[*at = next] == person;
}

/* Who was at all of some places, and passes a further test. */
typedef struct {
    uint32_t places[TV_MOST_KNOWN];
    size_t place_count;
    bool (*test)(void *data, uint32_t person);
    void *data;
    size_t effort; /* grows by about one for each person or word looked at */
} tv_visitor_query;

/* Counts no further than `enough`. */
size_t tv_count_visitors(const tv_visits *visits, tv_visitor_query *query, size_t enough);
