#include "mech/decoy/crowds.h"

#include <limits.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "mech/decoy/axis.h"

/* The history is split by start and end into about this many zones, and from there on by shape. */
enum { ZONES = 4 };
/* Threads share the subtrees from this depth on. */
enum { SHARED_DEPTH = 4, SUBTREES = 1 << SHARED_DEPTH };
/* Heights are compared in whole steps, which sort quickly. A power of two, so that nothing is rounded. */
static const double STEPS_PER_METRE = 16;
/* A crowd should be worth this share of the trips that are asked for, as independent ones. */
static const double WORTH_OF_SIZE = 0.625;
/* Most trips of a wide crowd lie within this many metres of their mean. */
static const float WIDEST_CROWD = 1500;

typedef struct {
    tv_crowd part;
    size_t wanted; /* crowds */
    tv_crowds found;
} subtree;

typedef struct {
    tv_scope *scope;
    tv_crowds *all;
    size_t wanted;
    double least_worth;
    bool wide;
    /* Each part has the same stretch of these as of the trips. */
    tv_pair *order;
    tv_past_trip *spare;
    uint32_t **tallies; /* for each worker, a count for each person; 0 between uses */
    subtree subtrees[SUBTREES];
    size_t subtree_count;
} splitting;

/* In a fixed order of sums, so that a frozen split gives the same answer on every machine. */
static double height_of(const float *direction, const tv_shape *shape) {
    double sums[4] = {0};
    for (size_t i = 0; i < TV_SHAPE_SIZE; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += (double)direction[i + lane] * shape->values[i + lane];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

uint32_t tv_split_branch(const tv_split *split, const tv_shape *shape) {
    return split->branches[height_of(split->direction, shape) > split->threshold];
}

tv_shape tv_mean_shape(const tv_past_trip *trips, size_t count) {
    double sums[TV_SHAPE_SIZE] = {0};
    tv_shape mean;
    for (size_t t = 0; t < count; t++)
        for (size_t i = 0; i < TV_SHAPE_SIZE; i++) sums[i] += trips[t].shape.values[i];
    for (size_t i = 0; i < TV_SHAPE_SIZE; i++) mean.values[i] = (float)(sums[i] / (double)count);
    return mean;
}

typedef struct {
    size_t trips, people;
    double squares; /* the sum over the people of their trips, squared */
} census;

static census count_people(uint32_t *tally, const tv_past_trip *trips, size_t count) {
    census found = {count};
    for (size_t i = 0; i < count; i++) {
        uint32_t before = tally[trips[i].person]++;
        found.people += !before, found.squares += 2.0 * before + 1;
    }
    for (size_t i = 0; i < count; i++) tally[trips[i].person] = 0;
    return found;
}

/* How many independent trips these are worth, since one person's trips come together. */
static double worth_of(census found) {
    return (double)found.trips * (double)found.trips / found.squares;
}

static bool lie_close(const tv_past_trip *trips, size_t count) {
    tv_shape mean = tv_mean_shape(trips, count);
    size_t close = 0;
    for (size_t i = 0; i < count; i++) close += tv_shape_distance(&trips[i].shape, &mean) <= WIDEST_CROWD;
    return 2 * close > count;
}

static bool may_cut(const splitting *work, uint32_t *tally, const tv_past_trip *trips, size_t count,
                    size_t cut) {
    census lower = count_people(tally, trips, cut), upper = count_people(tally, trips + cut, count - cut);
    if (TV_MIN(lower.people, upper.people) < TV_CROWD_PEOPLE) return false;
    return !work->wide || fmin(worth_of(lower), worth_of(upper)) >= work->least_worth ||
           worth_of(count_people(tally, trips, count)) < work->least_worth || !lie_close(trips, count);
}

/* Where trips tie, the nearest place at which a plane can pass between them; 0 if there is none near. */
static size_t clear_cut(const tv_pair *order, size_t count, size_t aim) {
    for (size_t shift = 0; shift <= TV_MIN(aim, count - aim) / 2; shift++) {
        if (order[aim - shift - 1].key != order[aim - shift].key) return aim - shift;
        if (order[aim + shift - 1].key != order[aim + shift].key) return aim + shift;
    }
    return 0;
}

static int64_t step_of(const tv_split *split, const tv_past_trip *trip) {
    return (int64_t)ceil(height_of(split->direction, &trip->shape) * STEPS_PER_METRE);
}

/* Puts about `aim` trips on the lower side, and sets `cut` to their number; or to 0, and changes nothing. */
static tv_status try_split(const splitting *work, uint32_t *tally, tv_crowd part, size_t aim, tv_split *split,
                           size_t *cut) {
    tv_past_trip *trips = work->all->trips + part.begin, *sorted = work->spare + part.begin;
    tv_pair *order = work->order + part.begin;
    size_t count = part.end - part.begin;
    for (size_t i = 0; i < count; i++) order[i] = (tv_pair){tv_key_of_integer(step_of(split, &trips[i])), i};
    TV_TRY(tv_sort_pairs(work->scope->ctx, order, count));
    *cut = clear_cut(order, count, aim);
    for (size_t i = 0; i < count; i++) sorted[i] = trips[order[i].value];
    if (!may_cut(work, tally, sorted, count, *cut)) return *cut = 0, TV_OK;
    memcpy(trips, sorted, count * sizeof *trips);
    split->threshold =
        (double)(step_of(split, &trips[*cut - 1]) + step_of(split, &trips[*cut]) - 1) / 2 / STEPS_PER_METRE;
    return TV_OK;
}

static tv_status find_split(const splitting *work, uint32_t *tally, tv_crowd part, size_t wanted,
                            tv_split *split, size_t *cut) {
    const tv_aspect aspects[] = {wanted > work->wanted / ZONES ? TV_BY_ENDS : TV_BY_SHAPE, TV_BY_START,
                                 TV_BY_END};
    size_t count = part.end - part.begin, lower = wanted / 2;
    *cut = 0;
    for (size_t i = 0; i < TV_COUNT(aspects) && !*cut && lower && count >= 2 * wanted; i++) {
        tv_find_main_axis(work->all->trips + part.begin, count, aspects[i], split->direction);
        TV_TRY(try_split(work, tally, part, (count * lower + wanted / 2) / wanted, split, cut));
    }
    return tv_check_cancelled(work->scope->ctx);
}

/* Goes at most `depth` further down. In the top of the tree, whose `tree` is the whole, each leaf is a
 * subtree.
 */
static tv_status divide(splitting *work, uint32_t *tally, tv_crowds *tree, subtree node, int depth,
                        uint32_t *branch) {
    tv_split split = {0};
    size_t cut = 0, lower = node.wanted / 2;
    if (depth) TV_TRY(find_split(work, tally, node.part, node.wanted, &split, &cut));
    if (!cut && tree == work->all) {
        *branch = TV_IS_CROWD | (uint32_t)work->subtree_count;
        work->subtrees[work->subtree_count++] = node;
        return TV_OK;
    }
    if (!cut) {
        *branch = TV_IS_CROWD | (uint32_t)tree->crowds.count;
        TV_PUSH(work->scope, tree->crowds, node.part);
        census found =
            count_people(tally, work->all->trips + node.part.begin, node.part.end - node.part.begin);
        if (worth_of(found) < work->least_worth) tree->habitual_trips += found.trips;
        return TV_OK;
    }
    *branch = (uint32_t)tree->splits.count;
    TV_PUSH(work->scope, tree->splits, split);
    size_t middle = node.part.begin + cut;
    TV_TRY(divide(work, tally, tree, (subtree){{node.part.begin, middle}, lower}, depth - 1,
                  &split.branches[0]));
    TV_TRY(divide(work, tally, tree, (subtree){{middle, node.part.end}, node.wanted - lower}, depth - 1,
                  &split.branches[1]));
    tree->splits.items[*branch] = split;
    return TV_OK;
}

static tv_status divide_subtree(void *data, size_t number, size_t end, int worker) {
    (void)end;
    splitting *work = data;
    subtree *node = &work->subtrees[number];
    if (!work->tallies[worker]) TV_ALLOC(work->scope, work->tallies[worker], work->all->person_count);
    return divide(work, work->tallies[worker], &node->found, *node, INT_MAX, &(uint32_t){0});
}

/* Appends a subtree's splits and crowds, and gives the branch that leads to them. */
static tv_status graft(tv_scope *scope, tv_crowds *all, const tv_crowds *found, uint32_t *root) {
    uint32_t splits = (uint32_t)all->splits.count, crowds = (uint32_t)all->crowds.count;
    *root = found->splits.count ? splits : TV_IS_CROWD | crowds;
    for (size_t i = 0; i < found->splits.count; i++) {
        tv_split split = found->splits.items[i];
        for (size_t side = 0; side < 2; side++)
            split.branches[side] += split.branches[side] & TV_IS_CROWD ? crowds : splits;
        TV_PUSH(scope, all->splits, split);
    }
    for (size_t i = 0; i < found->crowds.count; i++) TV_PUSH(scope, all->crowds, found->crowds.items[i]);
    all->habitual_trips += found->habitual_trips;
    return TV_OK;
}

tv_status tv_crowds_split(tv_scope *scope, tv_crowds *crowds, size_t size, bool wide) {
    TV_SCOPE(scratch, scope->ctx);
    tv_crowds top = {crowds->trips, crowds->trip_count, crowds->person_count};
    crowds->splits.count = crowds->crowds.count = crowds->habitual_trips = 0;
    splitting work = {scratch, &top, crowds->trip_count / size, WORTH_OF_SIZE * (double)size, wide};
    TV_ALLOC(scratch, work.order, crowds->trip_count);
    TV_ALLOC(scratch, work.spare, crowds->trip_count);
    TV_ALLOC(scratch, work.tallies, (size_t)scope->ctx->threads);
    TV_ALLOC(scratch, work.tallies[0], crowds->person_count);
    TV_TRY(divide(&work, work.tallies[0], &top, (subtree){{0, crowds->trip_count}, work.wanted}, SHARED_DEPTH,
                  &(uint32_t){0}));
    TV_TRY(tv_parallel(scope->ctx, work.subtree_count, 1, divide_subtree, &work));

    uint32_t roots[SUBTREES] = {0};
    for (size_t i = 0; i < top.splits.count; i++) TV_PUSH(scope, crowds->splits, top.splits.items[i]);
    for (size_t i = 0; i < work.subtree_count; i++)
        TV_TRY(graft(scope, crowds, &work.subtrees[i].found, &roots[i]));
    for (size_t i = 0; i < 2 * top.splits.count; i++) {
        uint32_t *branch = &crowds->splits.items[i / 2].branches[i % 2];
        if (*branch & TV_IS_CROWD) *branch = roots[*branch & ~TV_IS_CROWD];
    }
    return TV_OK;
}

typedef struct {
    const tv_table *history;
    tv_past_trip *trips;
} gathering;

static tv_status gather_people(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const gathering *work = data;
    const size_t *first_trip = work->history->person_trips;
    for (size_t person = begin; person < end; person++)
        for (size_t trip = first_trip[person]; trip < first_trip[person + 1]; trip++)
            work->trips[trip] = (tv_past_trip){tv_shape_of(tv_table_trip(work->history, trip)),
                                               (uint32_t)trip, (uint32_t)person};
    return TV_OK;
}

tv_status tv_crowds_gather(tv_scope *scope, const tv_table *history, tv_crowds *crowds) {
    *crowds = (tv_crowds){.trip_count = history->trip_count, history->person_count};
    TV_ALLOC(scope, crowds->trips, history->trip_count);
    return tv_parallel(scope->ctx, history->person_count, 0, gather_people,
                       &(gathering){history, crowds->trips});
}
