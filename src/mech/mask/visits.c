#include "mech/mask/visits.h"

#include "base/parallel.h"
#include "stay/stays.h"

typedef struct {
    const tv_table *table;
    atomic_size_t close, apart; /* points that follow another within the gap, and all others */
} sampling;

/* Stops once either kind has its majority. */
static tv_status count_gaps(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    sampling *seen = data;
    const tv_table *table = seen->table;
    if (2 * seen->close > table->point_count || 2 * seen->apart >= table->point_count) return TV_OK;
    size_t close = 0;
    for (size_t person = begin; person < end; person++) {
        tv_track track = tv_table_person(table, person);
        for (size_t i = 1; i < track.count; i++)
            close += track.time[i] - track.time[i - 1] <= TV_TRACK_GAP_MINUTES * TV_MINUTE;
    }
    seen->close += close;
    seen->apart += table->person_start[end] - table->person_start[begin] - close;
    return TV_OK;
}

tv_status tv_looks_like_tracks(tv_context *ctx, const tv_table *table, bool *tracks) {
    sampling seen = {table};
    TV_TRY(tv_parallel(ctx, table->person_count, 0, count_gaps, &seen));
    *tracks = 2 * seen.close > table->point_count;
    return TV_OK;
}

static tv_status allocate(tv_scope *scope, size_t count, tv_visits *visits) {
    TV_ALLOC(scope, visits->person_start, visits->person_count + 1);
    TV_ALLOC(scope, visits->start, count);
    TV_ALLOC(scope, visits->position, count);
    return TV_OK;
}

typedef struct {
    const tv_stay *stays;
    tv_visits *visits;
} copying;

static tv_status copy_stays(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const copying *work = data;
    for (size_t i = begin; i < end; i++) {
        work->visits->start[i] = work->stays[i].start;
        work->visits->end[i] = work->stays[i].end;
        work->visits->position[i] = work->stays[i].position;
    }
    return TV_OK;
}

static tv_status visits_of_stays(tv_scope *scope, const tv_table *table, tv_visits *visits) {
    TV_SCOPE(scratch, scope->ctx);
    tv_table_stays stays;
    TV_TRY(tv_find_table_stays(scratch, table, TV_USUAL_STAY_RULES, &stays));
    TV_TRY(allocate(scope, stays.count, visits));
    TV_ALLOC(scope, visits->end, stays.count);
    memcpy(visits->person_start, stays.person_start, (table->person_count + 1) * sizeof(size_t));
    visits->count = stays.count;
    return tv_parallel(scope->ctx, stays.count, 0, copy_stays, &(copying){stays.items, visits});
}

static tv_status visits_of_trip_points(tv_scope *scope, const tv_table *table, tv_visits *visits) {
    TV_TRY(allocate(scope, table->point_count, visits));
    visits->end = visits->start;
    for (size_t person = 0; person < table->person_count; person++) {
        TV_SCOPE(scratch, scope->ctx);
        tv_track track;
        TV_TRY(tv_table_timeline(scratch, table, person, &track));
        memcpy(visits->start + visits->count, track.time, track.count * sizeof *track.time);
        memcpy(visits->position + visits->count, track.position, track.count * sizeof *track.position);
        visits->person_start[person + 1] = visits->count += track.count;
    }
    return TV_OK;
}

tv_status tv_find_visits(tv_scope *scope, const tv_table *table, bool tracks, tv_visits *visits) {
    *visits = (tv_visits){.person_count = table->person_count, .person_id = table->person_id};
    if (tracks) return visits_of_stays(scope, table, visits);
    if (table->trip_start) return visits_of_trip_points(scope, table, visits);
    visits->count = table->point_count;
    visits->person_start = table->person_start;
    visits->start = visits->end = table->time;
    visits->position = table->position;
    return TV_OK;
}
