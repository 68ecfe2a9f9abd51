#include "mech/synth/synth.h"

#include "base/sort.h"
#include "mech/synth/fit.h"
#include "mech/synth/points.h"

/* Fewer paths than this could not match the evidence, so a smaller --count is a sample of them. */
enum { LEAST_FITTED = 2000 };

/* One cell alone is half noise. */
enum { CELLS_PER_DETAIL = 2 };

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
    return tv_trips_of_paths(scope, evidence, paths, count, &rng, &synthesis->trips);
}
