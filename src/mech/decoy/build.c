#include "mech/decoy/build.h"

#include "base/parallel.h"
#include "mech/decoy/people.h"
#include "mech/decoy/sets.h"

/* Where much of a history is the habits of its people, wide crowds take in more of them, so that their sets
 * suit anyone. They are given up if those sets cover too little. */
static const double MOST_HABITUAL = 0.25, LEAST_COVER_OF_WIDE_CROWDS = 0.6;

typedef struct {
    tv_scope *scope;
    const tv_decoy_history *history;
    tv_decoy_source source;
    bool wide;
} building;

static tv_status find_crowds(building *work) {
    tv_crowds *crowds = &work->source.crowds;
    size_t size = (size_t)work->source.rules->crowd;
    TV_TRY(tv_crowds_split(work->scope, crowds, size, false));
    work->wide = (double)crowds->habitual_trips > MOST_HABITUAL * (double)crowds->trip_count;
    return work->wide ? tv_crowds_split(work->scope, crowds, size, true) : TV_OK;
}

/* Two tasks that need nothing from each other. */
static tv_status study_history(void *data, size_t task, size_t end, int worker) {
    (void)end, (void)worker;
    building *work = data;
    const tv_decoy_history *history = work->history;
    if (task == 0) return find_crowds(work);
    TV_TRY(tv_ground_survey(work->scope, history->trips, &work->source.ground));
    return history->places ? tv_ground_add_places(&work->source.ground, history->places, history->wordnet)
                           : TV_OK;
}

static tv_status draw_sets(tv_scope *scope, const tv_decoy_source *source, tv_route **routes,
                           tv_members *members) {
    *members = (tv_members){0};
    TV_ALLOC(scope, *routes, source->crowds.crowds.count);
    TV_TRY(tv_draw_routes(scope, source, *routes));
    return tv_group_routes(scope, source, *routes, members);
}

static double share_covered(const tv_table *history, const tv_route *routes, const tv_members *members) {
    size_t trips = 0;
    for (size_t i = 0; i < members->count; i++) trips += routes[members->items[i]].trips;
    return (double)trips / (double)history->trip_count;
}

typedef struct {
    const tv_route *routes;
    const uint32_t *members;
    size_t k, count;
    tv_chance *chances;
} set_list;

static tv_status weigh_sets(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const set_list *sets = data;
    for (size_t number = begin; number < end; number++) {
        tv_popularity popularity[TV_MOST_MEMBERS];
        for (size_t m = 0; m < sets->k; m++) {
            const tv_route *route = &sets->routes[sets->members[number * sets->k + m]];
            popularity[m] = (tv_popularity){(double)route->trips, tv_route_samples(route)};
        }
        sets->chances[number] = tv_chance_of_guess(popularity, sets->k, sets->count, number);
    }
    return TV_OK;
}

static tv_status freeze_set(tv_frozen *frozen, const set_list *sets, uint32_t number) {
    TV_SCOPE(scratch, frozen->scope->ctx);
    const uint32_t *members = sets->members + number * sets->k;
    size_t size = sizeof(tv_frozen_set);
    for (size_t m = 0; m < sets->k; m++)
        size += sets->routes[members[m]].track.count * sizeof(tv_frozen_point);
    tv_frozen_set *set = tv_alloc(scratch, 1, size);
    if (!set) return TV_FAILED;
    set->chance = sets->chances[number];
    for (uint32_t m = 0; m < sets->k; m++) {
        tv_track track = sets->routes[members[m]].track;
        for (size_t i = 0; i < track.count; i++)
            set->points[set->point_count++] =
                (tv_frozen_point){track.position[i], m, (uint32_t)(track.time[i] / TV_SECOND)};
    }
    return tv_frozen_put(frozen, TV_SET_RECORD, number, set, size);
}

static tv_status freeze_sets(tv_frozen *frozen, const tv_decoy_source *source, set_list sets) {
    TV_SCOPE(scratch, frozen->scope->ctx);
    TV_ALLOC(scratch, sets.chances, sets.count);
    TV_TRY(tv_parallel(scratch->ctx, sets.count, 0, weigh_sets, &sets));
    bool any_narrow = false;
    for (uint32_t i = 0; i < sets.count; i++) {
        TV_TRY(freeze_set(frozen, &sets, i));
        any_narrow |= tv_is_narrow(source->rules, sets.chances[i]);
    }
    return any_narrow ? tv_freeze_people(frozen, source->history) : TV_OK;
}

static tv_status freeze(tv_frozen *frozen, const tv_decoy_source *source, const tv_route *routes,
                        const tv_members *members) {
    TV_SCOPE(scratch, frozen->scope->ctx);
    size_t k = (size_t)source->rules->k;
    tv_frozen_summary summary = {*source->rules, (uint32_t)source->crowds.splits.count,
                                 (uint32_t)source->crowds.crowds.count, (uint32_t)(members->count / k),
                                 source->ground.kinds.count > 0};
    tv_frozen_crowd *crowds;
    TV_ALLOC(scratch, crowds, summary.crowd_count);
    for (size_t i = 0; i < summary.crowd_count; i++)
        crowds[i] = (tv_frozen_crowd){routes[i].shape, routes[i].reach, TV_NONE};
    for (size_t i = 0; i < members->count; i++)
        crowds[members->items[i]].set = (uint32_t)(i / k),
        crowds[members->items[i]].member = (uint32_t)(i % k);
    for (uint32_t i = 0; i < summary.split_count; i++)
        TV_TRY(tv_frozen_put(frozen, TV_SPLIT_RECORD, i, &source->crowds.splits.items[i], sizeof(tv_split)));
    for (uint32_t i = 0; i < summary.crowd_count; i++)
        TV_TRY(tv_frozen_put(frozen, TV_CROWD_RECORD, i, &crowds[i], sizeof *crowds));
    TV_TRY(freeze_sets(frozen, source, (set_list){routes, members->items, k, summary.set_count}));
    summary.fingerprint = frozen->fingerprint;
    return tv_frozen_put(frozen, TV_SUMMARY_RECORD, 0, &summary, sizeof summary);
}

static tv_status too_thin(tv_context *ctx, const tv_decoy_rules *rules, const tv_table *trips) {
    return tv_fail(
        ctx, TV_REFUSED,
        "the history, with %zu trips by %zu people, is too thin for even one set. A set takes %d crowds "
        "that go different ways, each with %d like trips by at least %d people.\n"
        "Give a longer history, or a smaller -k.",
        trips->trip_count, trips->person_count, (int)rules->k, (int)rules->crowd, TV_CROWD_PEOPLE);
}

tv_status tv_freeze_sets(tv_frozen *frozen, const tv_decoy_rules *rules, const tv_decoy_history *history) {
    tv_context *ctx = frozen->scope->ctx;
    TV_SCOPE(scratch, ctx);
    if (history->trips->trip_count < (size_t)(rules->k * rules->crowd))
        return too_thin(ctx, rules, history->trips);
    building work = {scratch, history, {rules, history->trips, history->zone, frozen->store.key}};
    TV_TRY(tv_crowds_gather(scratch, history->trips, &work.source.crowds));
    TV_TRY(tv_parallel(ctx, 2, 1, study_history, &work));
    tv_route *routes;
    tv_members members;
    TV_TRY(draw_sets(scratch, &work.source, &routes, &members));
    if (work.wide && share_covered(history->trips, routes, &members) < LEAST_COVER_OF_WIDE_CROWDS) {
        TV_TRY(tv_crowds_split(scratch, &work.source.crowds, (size_t)rules->crowd, false));
        TV_TRY(draw_sets(scratch, &work.source, &routes, &members));
    }
    return members.count ? freeze(frozen, &work.source, routes, &members)
                         : too_thin(ctx, rules, history->trips);
}
