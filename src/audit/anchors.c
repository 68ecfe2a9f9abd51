/* Home and work: from stays where there are any, and else from single fixes. */
#include "audit/dataset.h"
#include "audit/grid.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "stay/stays.h"
#include "stay/strays.h"

/* A part of each local day. */
typedef struct {
    int64_t start, length;
    double weekend_weight;
} hours;

static const hours NIGHT = {22 * TV_HOUR, 8 * TV_HOUR, 1}, WORKING_DAY = {9 * TV_HOUR, 8 * TV_HOUR, 0.2};
static const double WORK_FROM_HOME = 200; /* metres; nearer than this is the same place */
static const double FIX_CELL = 100;

/* Positions that lie together, and their weighted mean. */
typedef struct {
    tv_position first;
    double weight, north, east;
} cluster;

typedef struct {
    tv_scope *scratch;
    const tv_zone *zone;
    tv_grid grid;
    tv_track track;
    /* These keep their room from one person to the next. */
    tv_stays stays;
    TV_VECTOR(tv_pair) fixes;
    TV_VECTOR(cluster) places;
} life;

/* How much of these hours has passed since 1970. */
static int64_t hours_until(hours part, int64_t local) {
    return tv_day_of(local - part.start) * part.length +
           TV_MIN(tv_time_of_day(local - part.start), part.length);
}

static double weight_at(hours part, int64_t local) {
    return tv_weekday_of(local) >= 5 ? part.weekend_weight : 1;
}

static bool is_apart(tv_position position, tv_position taken) {
    return tv_is_nowhere(taken) || !tv_within(position, taken, WORK_FROM_HOME);
}

static void join(cluster *group, tv_position position, double weight) {
    if (group->weight == 0) group->first = position;
    group->weight += weight;
    group->north += weight * ((double)position.lat - group->first.lat);
    group->east += weight * tv_wrap_longitude((int64_t)position.lon - group->first.lon);
}

static tv_position middle_of(const cluster *group) {
    if (group->weight == 0) return TV_NOWHERE;
    return (tv_position){group->first.lat + (int32_t)lrint(group->north / group->weight),
                         tv_wrap_longitude(group->first.lon + llrint(group->east / group->weight))};
}

static tv_status longest_stay(life *self, hours part, tv_position taken, tv_position *found) {
    TV_RESERVE(self->scratch, self->places, self->stays.count);
    cluster *places = memset(self->places.items, 0, self->stays.count * sizeof *places), best = {0};
    for (size_t i = 0; i < self->stays.count; i++) {
        const tv_stay *stay = &self->stays.items[i];
        int64_t start = tv_local_time(self->zone, stay->start, stay->position),
                length = stay->end - stay->start;
        int64_t within = hours_until(part, start + length) - hours_until(part, start);
        if (!within || !is_apart(stay->position, taken)) continue;
        join(&places[stay->place], stay->position, (double)within * weight_at(part, start + length / 2));
        if (places[stay->place].weight > best.weight) best = places[stay->place];
    }
    *found = middle_of(&best);
    return TV_OK;
}

static tv_status busiest_cell(life *self, hours part, tv_position taken, tv_position *found) {
    tv_track track = self->track;
    self->fixes.count = 0;
    for (size_t i = 0; i < track.count; i++) {
        int64_t local = tv_local_time(self->zone, track.time[i], track.position[i]);
        if (tv_time_of_day(local - part.start) < part.length && is_apart(track.position[i], taken))
            TV_PUSH(self->scratch, self->fixes, (tv_pair){tv_grid_cell(&self->grid, track.position[i]), i});
    }
    TV_TRY(tv_sort_pairs(self->scratch->ctx, self->fixes.items, self->fixes.count));
    cluster best = {0}, cell = {0};
    for (size_t i = 0; i < self->fixes.count; i++) {
        if (i && self->fixes.items[i].key != self->fixes.items[i - 1].key) cell = (cluster){0};
        join(&cell, track.position[self->fixes.items[i].value], 1);
        if (cell.weight > best.weight) best = cell;
    }
    *found = middle_of(&best);
    return TV_OK;
}

/* Whether the stays take up enough of the time to say where someone usually is. */
static bool stays_tell(const life *self) {
    int64_t still = 0;
    for (size_t i = 0; i < self->stays.count; i++)
        still += self->stays.items[i].end - self->stays.items[i].start;
    return 20 * still > self->track.time[self->track.count - 1] - self->track.time[0];
}

static tv_status find_anchors(life *self, tv_track track, tv_anchors *anchors) {
    TV_SCOPE(scratch, self->scratch->ctx);
    self->stays.count = 0;
    TV_TRY(tv_without_strays(scratch, track, &self->track));
    TV_TRY(tv_find_stays(self->scratch, self->track, TV_USUAL_STAY_RULES, &self->stays));
    if (stays_tell(self)) {
        TV_TRY(
            tv_group_places(scratch->ctx, self->stays.items, self->stays.count, TV_USUAL_STAY_RULES.radius));
        TV_TRY(longest_stay(self, NIGHT, TV_NOWHERE, &anchors->home));
        if (tv_is_nowhere(anchors->home)) TV_TRY(busiest_cell(self, NIGHT, TV_NOWHERE, &anchors->home));
        return longest_stay(self, WORKING_DAY, anchors->home, &anchors->work);
    }
    TV_TRY(busiest_cell(self, NIGHT, TV_NOWHERE, &anchors->home));
    return busiest_cell(self, WORKING_DAY, anchors->home, &anchors->work);
}

typedef struct {
    tv_context *ctx;
    const tv_track *tracks;
    const tv_zone *zone;
    tv_anchors *anchors;
} anchoring;

static tv_status anchor_people(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const anchoring *work = data;
    TV_SCOPE(scratch, work->ctx);
    life self = {scratch, work->zone, tv_grid_new(FIX_CELL)};
    for (size_t i = begin; i < end; i++) TV_TRY(find_anchors(&self, work->tracks[i], &work->anchors[i]));
    return TV_OK;
}

tv_status tv_find_anchors(tv_context *ctx, const tv_track *tracks, size_t count, const tv_zone *zone,
                          tv_anchors *anchors) {
    return tv_parallel(ctx, count, 0, anchor_people, &(anchoring){ctx, tracks, zone, anchors});
}
