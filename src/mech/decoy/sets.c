#include "mech/decoy/sets.h"

#include "base/sort.h"
#include "noise/entropy.h"

/* A seed looks among this many of the following routes, and weighs up this many for each member. */
enum { WINDOW = 1024, WEIGHED_PER_MEMBER = 8, ROUNDS = 3 };
/* The members of a set lie apart, so the filters compare them at this multiple of the separation. */
static const double SET_SCALE = 3;
/* A step of loosening, and unlike counts of people, weigh as much as ends that are this share further off. */
static const double STEP_WEIGHT = 0.05, PEOPLE_WEIGHT = 0.5;

typedef struct {
    tv_trace trace;
    tv_samples samples;
} outline;

typedef struct {
    const tv_decoy_source *source;
    tv_route *routes;
    size_t k;
    tv_thresholds thresholds;
    tv_plane plane; /* around the seed */
    uint32_t chosen[TV_MOST_MEMBERS];
    outline *outlines; /* of those chosen */
    size_t count, fewest, most;
    bool may_narrow;
    size_t ceiling; /* to which routes are narrowed for this seed */
    tv_pair *nearest;
} grouping;

/* How many trips a member may have beside one that has `fewest`. */
static size_t most_beside(const grouping *work, size_t fewest) {
    return fewest + fewest * TV_MIN(work->k + 1, 5) / 20;
}

static bool balances(const grouping *work, const tv_route *route) {
    size_t trips = TV_MIN(route->trips, work->ceiling);
    if (trips < route->trips) {
        tv_route narrowed = *route;
        if (route->trips > 2 * trips || !tv_narrow_route(&narrowed, trips)) return false;
    }
    return TV_MAX(work->most, trips) <= most_beside(work, TV_MIN(work->fewest, trips));
}

static double ends_apart(const tv_route *a, const tv_route *b) {
    double squared = 0;
    for (size_t i = 0; i < 3; i++) {
        double start = a->shape.values[i] - b->shape.values[i];
        double end = a->shape.values[TV_SHAPE_SIZE - 1 - i] - b->shape.values[TV_SHAPE_SIZE - 1 - i];
        squared += start * start + end * end;
    }
    return sqrt(squared);
}

static void trace_route(const grouping *work, uint32_t route, tv_trace *trace) {
    tv_trace_of(work->routes[route].track, &work->plane, 20, trace);
}

static tv_passage passage_of(const grouping *work, uint32_t route) {
    tv_trace trace;
    trace_route(work, route, &trace);
    tv_passage passage = {.length = tv_trace_length(&trace), .hours = work->routes[route].hours};
    tv_line_resample(tv_trace_line(&trace), TV_PASSAGE_POINTS, passage.points);
    return passage;
}

static void try_member(grouping *work, uint32_t route) {
    if (!balances(work, &work->routes[route])) return;
    outline *next = &work->outlines[work->count];
    trace_route(work, route, &next->trace);
    next->samples = tv_samples_of(tv_trace_line(&next->trace));
    float gaps[TV_SAMPLES];
    for (const outline *member = work->outlines; member < next; member++)
        if (tv_sample_gaps(&next->samples, tv_trace_line(&member->trace), gaps) +
                tv_sample_gaps(&member->samples, tv_trace_line(&next->trace), gaps) <
            2 * work->source->rules->separation)
            return;
    work->chosen[work->count++] = route;
    work->fewest = TV_MIN(work->fewest, work->routes[route].trips);
    work->most = TV_MAX(work->most, TV_MIN(work->routes[route].trips, work->ceiling));
}

/* Keys become whole metres, which sort quickly. */
static tv_status rank_by_likeness(const grouping *work, tv_context *ctx, tv_pair *batch, size_t count) {
    const tv_route *seed = &work->routes[work->chosen[0]];
    tv_filters filters = tv_filters_for(&work->thresholds, &work->source->ground, &work->plane,
                                        passage_of(work, work->chosen[0]));
    for (size_t i = 0; i < count; i++) {
        tv_passage other = passage_of(work, (uint32_t)batch[i].value);
        int steps = tv_loosening_needed(&filters, &other);
        double unlike = fabs(log(tv_route_samples(&work->routes[batch[i].value]) / tv_route_samples(seed)));
        batch[i].key = (uint64_t)((double)batch[i].key * (1 + STEP_WEIGHT * steps + PEOPLE_WEIGHT * unlike));
    }
    return tv_sort_pairs(ctx, batch, count);
}

/* Leaves work->count at k if the first of the routes finds company among the others. */
static tv_status gather(grouping *work, tv_context *ctx, const uint32_t *routes, size_t count,
                        const bool *taken) {
    const tv_route *seed = &work->routes[routes[0]];
    work->plane = tv_plane_at(seed->track.position[0]);
    work->count = 0, work->fewest = work->most = seed->trips;
    work->ceiling = work->may_narrow ? most_beside(work, seed->trips) : SIZE_MAX;
    try_member(work, routes[0]);
    size_t found = 0, batch = WEIGHED_PER_MEMBER * work->k;
    for (size_t i = 1; i < count && i < 4 * WINDOW && found < WINDOW; i++)
        if (!taken[routes[i]] && balances(work, &work->routes[routes[i]]))
            work->nearest[found++] =
                (tv_pair){(uint64_t)ends_apart(seed, &work->routes[routes[i]]), routes[i]};
    if (found + 1 < work->k) return TV_OK;
    TV_TRY(tv_sort_pairs(ctx, work->nearest, found));
    for (size_t i = 0; i < found && work->count < work->k; i++) {
        if (i % batch == 0) TV_TRY(rank_by_likeness(work, ctx, work->nearest + i, TV_MIN(batch, found - i)));
        try_member(work, (uint32_t)work->nearest[i].value);
    }
    return tv_check_cancelled(ctx);
}

static tv_status add_set(tv_scope *scope, grouping *work, bool *taken, tv_members *members) {
    uint64_t label[] = {'s', work->chosen[0]};
    tv_entropy entropy;
    tv_entropy_keyed(&entropy, work->source->key, label, sizeof label);
    for (size_t left = work->k; left; left--) {
        uint32_t *pick = &work->chosen[tv_entropy_below(&entropy, left)];
        TV_PUSH(scope, *members, *pick);
        taken[*pick] = true;
        tv_narrow_route(&work->routes[*pick], work->ceiling);
        *pick = work->chosen[left - 1];
    }
    return TV_OK;
}

/* Tries each waiting route as a seed, and leaves those that are still without a set. */
static tv_status make_round(tv_scope *scope, grouping *work, uint32_t *waiting, size_t *count, bool *taken,
                            tv_members *members) {
    size_t left = 0;
    for (size_t i = 0; i < *count; i++) {
        if (taken[waiting[i]]) continue;
        TV_TRY(gather(work, scope->ctx, waiting + i, *count - i, taken));
        if (work->count == work->k)
            TV_TRY(add_set(scope, work, taken, members));
        else
            waiting[left++] = waiting[i];
    }
    *count = left;
    return TV_OK;
}

static tv_status sort_by_popularity(tv_context *ctx, const tv_route *routes, uint32_t *waiting,
                                    size_t count) {
    TV_SCOPE(scratch, ctx);
    tv_pair *order;
    TV_ALLOC(scratch, order, count);
    for (size_t i = 0; i < count; i++) order[i] = (tv_pair){routes[waiting[i]].trips, waiting[i]};
    TV_TRY(tv_sort_pairs(ctx, order, count));
    for (size_t i = 0; i < count; i++) waiting[i] = (uint32_t)order[i].value;
    return TV_OK;
}

tv_status tv_group_routes(tv_scope *scope, const tv_decoy_source *source, tv_route *routes,
                          tv_members *members) {
    TV_SCOPE(scratch, scope->ctx);
    grouping work = {source, routes, (size_t)source->rules->k, source->rules->thresholds};
    work.thresholds.match += SET_SCALE * source->rules->separation;
    work.thresholds.max_width += SET_SCALE * source->rules->separation;
    size_t count = source->crowds.crowds.count;
    uint32_t *waiting;
    bool *taken;
    TV_ALLOC(scratch, waiting, count);
    TV_ALLOC(scratch, taken, count);
    TV_ALLOC(scratch, work.outlines, work.k);
    TV_ALLOC(scratch, work.nearest, WINDOW);
    for (size_t i = 0; i < count; i++) waiting[i] = (uint32_t)i, taken[i] = !routes[i].track.count;
    /* Each round has fewer routes left, so its window reaches further. */
    for (int round = 0; round < ROUNDS; round++)
        TV_TRY(make_round(scope, &work, waiting, &count, taken, members));
    /* What is left joins up from the least popular on, at the price of the farthest trips of the others. */
    TV_TRY(sort_by_popularity(scope->ctx, routes, waiting, count));
    work.may_narrow = true;
    return make_round(scope, &work, waiting, &count, taken, members);
}
