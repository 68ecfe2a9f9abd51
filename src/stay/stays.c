#include "stay/stays.h"

#include "base/parallel.h"
#include "geo/nearby.h"
#include "stay/strays.h"

/* Nearer to a pole than this, degrees cannot be averaged. */
enum { POLAR_LATITUDE = 89 * TV_E7 };
/* One fix that is out for no longer than this is a blip, and does not end a stay. */
static const int64_t LONGEST_BLIP = 3 * TV_MINUTE;

/* A fix stands for the time on either side of it, so that a burst of fixes on arrival does not outweigh a
 * night. */
static double weight_of(tv_track track, size_t i) {
    return (double)(track.time[TV_MIN(i + 1, track.count - 1)] - track.time[i ? i - 1 : 0]);
}

static tv_position polar_mean(tv_track track) {
    tv_xyz sum = {0};
    for (size_t i = 0; i < track.count; i++) {
        tv_xyz at = tv_xyz_of(track.position[i]);
        double weight = weight_of(track, i);
        sum = (tv_xyz){sum.x + weight * at.x, sum.y + weight * at.y, sum.z + weight * at.z};
    }
    return tv_position_of_xyz(sum);
}

static tv_position mean_over_time(tv_track track) {
    tv_position origin = track.position[0];
    if (origin.lat > POLAR_LATITUDE || origin.lat < -POLAR_LATITUDE) return polar_mean(track);
    double north = 0, east = 0, total = 2 * (double)(track.time[track.count - 1] - track.time[0]);
    for (size_t i = 1; i < track.count; i++) {
        double weight = weight_of(track, i);
        north += weight * ((double)track.position[i].lat - origin.lat);
        east += weight * tv_wrap_longitude((int64_t)track.position[i].lon - origin.lon);
    }
    return (tv_position){origin.lat + (int32_t)lrint(north / total),
                         tv_wrap_longitude(origin.lon + llrint(east / total))};
}

static tv_stay stay_of(tv_track track, size_t first, size_t last) {
    return (tv_stay){track.time[first], track.time[last], first, last,
                     mean_over_time(tv_track_slice(track, first, last + 1))};
}

/* Whether only jitter or a blip parts two stays. */
static bool continues(tv_track track, tv_stay_rules rules, const tv_stay *earlier, const tv_stay *later) {
    int64_t apart = later->start - earlier->end;
    if (apart > rules.max_gap || !tv_within(earlier->position, later->position, rules.radius)) return false;
    if (later->first == earlier->last + 2 && apart <= LONGEST_BLIP) return true;
    for (size_t i = earlier->last + 1; i < later->first; i++)
        if (!tv_within(earlier->position, track.position[i], 2 * rules.radius)) return false;
    return true;
}

/* Joins the stays that continue one another, and gives how many are left. Each is compared with the first of
 * its run, so that a slow drift does not become one stay. */
static size_t join_stays(tv_track track, tv_stay_rules rules, tv_stay *stays, size_t count) {
    size_t kept = 0;
    for (size_t begin = 0, end; begin < count; begin = end) {
        tv_stay run = stays[begin];
        for (end = begin + 1; end < count && continues(track, rules, &run, &stays[end]); end++)
            run.last = stays[end].last, run.end = stays[end].end;
        stays[kept++] = end - begin > 1 ? stay_of(track, run.first, run.last) : run;
    }
    return kept;
}

/* The fix `outside` has left the circle around a fix made on the way in. The stop itself may have begun a
 * little earlier, though not before `earliest`. */
static size_t next_anchor(tv_track track, tv_stay_rules rules, size_t earliest, size_t outside) {
    size_t anchor = outside;
    for (; anchor > earliest; anchor--) {
        int64_t silence = track.time[anchor] - track.time[anchor - 1];
        bool long_wait = anchor == outside && silence >= rules.min_stay;
        double reach = long_wait ? rules.radius : rules.radius / 2;
        if (silence > rules.max_gap || !tv_within(track.position[anchor - 1], track.position[outside], reach))
            break;
        if (long_wait) return anchor - 1;
    }
    return anchor;
}

tv_status tv_find_stays(tv_scope *scope, tv_track track, tv_stay_rules rules, tv_stays *stays) {
    size_t before = stays->count;
    for (size_t anchor = 0, seen = 0, i = 1; i <= track.count; i++) {
        if (i < track.count && track.time[i] - track.time[i - 1] <= rules.max_gap &&
            tv_within(track.position[anchor], track.position[i], rules.radius))
            continue;
        bool is_stay = track.time[i - 1] - track.time[anchor] >= rules.min_stay;
        if (is_stay) TV_PUSH(scope, *stays, stay_of(track, anchor, i - 1));
        if (i < track.count)
            anchor = next_anchor(track, rules, is_stay ? i - 1 : TV_MAX(seen, anchor + 1), i);
        seen = i;
    }
    if (stays->count > before)
        stays->count = before + join_stays(track, rules, stays->items + before, stays->count - before);
    return TV_OK;
}

tv_status tv_group_places(tv_context *ctx, tv_stay *stays, size_t count, double radius) {
    TV_SCOPE(scratch, ctx);
    tv_nearby places = tv_nearby_new(scratch, radius);
    for (size_t i = 0; i < count; i++) {
        tv_xyz at = tv_xyz_of(stays[i].position);
        stays[i].place = tv_nearby_find(&places, at);
        if (stays[i].place != TV_NONE) continue;
        stays[i].place = (uint32_t)places.points.count;
        TV_TRY(tv_nearby_add(&places, at));
    }
    return TV_OK;
}

tv_status tv_person_stays(tv_scope *scope, const tv_table *table, size_t person, tv_stay_rules rules,
                          tv_stays *stays) {
    TV_SCOPE(scratch, scope->ctx);
    tv_track track;
    size_t before = stays->count;
    TV_TRY(tv_table_timeline(scratch, table, person, &track));
    TV_TRY(tv_without_strays(scratch, track, &track));
    TV_TRY(tv_find_stays(scope, track, rules, stays));
    if (stays->count == before) return TV_OK;
    return tv_group_places(scope->ctx, stays->items + before, stays->count - before, rules.radius);
}

typedef struct {
    tv_scope *scratch;
    const tv_table *table;
    tv_stay_rules rules;
    size_t batch, *counts;
    tv_stays *of_batch;
} search;

static tv_status search_people(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const search *work = data;
    tv_stays found = {0};
    for (size_t person = begin; person < end; person++) {
        size_t before = found.count;
        TV_TRY(tv_person_stays(work->scratch, work->table, person, work->rules, &found));
        work->counts[person] = found.count - before;
    }
    work->of_batch[begin / work->batch] = found;
    return TV_OK;
}

tv_status tv_find_table_stays(tv_scope *scope, const tv_table *table, tv_stay_rules rules,
                              tv_table_stays *stays) {
    enum { BATCHES = 256 };
    TV_SCOPE(scratch, scope->ctx);
    *stays = (tv_table_stays){0};
    TV_ALLOC(scope, stays->person_start, table->person_count + 1);
    search work = {scratch, table, rules, table->person_count / BATCHES + 1, stays->person_start + 1};
    TV_ALLOC(scratch, work.of_batch, BATCHES);
    TV_TRY(tv_parallel(scope->ctx, table->person_count, work.batch, search_people, &work));
    for (size_t person = 0; person < table->person_count; person++)
        stays->person_start[person + 1] += stays->person_start[person];
    TV_ALLOC(scope, stays->items, stays->person_start[table->person_count]);
    for (const tv_stays *found = work.of_batch; found < work.of_batch + BATCHES; found++)
        for (size_t i = 0; i < found->count; i++) stays->items[stays->count++] = found->items[i];
    return TV_OK;
}
