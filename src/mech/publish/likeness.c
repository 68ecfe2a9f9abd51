#include "mech/publish/likeness.h"

#include "base/parallel.h"

typedef struct {
    const tv_clusters *clusters;
    tv_routes routes, days;
    const double *people;
    tv_route_finder *finder;
    float *matrix;
    float *gaps;  /* [worker][route] */
    double *sums; /* [worker][route] */
} comparison;

static tv_status compare_days(void *data, size_t begin, size_t end, int worker) {
    const comparison *c = data;
    size_t count = c->routes.count;
    float *gaps = c->gaps + (size_t)worker * count;
    double *sums = c->sums + (size_t)worker * count;
    for (size_t i = begin; i < end; i++) {
        tv_day day;
        tv_day_of_route(c->clusters, c->days.clusters + i * c->clusters->timestamp_count, &day);
        tv_route_gaps(c->finder, &day, gaps);
        double people = c->people[i];
        for (size_t r = 0; r < count; r++) sums[r] += people * gaps[r];
    }
    return TV_OK;
}

static tv_status compare_routes(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const comparison *c = data;
    for (size_t r = begin; r < end; r++) {
        tv_day day;
        tv_day_of_route(c->clusters, c->routes.clusters + r * c->clusters->timestamp_count, &day);
        tv_route_gaps(c->finder, &day, c->matrix + r * c->routes.count);
    }
    return TV_OK;
}

tv_status tv_unlikeness(tv_scope *scope, const tv_clusters *clusters, tv_routes routes, tv_routes days,
                        const double *people, float **matrix) {
    TV_SCOPE(scratch, scope->ctx);
    size_t count = routes.count, workers = (size_t)scope->ctx->threads;
    comparison c = {clusters, routes, days, people};
    TV_TRY(tv_route_finder_new(scratch, clusters, routes, &c.finder));
    TV_ALLOC(scope, c.matrix, count * count);
    TV_ALLOC(scratch, c.gaps, workers * count);
    TV_ALLOC(scratch, c.sums, workers * count);
    TV_TRY(tv_parallel(scope->ctx, days.count, 0, compare_days, &c));
    TV_TRY(tv_parallel(scope->ctx, count, 0, compare_routes, &c));

    double total = 0, least = INFINITY, *to_crowd = c.sums;
    for (size_t i = 0; i < days.count; i++) total += people[i];
    for (size_t i = count; i < workers * count; i++) to_crowd[i % count] += c.sums[i];
    for (size_t r = 0; r < count; r++) least = fmin(least, to_crowd[r] /= total);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            c.matrix[a * count + b] = (float)(to_crowd[a] + to_crowd[b] - least) - c.matrix[a * count + b];
    *matrix = c.matrix;
    return TV_OK;
}
