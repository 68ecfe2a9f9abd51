#include "mech/decoy/crowds.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { MOST_SAMPLED = 512, POWER_STEPS = 6, MOST_PEOPLE = 64 };
/* The history is split by start and end into about this many zones, and from there on by shape. */
enum { ZONES = 4 };
static const float ALONG_BETWEEN = 0.35F, ALONG_AT_ENDS = 0.6F, WEIGHT_OF_ENDS = 0.55F;

/* Which points of the shapes a split looks at. */
typedef enum {
    BY_START = 1,
    BY_END = 1 << (TV_SHAPE_POINTS - 1),
    BY_ENDS = BY_START | BY_END,
    BY_SHAPE = 2 * BY_END - 1,
} aspect;

typedef struct {
    tv_scope *scope;
    tv_crowds *crowds;
    size_t wanted, least_people;
    tv_pair *order;
    tv_past_trip *spare;
    tv_shape offsets[MOST_SAMPLED];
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

static float dot(const float *a, const float *b) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < TV_SHAPE_SIZE; i++) sum += a[i] * b[i];
    return sum;
}

static void normalise(float *vector) {
    float scale = 1 / (sqrtf(dot(vector, vector)) + 1e-9F);
    for (size_t i = 0; i < TV_SHAPE_SIZE; i++) vector[i] *= scale;
}

/* What a split sees of the difference between two shapes: at each point, all that lies across the way, and a
 * share of what lies along it. A trip that goes further on the same street is closer than one on the next. */
typedef struct {
    float counts[TV_SHAPE_POINTS], along[TV_SHAPE_SIZE];
} lens;

static lens lens_for(const float *centre, aspect points) {
    lens made;
    for (size_t p = 0; p < TV_SHAPE_POINTS; p++) {
        bool end = !p || p + 1 == TV_SHAPE_POINTS;
        const float *from = centre + 3 * (p - (p > 0)), *to = centre + 3 * (p + (p + 1 < TV_SHAPE_POINTS));
        float x = to[0] - from[0], y = to[1] - from[1], z = to[2] - from[2];
        float scale = points == BY_SHAPE
                          ? sqrtf((1 - (end ? ALONG_AT_ENDS : ALONG_BETWEEN)) / (x * x + y * y + z * z + 1))
                          : 0;
        made.counts[p] = (float)(points >> p & 1) * (end ? WEIGHT_OF_ENDS : 1);
        made.along[3 * p] = x * scale, made.along[3 * p + 1] = y * scale, made.along[3 * p + 2] = z * scale;
    }
    return made;
}

static void look_through(const lens *view, float *vector) {
    for (size_t p = 0; p < TV_SHAPE_POINTS; p++, vector += 3) {
        const float *way = view->along + 3 * p;
        float along = vector[0] * way[0] + vector[1] * way[1] + vector[2] * way[2];
        for (size_t i = 0; i < 3; i++) vector[i] = (vector[i] - along * way[i]) * view->counts[p];
    }
}

/* The principal axis, by power iteration. Trips pull by their direction alone, so that strays do not set it.
 */
static void find_main_axis(const tv_past_trip *trips, size_t count, aspect points, tv_shape *offsets,
                           float *axis) {
    size_t sampled = TV_MIN(count, MOST_SAMPLED);
    tv_shape centre = tv_mean_shape(trips, count);
    lens view = lens_for(centre.values, points);
    float farthest = -1;
    for (size_t t = 0; t < sampled; t++) {
        float *offset = offsets[t].values;
        for (size_t i = 0; i < TV_SHAPE_SIZE; i++)
            offset[i] = trips[t * count / sampled].shape.values[i] - centre.values[i];
        look_through(&view, offset);
        float away = dot(offset, offset);
        if (away > farthest) farthest = away, memcpy(axis, offset, sizeof offsets[t]);
        float shrink = 1 / sqrtf(away + 1);
        for (size_t i = 0; i < TV_SHAPE_SIZE; i++) offset[i] *= shrink;
    }
    for (int step = 0; step < POWER_STEPS; step++) {
        float next[TV_SHAPE_SIZE] = {0};
        normalise(axis);
        for (size_t t = 0; t < sampled; t++) {
            float pull = dot(axis, offsets[t].values);
            for (size_t i = 0; i < TV_SHAPE_SIZE; i++) next[i] += pull * offsets[t].values[i];
        }
        memcpy(axis, next, sizeof next);
    }
    look_through(&view, axis);
    normalise(axis);
}

static bool enough_people(const splitting *work, const tv_past_trip *trips, size_t begin, size_t end) {
    uint32_t seen[MOST_PEOPLE];
    size_t count = 0;
    for (size_t i = begin; i < end && count < work->least_people; i++) {
        size_t at = 0;
        while (at < count && seen[at] != trips[work->order[i].value].person) at++;
        if (at == count) seen[count++] = trips[work->order[i].value].person;
    }
    return count == work->least_people;
}

/* Where trips tie, the nearest place at which a plane can pass between them; 0 if there is none near. */
static size_t clear_cut(const tv_pair *order, size_t count, size_t aim) {
    for (size_t shift = 0; shift <= TV_MIN(aim, count - aim) / 2; shift++) {
        if (order[aim - shift - 1].key != order[aim - shift].key) return aim - shift;
        if (order[aim + shift - 1].key != order[aim + shift].key) return aim + shift;
    }
    return 0;
}

/* Puts about `aim` trips on the lower side, and sets `cut` to their number; or to 0, and changes nothing. */
static tv_status try_split(splitting *work, tv_crowd part, size_t aim, aspect points, tv_split *split,
                           size_t *cut) {
    tv_past_trip *trips = work->crowds->trips + part.begin;
    size_t count = part.end - part.begin;
    find_main_axis(trips, count, points, work->offsets, split->direction);
    for (size_t i = 0; i < count; i++)
        work->order[i] = (tv_pair){tv_key_of_double(height_of(split->direction, &trips[i].shape)), i};
    TV_TRY(tv_sort_pairs(work->scope->ctx, work->order, count));
    *cut = clear_cut(work->order, count, aim);
    if (!enough_people(work, trips, 0, *cut) || !enough_people(work, trips, *cut, count))
        return *cut = 0, TV_OK;
    for (size_t i = 0; i < count; i++) work->spare[i] = trips[work->order[i].value];
    memcpy(trips, work->spare, count * sizeof *trips);
    split->threshold = (height_of(split->direction, &trips[*cut - 1].shape) +
                        height_of(split->direction, &trips[*cut].shape)) /
                       2;
    return TV_OK;
}

static tv_status divide(splitting *work, tv_crowd part, size_t wanted, uint32_t *branch) {
    tv_crowds *crowds = work->crowds;
    const aspect aspects[] = {wanted > work->wanted / ZONES ? BY_ENDS : BY_SHAPE, BY_START, BY_END};
    size_t count = part.end - part.begin, lower = wanted / 2, cut = 0;
    tv_split split = {0};
    for (size_t i = 0; i < TV_COUNT(aspects) && !cut && lower && count >= 2 * wanted; i++)
        TV_TRY(try_split(work, part, (count * lower + wanted / 2) / wanted, aspects[i], &split, &cut));
    if (!cut) {
        *branch = TV_IS_CROWD | (uint32_t)crowds->crowds.count;
        TV_PUSH(work->scope, crowds->crowds, part);
        return tv_check_cancelled(work->scope->ctx);
    }
    *branch = (uint32_t)crowds->splits.count;
    TV_PUSH(work->scope, crowds->splits, split);
    TV_TRY(divide(work, (tv_crowd){part.begin, part.begin + cut}, lower, &split.branches[0]));
    TV_TRY(divide(work, (tv_crowd){part.begin + cut, part.end}, wanted - lower, &split.branches[1]));
    crowds->splits.items[*branch] = split;
    return TV_OK;
}

tv_status tv_crowds_split(tv_scope *scope, tv_crowds *crowds, size_t wanted, size_t least_people) {
    TV_SCOPE(scratch, scope->ctx);
    splitting work = {scope, crowds, wanted, TV_MIN(least_people, MOST_PEOPLE)};
    TV_ALLOC(scratch, work.order, crowds->trip_count);
    TV_ALLOC(scratch, work.spare, crowds->trip_count);
    return divide(&work, (tv_crowd){0, crowds->trip_count}, wanted, &(uint32_t){0});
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
    *crowds = (tv_crowds){.trip_count = history->trip_count};
    TV_ALLOC(scope, crowds->trips, history->trip_count);
    return tv_parallel(scope->ctx, history->person_count, 0, gather_people,
                       &(gathering){history, crowds->trips});
}
