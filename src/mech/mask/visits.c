#include "mech/mask/visits.h"

#include "stay/stays.h"

bool tv_looks_like_tracks(const tv_table *table) {
    size_t close = 0;
    for (size_t person = 0; person < table->person_count; person++) {
        tv_track track = tv_table_person(table, person);
        for (size_t i = 1; i < track.count; i++)
            close += track.time[i] - track.time[i - 1] <= TV_TRACK_GAP_MINUTES * TV_MINUTE;
    }
    return 2 * close > table->point_count;
}

static tv_status allocate(tv_scope *scope, size_t count, tv_visits *visits) {
    TV_ALLOC(scope, visits->person_start, visits->person_count + 1);
    TV_ALLOC(scope, visits->start, count);
    TV_ALLOC(scope, visits->position, count);
    return TV_OK;
}

static tv_status visits_of_stays(tv_scope *scope, const tv_table *table, tv_visits *visits) {
    TV_SCOPE(scratch, scope->ctx);
    tv_table_stays stays;
    TV_TRY(tv_find_table_stays(scratch, table, TV_USUAL_STAY_RULES, &stays));
    TV_TRY(allocate(scope, stays.count, visits));
    TV_ALLOC(scope, visits->end, stays.count);
    memcpy(visits->person_start, stays.person_start, (table->person_count + 1) * sizeof(size_t));
    for (size_t i = 0; i < stays.count; i++) {
        visits->start[i] = stays.items[i].start;
        visits->end[i] = stays.items[i].end;
        visits->position[i] = stays.items[i].position;
    }
    visits->count = stays.count;
    return TV_OK;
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
