#include "mech/decoy/build.h"

#include "base/parallel.h"
#include "mech/decoy/sets.h"

typedef struct {
    tv_scope *scope;
    const tv_decoy_history *history;
    tv_decoy_source source;
    size_t wanted; /* crowds */
} building;

/* Two tasks that need nothing from each other. */
static tv_status study_history(void *data, size_t task, size_t end, int worker) {
    (void)end, (void)worker;
    building *work = data;
    const tv_decoy_history *history = work->history;
    if (task == 0) return tv_crowds_split(work->scope, &work->source.crowds, work->wanted, TV_CROWD_PEOPLE);
    TV_TRY(tv_ground_survey(work->scope, history->trips, &work->source.ground));
    return history->places ? tv_ground_add_places(&work->source.ground, history->places, history->wordnet)
                           : TV_OK;
}

static tv_status freeze_set(tv_frozen *frozen, uint32_t number, size_t sets, const tv_route *routes,
                            const uint32_t *members, size_t k) {
    TV_SCOPE(scratch, frozen->scope->ctx);
    tv_popularity popularity[TV_MOST_MEMBERS];
    size_t size = sizeof(tv_frozen_set);
    for (size_t m = 0; m < k; m++) {
        const tv_route *route = &routes[members[m]];
        popularity[m] = (tv_popularity){(double)route->trips, tv_route_samples(route)};
        size += route->track.count * sizeof(tv_frozen_point);
    }
    tv_frozen_set *set = tv_alloc(scratch, 1, size);
    if (!set) return TV_FAILED;
    set->chance = tv_chance_of_guess(popularity, k, sets, number);
    for (uint32_t m = 0; m < k; m++) {
        tv_track track = routes[members[m]].track;
        for (size_t i = 0; i < track.count; i++)
            set->points[set->point_count++] =
                (tv_frozen_point){track.position[i], m, (uint32_t)(track.time[i] / TV_SECOND)};
    }
    return tv_frozen_put(frozen, TV_SET_RECORD, number, set, size);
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
    for (uint32_t i = 0; i < summary.set_count; i++)
        TV_TRY(freeze_set(frozen, i, summary.set_count, routes, members->items + i * k, k));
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
    size_t crowds = history->trips->trip_count / (size_t)rules->crowd;
    if (crowds < (size_t)rules->k) return too_thin(ctx, rules, history->trips);
    building work = {scratch, history, {rules, history->trips, history->zone, frozen->store.key}, crowds};
    TV_TRY(tv_crowds_gather(scratch, history->trips, &work.source.crowds));
    TV_TRY(tv_parallel(ctx, 2, 1, study_history, &work));
    tv_route *routes;
    tv_members members = {0};
    TV_ALLOC(scratch, routes, work.source.crowds.crowds.count);
    TV_TRY(tv_draw_routes(scratch, &work.source, routes));
    TV_TRY(tv_group_routes(scratch, &work.source, routes, &members));
    return members.count ? freeze(frozen, &work.source, routes, &members)
                         : too_thin(ctx, rules, history->trips);
}
