#include "table/time_order.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { POINTS_PER_CHECK = 1 << 17, SORTED_IN_CACHE = 1 << 14 };
enum { HAS_REPEATS = 1, HAS_DISORDER = 2 };

typedef struct {
    size_t begin, end;
} range;
typedef TV_VECTOR(range) ranges;

typedef struct {
    tv_context *ctx;
    int64_t *time;
    tv_position *position;
    size_t *starts, track_count;
    atomic_uchar *faults; /* of each track */
    ranges unsorted;
    size_t *cuts; /* where each unsorted range was split; 0 where it is finished */
} ordering;

static size_t track_of(const ordering *work, size_t point) {
    size_t low = 0, high = work->track_count;
    while (high - low > 1) *(work->starts[(low + high) / 2] <= point ? &low : &high) = (low + high) / 2;
    return low;
}

static inline int64_t least_step(const int64_t *time, size_t begin, size_t end) {
    int64_t least = 1;
    for (size_t i = begin; i < end; i++) least = TV_MIN(least, time[i] - time[i - 1]);
    return least;
}

TV_VECTORISED static tv_status find_faults(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const ordering *work = data;
    for (size_t track = track_of(work, begin); work->starts[track] < end; track++) {
        int64_t step = least_step(work->time, TV_MAX(work->starts[track] + 1, begin),
                                  TV_MIN(work->starts[track + 1], end));
        if (step <= 0) atomic_fetch_or(&work->faults[track], step ? HAS_DISORDER : HAS_REPEATS);
    }
    return TV_OK;
}

static inline void swap_points(int64_t *time, tv_position *position, size_t a, size_t b) {
    int64_t held_time = time[a];
    tv_position held_position = position[a];
    time[a] = time[b], position[a] = position[b];
    time[b] = held_time, position[b] = held_position;
}

/* Many exports list the newest fix first. */
static bool reverse_if_falling(const ordering *work, range part) {
    for (size_t i = part.begin + 1; i < part.end; i++)
        if (work->time[i] > work->time[i - 1]) return false;
    for (size_t low = part.begin, high = part.end - 1; low < high; low++, high--)
        swap_points(work->time, work->position, low, high);
    return true;
}

/* Splitting at the middle of the span of time bounds the depth, whatever the input. */
TV_VECTORISED static size_t split(int64_t *time, tv_position *position, range part) {
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (size_t i = part.begin; i < part.end; i++) {
        first = TV_MIN(first, time[i]);
        last = TV_MAX(last, time[i]);
    }
    int64_t middle = first + (last - first) / 2;
    size_t cut = part.begin;
    for (size_t i = part.begin; i < part.end; i++) {
        bool early = time[i] <= middle;
        swap_points(time, position, i, cut);
        cut += early;
    }
    return cut;
}

static tv_status sort_short(const ordering *work, range part, tv_pair *pairs) {
    size_t count = part.end - part.begin;
    for (size_t i = 0; i < count; i++) {
        pairs[i].key = tv_key_of_integer(work->time[part.begin + i]);
        memcpy(&pairs[i].value, &work->position[part.begin + i], sizeof(tv_position));
    }
    TV_TRY(tv_sort_pairs(work->ctx, pairs, count));
    for (size_t i = 0; i < count; i++) {
        work->time[part.begin + i] = (int64_t)(pairs[i].key ^ tv_key_of_integer(0));
        memcpy(&work->position[part.begin + i], &pairs[i].value, sizeof(tv_position));
    }
    return TV_OK;
}

static tv_status sort_or_split(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const ordering *work = data;
    TV_SCOPE(scratch, work->ctx);
    tv_pair *pairs = tv_resize(scratch, NULL, SORTED_IN_CACHE, sizeof *pairs);
    if (!pairs) return TV_FAILED;
    for (size_t i = begin; i < end; i++) {
        range part = work->unsorted.items[i];
        if (reverse_if_falling(work, part)) continue;
        if (part.end - part.begin > SORTED_IN_CACHE)
            work->cuts[i] = split(work->time, work->position, part);
        else
            TV_TRY(sort_short(work, part, pairs));
    }
    return TV_OK;
}

/* In rounds, so that all threads help with one giant track. */
static tv_status sort_ranges(tv_scope *scratch, ordering *work) {
    while (work->unsorted.count) {
        TV_ALLOC(scratch, work->cuts, work->unsorted.count);
        TV_TRY(tv_parallel(work->ctx, work->unsorted.count, 0, sort_or_split, work));
        ranges halves = {0};
        for (size_t i = 0; i < work->unsorted.count; i++) {
            if (!work->cuts[i]) continue;
            TV_PUSH(scratch, halves, (range){work->unsorted.items[i].begin, work->cuts[i]});
            TV_PUSH(scratch, halves, (range){work->cuts[i], work->unsorted.items[i].end});
        }
        work->unsorted = halves;
    }
    return TV_OK;
}

/* Moves the distinct points of `part` to `to`, and gives their end. */
static size_t collapse(int64_t *time, tv_position *position, range part, size_t to) {
    for (size_t i = part.begin; i < part.end; to++) {
        int64_t now = time[i];
        tv_position kept = position[i];
        for (i++; i < part.end && time[i] == now; i++)
            if (position[i].lat != kept.lat ? position[i].lat < kept.lat : position[i].lon < kept.lon)
                kept = position[i];
        time[to] = now;
        position[to] = kept;
    }
    return to;
}

static void drop_repeats(const ordering *work) {
    size_t to = 0;
    for (size_t track = 0; track < work->track_count; track++) {
        range part = {work->starts[track], work->starts[track + 1]};
        size_t count = part.end - part.begin;
        work->starts[track] = to;
        if (work->faults[track]) {
            to = collapse(work->time, work->position, part, to);
            continue;
        }
        if (to != part.begin) {
            memmove(work->time + to, work->time + part.begin, count * sizeof *work->time);
            memmove(work->position + to, work->position + part.begin, count * sizeof *work->position);
        }
        to += count;
    }
    work->starts[work->track_count] = to;
}

tv_status tv_order_by_time(tv_context *ctx, int64_t *time, tv_position *position, size_t *starts,
                           size_t track_count) {
    TV_SCOPE(scratch, ctx);
    ordering work = {ctx, time, position, starts, track_count};
    TV_ALLOC(scratch, work.faults, track_count);
    TV_TRY(tv_parallel(ctx, starts[track_count], POINTS_PER_CHECK, find_faults, &work));
    for (size_t track = 0; track < track_count; track++)
        if (work.faults[track] & HAS_DISORDER)
            TV_PUSH(scratch, work.unsorted, (range){starts[track], starts[track + 1]});
    if (work.unsorted.count) {
        TV_TRY(sort_ranges(scratch, &work));
        memset((void *)work.faults, 0, track_count);
        TV_TRY(tv_parallel(ctx, starts[track_count], POINTS_PER_CHECK, find_faults, &work));
    }
    drop_repeats(&work);
    return TV_OK;
}
