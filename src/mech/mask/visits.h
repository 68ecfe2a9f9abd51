/* From points to visits: stays for tracks, and the rows themselves for check-ins. */
#pragma once

#include "table/table.h"

typedef struct {
    size_t count, person_count;
    size_t *person_start; /* first visit of each person of the table, then `count` */
    int64_t *start, *end;
    tv_position *position;
    const tv_span *person_id;
} tv_visits;

enum { TV_TRACK_GAP_MINUTES = 20 };

/* Whether most points follow the same person's last one within the gap above. */
tv_status tv_looks_like_tracks(tv_context *ctx, const tv_table *table, bool *tracks);

/* Each person's visits are in order of time. They may point into the table. */
tv_status tv_find_visits(tv_scope *scope, const tv_table *table, bool tracks, tv_visits *visits);
