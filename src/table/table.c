#include "table/table.h"

#include "base/sort.h"

static bool trips_meet(const tv_table *table, size_t person) {
    if (!table->trip_start) return false;
    for (size_t trip = table->person_trips[person] + 1; trip < table->person_trips[person + 1]; trip++)
        if (table->time[table->trip_start[trip]] <= table->time[table->trip_start[trip] - 1]) return true;
    return false;
}

tv_status tv_table_timeline(tv_scope *scope, const tv_table *table, size_t person, tv_track *timeline) {
    tv_track track = *timeline = tv_table_person(table, person);
    if (!trips_meet(table, person)) return TV_OK;
    TV_SCOPE(scratch, scope->ctx);
    tv_pair *order;
    int64_t *time;
    tv_position *position;
    TV_ALLOC(scratch, order, track.count);
    TV_ALLOC(scope, time, track.count);
    TV_ALLOC(scope, position, track.count);
    for (size_t i = 0; i < track.count; i++) order[i] = (tv_pair){tv_key_of_integer(track.time[i]), i};
    TV_TRY(tv_sort_pairs(scope->ctx, order, track.count));
    size_t kept = 0;
    for (size_t i = 0; i < track.count; i++) {
        if (i && order[i].key == order[i - 1].key) continue;
        time[kept] = track.time[order[i].value];
        position[kept++] = track.position[order[i].value];
    }
    *timeline = (tv_track){time, position, kept};
    return TV_OK;
}
