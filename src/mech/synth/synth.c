#include "mech/synth/synth.h"

#include "base/sort.h"
#include "mech/synth/fit.h"
#include "mech/synth/scatter.h"
#include "mech/synth/schedule.h"

/* Fewer paths than this could not match the evidence, so a smaller --count is a sample of them. */
enum { LEAST_FITTED = 2000 };
/* A trip has a point at each corner, and between them about one a minute, up to this many. */
enum { MOST_POINTS_BETWEEN = 40 };

/* One cell alone is half noise. */
enum { CELLS_PER_DETAIL = 2 };

typedef struct {
    tv_scope *scope;
    const tv_synth_plan *plan;
    TV_VECTOR(int64_t) time;
    TV_VECTOR(tv_position) position;
} point_list;

/* Times are whole seconds that rise strictly. */
static tv_status add_points(point_list *list, const tv_path *path, tv_timing timing) {
    size_t room = list->time.count + TV_PATH_MOST_POINTS + MOST_POINTS_BETWEEN;
    TV_RESERVE(list->scope, list->time, room);
    TV_RESERVE(list->scope, list->position, room);
    double interval = fmax(60, timing.seconds / MOST_POINTS_BETWEEN), passed = 0;
    int64_t start = tv_from_local(&list->plan->zone, timing.start), second = -1;
    for (size_t i = 0; i < path->count; i++) {
        tv_xy from = path->points[i ? i - 1 : 0], to = path->points[i];
        double taken = timing.seconds * tv_xy_distance(from, to) / (timing.metres + 1e-9);
        int pieces = TV_MAX((int)(taken / interval + 0.5), 1);
        for (int piece = 1; piece <= pieces; piece++) {
            second = TV_MAX(second + 1, (int64_t)(passed + taken * piece / pieces + 0.5));
            list->time.items[list->time.count++] = start + second * TV_SECOND;
            list->position.items[list->position.count++] =
                tv_unproject(&list->plan->plane, tv_xy_between(from, to, (double)piece / pieces));
        }
        passed += taken;
    }
    return TV_OK;
}

/* Any run of the trips is an even sample of them. */
static tv_status list_trips(tv_scope *scope, const tv_evidence *evidence, const tv_path *paths,
                            size_t path_count, tv_rng *rng, tv_table *trips) {
    TV_SCOPE(scratch, scope->ctx);
    tv_timing *timings;
    TV_ALLOC(scratch, timings, path_count);
    TV_TRY(tv_schedule_paths(scope->ctx, evidence, rng, paths, path_count, timings));
    point_list list = {scope, &evidence->plan};
    tv_scatter order = tv_scatter_new(path_count, rng);
    TV_ALLOC(scope, trips->trip_start, trips->trip_count + 1);
    for (size_t trip = 0; trip < trips->trip_count; trip++) {
        size_t i = tv_scatter_next(&order);
        TV_TRY(add_points(&list, &paths[i], timings[i]));
        trips->trip_start[trip + 1] = list.time.count;
    }
    trips->point_count = list.time.count;
    trips->time = list.time.items;
    trips->position = list.position.items;
    return TV_OK;
}

static tv_status find_detail(tv_context *ctx, const tv_evidence *evidence, double *detail) {
    TV_SCOPE(scratch, ctx);
    const tv_partition *cells = &evidence->latest[TV_PROBE_TRAVEL].partition;
    const tv_canvas *canvas = evidence->travel.canvas;
    double *shares, mean = 0;
    TV_ALLOC(scratch, shares, cells->count);
    tv_field_sum(&evidence->travel, cells, shares);
    for (size_t c = 0; c < cells->count; c++) {
        tv_pixel_box box = cells->boxes[c];
        mean += shares[c] * log((canvas->x.edge[box.high[0]] - canvas->x.edge[box.low[0]]) *
                                (canvas->y.edge[box.high[1]] - canvas->y.edge[box.low[1]]));
    }
    *detail = 10 * ceil(CELLS_PER_DETAIL * exp(mean / 2) / 10);
    return TV_OK;
}

tv_status tv_synthesize(tv_scope *scope, tv_session *session, const tv_synth_settings *settings,
                        tv_synthesis *synthesis) {
    tv_context *ctx = scope->ctx;
    TV_SCOPE(scratch, ctx);
    *synthesis = (tv_synthesis){0};
    tv_evidence *evidence;
    TV_ALLOC(scratch, evidence, 1);
    TV_TRY(tv_locate(ctx, session, settings->region, &synthesis->location));
    TV_TRY(tv_gather_evidence(scratch, session, &synthesis->location, settings->zone, evidence));
    TV_TRY(find_detail(ctx, evidence, &synthesis->detail));
    synthesis->real_trips = evidence->trip_count;
    synthesis->trips.trip_count = settings->count
                                      ? settings->count
                                      : (size_t)TV_CLAMP(evidence->trip_count, 1, TV_SYNTH_MOST_BY_DEFAULT);

    size_t count = TV_MAX(synthesis->trips.trip_count, LEAST_FITTED);
    tv_rng rng = tv_rng_new(tv_key_of_double(synthesis->location.units), 1);
    tv_path *paths;
    TV_ALLOC(scratch, paths, count);
    TV_TRY(tv_draw_demand(ctx, evidence, &rng, count, paths));
    TV_TRY(tv_fit_paths(ctx, evidence, &rng, count, paths));
    return list_trips(scope, evidence, paths, count, &rng, &synthesis->trips);
}
