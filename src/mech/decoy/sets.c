#include "mech/decoy/sets.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "noise/entropy.h"

/* A seed takes a window of fitting routes from those that follow it, and weighs up a few for each member. */
enum { WINDOW = 1024, FARTHEST = 4 * WINDOW, WEIGHED_PER_MEMBER = 8, ROUNDS = 3 };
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

/* Rules out most routes that run too close to a member, before any is traced. */
static bool may_join(const grouping *work, const tv_route *route) {
    for (size_t m = 0; m < work->count; m++)
        if (tv_shape_distance(&route->shape, &work->routes[work->chosen[m]].shape) <
            work->source->rules->separation)
            return false;
    return balances(work, route);
}

static void try_member(grouping *work, uint32_t route) {
    if (!may_join(work, &work->routes[route])) return;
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

/* Goes through the nearest routes in batches. Where hundreds share one road, a batch adds no member, and the
 * next takes only every so many. */
static tv_status choose_members(grouping *work, tv_context *ctx, size_t found) {
    size_t most = WEIGHED_PER_MEMBER * work->k;
    for (size_t next = 0, stride = 1; next < found && work->count < work->k;) {
        tv_pair *batch = work->nearest + next;
        size_t size = 0, before = work->count;
        for (; next < found && size < most; next += stride)
            if (may_join(work, &work->routes[work->nearest[next].value])) batch[size++] = work->nearest[next];
        TV_TRY(rank_by_likeness(work, ctx, batch, size));
        for (size_t i = 0; i < size && work->count < work->k; i++) try_member(work, (uint32_t)batch[i].value);
        if (work->count == before && next + 8 * most < found) stride *= 4;
    }
    return tv_check_cancelled(ctx);
}

/* Leaves work->count at k if the first of the routes finds company among the others. */
static tv_status gather(grouping *work, tv_context *ctx, const uint32_t *routes, size_t count,
                        const bool *taken) {
    const tv_route *seed = &work->routes[routes[0]];
    work->plane = tv_plane_at(seed->track.position[0]);
    work->count = 0, work->fewest = work->most = seed->trips;
    work->ceiling = work->may_narrow ? most_beside(work, seed->trips) : SIZE_MAX;
    try_member(work, routes[0]);
    size_t found = 0;
    for (size_t i = 1; i < count && i < FARTHEST && found < WINDOW; i++)
        if (!taken[routes[i]] && may_join(work, &work->routes[routes[i]]))
            work->nearest[found++] =
                (tv_pair){(uint64_t)ends_apart(seed, &work->routes[routes[i]]), routes[i]};
    if (found + 1 < work->k) return TV_OK;
    TV_TRY(tv_sort_pairs(ctx, work->nearest, found));
    return choose_members(work, ctx, found);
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

typedef struct {
    tv_members members;
    size_t left; /* routes without a set, which are moved to the front of the stretch */
} stretch;

typedef struct {
    tv_scope *scope, *scratch;
    const tv_decoy_source *source;
    tv_route *routes;
    bool *taken, may_narrow;
    uint32_t *waiting;
    size_t count, stretch_size;
    stretch *stretches;
} rounds;

/* Tries each waiting route as a seed. */
static tv_status group_stretch(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const rounds *all = data;
    const tv_decoy_rules *rules = all->source->rules;
    TV_SCOPE(scratch, all->scope->ctx);
    grouping work = {all->source, all->routes, (size_t)rules->k, rules->thresholds,
                     .may_narrow = all->may_narrow};
    work.thresholds.match += SET_SCALE * rules->separation;
    work.thresholds.max_width += SET_SCALE * rules->separation;
    TV_ALLOC(scratch, work.outlines, work.k);
    TV_ALLOC(scratch, work.nearest, WINDOW);
    stretch *own = &all->stretches[begin / all->stretch_size];
    for (size_t i = begin; i < end; i++) {
        if (all->taken[all->waiting[i]]) continue;
        TV_TRY(gather(&work, scratch->ctx, all->waiting + i, end - i, all->taken));
        if (work.count == work.k)
            TV_TRY(add_set(all->scratch, &work, all->taken, &own->members));
        else
            all->waiting[begin + own->left++] = all->waiting[i];
    }
    return TV_OK;
}

/* Stretches of the waiting routes are grouped side by side. They do not depend on the number of threads. */
static tv_status make_round(rounds *all, size_t least_stretch, tv_members *members) {
    size_t stretches = TV_MAX(all->count / least_stretch, 1);
    all->stretch_size = all->count / stretches + 1;
    TV_ALLOC(all->scratch, all->stretches, stretches);
    TV_TRY(tv_parallel(all->scope->ctx, all->count, all->stretch_size, group_stretch, all));
    all->count = 0;
    for (size_t s = 0; s < stretches; s++) {
        const stretch *own = &all->stretches[s];
        for (size_t i = 0; i < own->members.count; i++) TV_PUSH(all->scope, *members, own->members.items[i]);
        for (size_t i = 0; i < own->left; i++)
            all->waiting[all->count++] = all->waiting[s * all->stretch_size + i];
    }
    return TV_OK;
}

static tv_status sort_by_popularity(const rounds *all) {
    tv_pair *order;
    TV_ALLOC(all->scratch, order, all->count);
    for (size_t i = 0; i < all->count; i++)
        order[i] = (tv_pair){all->routes[all->waiting[i]].trips, all->waiting[i]};
    TV_TRY(tv_sort_pairs(all->scope->ctx, order, all->count));
    for (size_t i = 0; i < all->count; i++) all->waiting[i] = (uint32_t)order[i].value;
    return TV_OK;
}

tv_status tv_group_routes(tv_scope *scope, const tv_decoy_source *source, tv_route *routes,
                          tv_members *members) {
    TV_SCOPE(scratch, scope->ctx);
    rounds all = {scope, scratch, source, routes, .count = source->crowds.crowds.count};
    TV_ALLOC(scratch, all.waiting, all.count);
    TV_ALLOC(scratch, all.taken, all.count);
    for (size_t i = 0; i < all.count; i++)
        all.waiting[i] = (uint32_t)i, all.taken[i] = !routes[i].track.count;
    /* Each round has fewer routes left, so its window reaches further. */
    for (int round = 0; round < ROUNDS; round++)
        TV_TRY(make_round(&all, round ? FARTHEST / 2 : WINDOW, members));
    /* What is left joins up from the least popular on, at the price of the farthest trips of the others. */
    TV_TRY(sort_by_popularity(&all));
    all.may_narrow = true;
    return make_round(&all, FARTHEST / 2, members);
}
