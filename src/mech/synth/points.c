#include "mech/synth/points.h"

#include "base/parallel.h"
#include "mech/synth/scatter.h"
#include "mech/synth/schedule.h"

/* A trip has a point at each corner, and between them about one a minute, up to this many. */
enum { MOST_POINTS_BETWEEN = 40 };

typedef struct {
    const tv_synth_plan *plan;
    const tv_path *paths;
    tv_timing *timings;
    size_t *point_counts; /* of each path */
    tv_scatter order;     /* from trips to paths */
    tv_table *trips;
} listing;

/* The way to one point of a path, from the one before. */
typedef struct {
    tv_xy from, to;
    double seconds;
    int pieces;
} leg;

static inline leg leg_to(const tv_path *path, size_t point, const tv_timing *timing) {
    tv_xy from = path->points[point ? point - 1 : 0], to = path->points[point];
    double seconds = tv_xy_distance(from, to) * (timing->seconds / (timing->metres + 1e-9));
    int pieces = (int)(seconds / TV_MAX(60, timing->seconds / MOST_POINTS_BETWEEN) + 0.5);
    return (leg){from, to, seconds, TV_MAX(pieces, 1)};
}

static tv_status count_points(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const listing *work = data;
    for (size_t p = begin; p < end; p++)
        for (size_t i = 0; i < work->paths[p].count; i++)
            work->point_counts[p] += (size_t)leg_to(&work->paths[p], i, &work->timings[p]).pieces;
    return TV_OK;
}

/* Times are whole seconds that rise strictly. */
static void write_points(const tv_synth_plan *plan, const tv_path *path, tv_timing timing, int64_t *time,
                         tv_position *position) {
    double passed = 0;
    int64_t start = tv_from_local(&plan->zone, timing.start), second = -1;
    for (size_t i = 0; i < path->count; i++) {
        leg way = leg_to(path, i, &timing);
        for (int piece = 1; piece <= way.pieces; piece++) {
            double part = (double)piece / way.pieces;
            second = TV_MAX(second + 1, (int64_t)(passed + way.seconds * part + 0.5));
            *time++ = start + second * TV_SECOND;
            *position++ = tv_unproject(&plan->plane, tv_xy_between(way.from, way.to, part));
        }
        passed += way.seconds;
    }
}

static tv_status write_trips(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const listing *work = data;
    for (size_t trip = begin; trip < end; trip++) {
        size_t p = tv_scatter_at(&work->order, trip), first = work->trips->trip_start[trip];
        size_t next = tv_scatter_at(&work->order, trip + 1);
        tv_prefetch_path(&work->paths[next]);
        __builtin_prefetch(&work->timings[next]);
        write_points(work->plan, &work->paths[p], work->timings[p], work->trips->time + first,
                     work->trips->position + first);
    }
    return TV_OK;
}

tv_status tv_trips_of_paths(tv_scope *scope, const tv_evidence *evidence, const tv_path *paths,
                            size_t path_count, tv_rng *rng, tv_table *trips) {
    tv_context *ctx = scope->ctx;
    TV_SCOPE(scratch, ctx);
    listing work = {&evidence->plan, paths, .order = tv_scatter_new(path_count, rng), trips};
    TV_ALLOC(scratch, work.timings, path_count);
    TV_ALLOC(scratch, work.point_counts, path_count);
    TV_TRY(tv_schedule_paths(ctx, evidence, rng, paths, path_count, work.timings));
    TV_TRY(tv_parallel(ctx, path_count, 0, count_points, &work));
    TV_ALLOC(scope, trips->trip_start, trips->trip_count + 1);
    for (size_t trip = 0; trip < trips->trip_count; trip++)
        trips->trip_start[trip + 1] = trips->point_count +=
            work.point_counts[tv_scatter_at(&work.order, trip)];
    TV_ALLOC(scope, trips->time, trips->point_count);
    TV_ALLOC(scope, trips->position, trips->point_count);
    return tv_parallel(ctx, trips->trip_count, 0, write_trips, &work);
}
