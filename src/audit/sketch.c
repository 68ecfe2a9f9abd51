/* Trips in brief. Cutting changes a table, so a few people at a time are copied and cut. */
#include "audit/dataset.h"
#include "base/parallel.h"
#include "stay/trips.h"

enum { BATCHES = 256, MOST_MOVES = 500000, LEAST_MOVE = 100 };

TV_VECTORISED static float length_of(const tv_position *at, size_t count) {
    enum { AT_ONCE = 64 };
    float length = 0, steps[AT_ONCE];
    for (size_t from = 0; from + 1 < count; from += AT_ONCE) {
        size_t size = TV_MIN(count - 1 - from, (size_t)AT_ONCE);
        int leaps = 0;
#pragma omp simd reduction(| : leaps)
        for (size_t i = from; i < from + size; i++) {
            leaps |= !tv_is_short_step(at[i], at[i + 1]);
            steps[i - from] = sqrtf((float)tv_squared_step(at[i], at[i + 1]));
        }
        for (size_t i = 0; i < size; i++)
            length += leaps ? sqrtf((float)tv_squared_distance(at[from + i], at[from + i + 1])) : steps[i];
    }
    return length;
}

tv_sketch tv_sketch_of(tv_track trip, size_t person) {
    tv_sketch sketch = {.end = trip.time[trip.count - 1], .person = (uint32_t)person};
    int64_t duration = trip.time[trip.count - 1] - trip.time[0];
    for (size_t step = 0, i = 0; step < TV_SKETCH_POINTS; step++) {
        int64_t time = trip.time[0] + duration * (int64_t)step / (TV_SKETCH_POINTS - 1);
        while (trip.time[i] < time) i++;
        sketch.at[step] =
            trip.time[i] == time
                ? trip.position[i]
                : tv_between(trip.position[i - 1], trip.position[i],
                             (double)(time - trip.time[i - 1]) / (double)(trip.time[i] - trip.time[i - 1]));
    }
    sketch.metres = length_of(trip.position, trip.count);
    return sketch;
}

typedef struct {
    tv_scope *scratch;
    const tv_table *table;
    size_t batch;
    tv_sketches of_batch[BATCHES];
    atomic_size_t fixes_on_the_way; /* between the ends of trips */
} sketching;

static void *copy_of(tv_scope *scope, const void *items, size_t count, size_t size) {
    void *copy = tv_resize(scope, NULL, count, size);
    return copy ? memcpy(copy, items, count * size) : NULL;
}

/* `count` starts and the end of the last, counted from the first. */
static size_t *starts_from(tv_scope *scope, const size_t *starts, size_t count) {
    size_t *copy = tv_resize(scope, NULL, count + 1, sizeof *copy);
    for (size_t i = 0; copy && i <= count; i++) copy[i] = starts[i] - starts[0];
    return copy;
}

/* Each person's id in the copy is empty, with the person's number as its size. */
static tv_status copy_people(tv_scope *scope, const tv_table *table, size_t begin, size_t end,
                             tv_table *copy) {
    tv_track points = tv_table_points(table, table->person_start[begin], table->person_start[end]);
    *copy = (tv_table){points.count, copy_of(scope, points.time, points.count, sizeof *points.time),
                       copy_of(scope, points.position, points.count, sizeof *points.position), end - begin,
                       starts_from(scope, table->person_start + begin, end - begin)};
    if (!copy->time || !copy->position || !copy->person_start) return TV_FAILED;
    TV_ALLOC(scope, copy->person_id, end - begin);
    for (size_t person = begin; person < end; person++) copy->person_id[person - begin].size = person;
    if (!table->trip_start) return TV_OK;
    copy->trip_count = table->person_trips[end] - table->person_trips[begin];
    copy->trip_start = starts_from(scope, table->trip_start + table->person_trips[begin], copy->trip_count);
    copy->person_trips = starts_from(scope, table->person_trips + begin, end - begin);
    copy->trip_id =
        copy_of(scope, table->trip_id + table->person_trips[begin], copy->trip_count, sizeof(tv_span));
    return copy->trip_id && copy->trip_start && copy->person_trips ? TV_OK : TV_FAILED;
}

static tv_status sketch_people(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    sketching *work = data;
    tv_context alone = tv_context_branch(work->scratch->ctx);
    alone.threads = 1;
    TV_SCOPE(scope, &alone);
    tv_table part;
    tv_status status = copy_people(scope, work->table, begin, end, &part);
    if (status == TV_OK) status = tv_cut_into_trips(scope, &part);
    if (status != TV_OK) return tv_fail(work->scratch->ctx, status, "%s", alone.error);
    tv_sketches sketches = {0};
    TV_RESERVE(work->scratch, sketches, part.trip_count);
    for (size_t person = 0; person < part.person_count; person++)
        for (size_t trip = part.person_trips[person]; trip < part.person_trips[person + 1]; trip++)
            sketches.items[sketches.count++] =
                tv_sketch_of(tv_table_trip(&part, trip), part.person_id[person].size);
    work->of_batch[begin / work->batch] = sketches;
    work->fixes_on_the_way += part.point_count - 2 * part.trip_count;
    return TV_OK;
}

/* Of a large table, only every so many. */
static tv_status sketch_moves(tv_scope *scope, tv_dataset *dataset) {
    size_t stride = dataset->table.point_count / MOST_MOVES + 1, seen = 0;
    dataset->moves_only = true;
    for (size_t person = 0; person < dataset->people; person++) {
        tv_track track = dataset->tracks[person];
        for (size_t i = 1; i < track.count; i++)
            if (seen++ % stride == 0 && !tv_within(track.position[i - 1], track.position[i], LEAST_MOVE))
                TV_PUSH(scope, dataset->trips, tv_sketch_of(tv_track_slice(track, i - 1, i + 1), person));
    }
    return TV_OK;
}

tv_status tv_sketch_trips(tv_scope *scope, tv_dataset *dataset) {
    TV_SCOPE(scratch, scope->ctx);
    const tv_table *table = &dataset->table;
    sketching work = {scratch, table, table->person_count / BATCHES + 1};
    TV_TRY(tv_parallel(scope->ctx, table->person_count, work.batch, sketch_people, &work));
    if (!table->trip_start && 20 * work.fixes_on_the_way < table->point_count)
        return sketch_moves(scope, dataset);
    size_t count = 0;
    for (size_t batch = 0; batch < BATCHES; batch++) count += work.of_batch[batch].count;
    TV_RESERVE(scope, dataset->trips, count);
    for (const tv_sketches *part = work.of_batch; part < work.of_batch + BATCHES; part++)
        for (size_t i = 0; i < part->count; i++)
            dataset->trips.items[dataset->trips.count++] = part->items[i];
    return TV_OK;
}
