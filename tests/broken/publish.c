#include "broken/publish.h"

#include "base/sort.h"
#include "mech/publish/clusters.h"
#include "mech/publish/series.h"
#include "noise/sample.h"
#include "support/testing.h"
#include "table/sheet.h"

enum { CENTRES = 20 };

typedef struct {
    tv_day_rules rules;
    tv_xy *positions; /* [timestamp] of the person at hand; NaN where absent */
} day_plan;

typedef struct {
    tv_scope *scope;
    size_t people, timestamps;
    day_plan plan;
    tv_xy *positions;          /* [person][timestamp] */
    tv_xy (*centres)[CENTRES]; /* [timestamp] */
    size_t *centre_count;
    uint8_t *routes; /* [person][timestamp] */
    tv_entropy entropy;
} base_run;

static tv_status keep_day(const void *data, const tv_day *day, tv_bins *bins) {
    (void)bins;
    const day_plan *plan = data;
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++)
        plan->positions[at->timestamp] = (tv_xy){at->x, at->y};
    return TV_OK;
}

static tv_status take_positions(base_run *run, const tv_table *table) {
    TV_ALLOC(run->scope, run->positions, run->people * run->timestamps);
    for (size_t i = 0; i < run->people * run->timestamps; i++) run->positions[i].x = NAN;
    for (size_t person = 0; person < run->people; person++) {
        tv_unit unit = {0};
        run->plan.positions = run->positions + person * run->timestamps;
        TV_TRY(tv_table_timeline(run->scope, table, person, &unit.track));
        TV_TRY(tv_tally_days(&run->plan, &unit, keep_day, NULL, 0));
    }
    return TV_OK;
}

static tv_status cluster(base_run *run, size_t t, tv_weighted_point *points) {
    size_t present = 0, *count = &run->centre_count[t];
    for (size_t i = t; i < run->people * run->timestamps; i += run->timestamps)
        if (!isnan(run->positions[i].x)) points[present++] = (tv_weighted_point){run->positions[i], 1};
    *count = CENTRES;
    TV_TRY(tv_kmeans(run->scope->ctx, points, present, 0, run->centres[t], count));
    float x[CENTRES], y[CENTRES];
    for (size_t c = 0; c < *count; c++)
        x[c] = (float)run->centres[t][c].x, y[c] = (float)run->centres[t][c].y;
    for (size_t i = t; i < run->people * run->timestamps; i += run->timestamps)
        run->routes[i] = isnan(run->positions[i].x)
                             ? TV_ABSENT
                             : (uint8_t)tv_nearest_centre(x, y, *count, run->positions[i]);
    return TV_OK;
}

/* Leaves the distinct routes first in run->routes, and fillers after them. */
static tv_status list_routes(base_run *run, double *counts) {
    require(run->people && run->timestamps, "there is nothing to list");
    tv_interner distinct = tv_interner_new(run->scope);
    for (size_t person = 0; person < run->people; person++) {
        uint32_t route;
        TV_TRY(tv_intern(&distinct, run->routes + person * run->timestamps, run->timestamps, &route));
        counts[route]++;
    }
    memcpy(run->routes, distinct.keys.bytes, distinct.keys.size);
    for (size_t i = distinct.keys.size; i < run->people * run->timestamps; i++) {
        size_t choices = run->centre_count[i % run->timestamps];
        run->routes[i] = choices ? (uint8_t)tv_entropy_below(&run->entropy, choices) : TV_ABSENT;
    }
    return TV_OK;
}

/* Gives the routes in rising order of their noisy counts, and the counts in that order. */
static tv_status add_noise(base_run *run, double *counts, size_t padded, double epsilon, tv_pair *order) {
    double *coefficients = test_array(run->scope, padded, sizeof *coefficients);
    tv_haar(counts, padded, coefficients);
    for (size_t i = 0; i < padded; i++)
        coefficients[i] +=
            (double)tv_discrete_laplace(&run->entropy, (uint64_t)ceil((log2((double)padded) + 1) / epsilon));
    tv_haar_inverse(coefficients, padded, counts);
    for (size_t r = 0; r < run->people; r++)
        order[r] = (tv_pair){tv_key_of_double(coefficients[r] = counts[r]), r};
    TV_TRY(tv_sort_pairs(run->scope->ctx, order, run->people));
    for (size_t i = 0; i < run->people; i++) counts[i] = coefficients[order[i].value];
    return tv_isotonic(run->scope->ctx, counts, run->people);
}

static tv_published_route route_of(const base_run *run, size_t route, double count) {
    tv_position *positions = test_array(run->scope, run->timestamps, sizeof *positions);
    for (size_t t = 0; t < run->timestamps; t++) {
        uint8_t centre = run->routes[route * run->timestamps + t];
        positions[t] =
            centre == TV_ABSENT ? TV_NOWHERE : tv_unproject(&run->plan.rules.plane, run->centres[t][centre]);
    }
    int64_t whole = llround(fmax(0, count));
    return (tv_published_route){whole, whole, whole, positions};
}

tv_status test_base_publish(tv_scope *scope, const tv_table *table, const tv_publish_settings *settings,
                            double epsilon, tv_publication *publication) {
    tv_region world = {-180 * TV_E7, -90 * TV_E7, 180 * TV_E7, 90 * TV_E7};
    base_run run = {scope, table->person_count, settings->times.count};
    run.plan.rules = (tv_day_rules){settings->times, TV_HOUR, 1, settings->region ? *settings->region : world,
                                    tv_plane_at(table->position[0])};
    if (settings->zone) run.plan.rules.zone = *settings->zone;
    size_t padded = 1;
    while (padded < run.people) padded *= 2;
    tv_weighted_point *points = test_array(scope, run.people, sizeof *points);
    double *counts = test_array(scope, padded, sizeof *counts);
    tv_pair *order = test_array(scope, run.people, sizeof *order);
    run.centres = test_array(scope, run.timestamps, sizeof *run.centres);
    run.centre_count = test_array(scope, run.timestamps, sizeof *run.centre_count);
    run.routes = test_array(scope, run.people, run.timestamps);

    TV_TRY(tv_entropy_fresh(scope->ctx, &run.entropy));
    TV_TRY(take_positions(&run, table));
    for (size_t t = 0; t < run.timestamps; t++) TV_TRY(cluster(&run, t, points));
    TV_TRY(list_routes(&run, counts));
    TV_TRY(add_noise(&run, counts, padded, epsilon, order));

    *publication = (tv_publication){
        {run.plan.rules.region, true}, settings->times, TV_HOUR, 1, CENTRES, run.timestamps, run.people};
    publication->routes = test_array(scope, run.people, sizeof *publication->routes);
    for (size_t i = 0; i < run.people; i++)
        publication->routes[run.people - 1 - i] = route_of(&run, order[i].value, counts[i]);
    return TV_OK;
}
