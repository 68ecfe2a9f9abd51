/* Stays: where someone stopped. Places: the stays of one person that lie together. */
#pragma once

#include "base/calendar.h"
#include "table/table.h"

typedef struct {
    double radius;    /* metres */
    int64_t min_stay; /* from the first fix to the last; above 0 */
    int64_t max_gap;  /* a longer silence ends a stay */
} tv_stay_rules;

#define TV_USUAL_STAY_RULES ((tv_stay_rules){100, 10 * TV_MINUTE, 24 * TV_HOUR})

typedef struct {
    int64_t start, end;
    size_t first, last;   /* its first and last point in the track that was searched */
    tv_position position; /* the mean over time */
    uint32_t place;       /* from 0, in order of first visit */
} tv_stay;
typedef TV_VECTOR(tv_stay) tv_stays;

/* Appends the stays of a track that has rising times and no strays. They may touch, but never overlap. */
tv_status tv_find_stays(tv_scope *scope, tv_track track, tv_stay_rules rules, tv_stays *stays);

/* Sets `place` in one person's stays. Each joins the place whose first stay is nearest, if that is within
 * `radius`, so places never chain. */
tv_status tv_group_places(tv_context *ctx, tv_stay *stays, size_t count, double radius);

/* All steps for one person of a table: drops strays, appends the stays, and groups those into places. */
tv_status tv_person_stays(tv_scope *scope, const tv_table *table, size_t person, tv_stay_rules rules,
                          tv_stays *stays);

/* Everyone's stays, person by person. */
typedef struct {
    size_t count;
    tv_stay *items;
    size_t *person_start; /* first stay of each person, then `count` */
} tv_table_stays;

tv_status tv_find_table_stays(tv_scope *scope, const tv_table *table, tv_stay_rules rules,
                              tv_table_stays *stays);
