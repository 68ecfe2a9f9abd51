#include "mech/publish/likeness.h"

#include "base/parallel.h"

typedef struct {
    const tv_clusters *clusters;
    tv_routes routes, days;
    const double *people;
    tv_route_finder *finder;
    float *matrix;
    double *to_crowd; /* [worker][route], and in the end their sum in the first row */
    double least_to_crowd;
} comparison;

TV_VECTORISED static tv_status compare_days(void *data, size_t begin, size_t end, int worker) {
    const comparison *c = data;
    size_t count = c->routes.count;
    float gaps[TV_MOST_ROUTES];
    double *sums = c->to_crowd + (size_t)worker * count;
    for (size_t i = begin; i < end; i++) {
        tv_day day;
        tv_day_of_route(c->clusters, c->days.clusters + i * c->clusters->timestamp_count, &day);
        tv_route_gaps(c->finder, &day, gaps);
        double people = c->people[i];
        for (size_t r = 0; r < count; r++) sums[r] += people * gaps[r];
    }
    return TV_OK;
}

TV_VECTORISED static tv_status compare_routes(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const comparison *c = data;
    for (size_t r = begin; r < end; r++) {
        tv_day day;
        tv_day_of_route(c->clusters, c->routes.clusters + r * c->clusters->timestamp_count, &day);
        float gaps[TV_MOST_ROUTES], *row = c->matrix + r * c->routes.count;
        tv_route_gaps(c->finder, &day, gaps);
        for (size_t other = 0; other < c->routes.count; other++)
            row[other] = (float)(c->to_crowd[r] + c->to_crowd[other] - c->least_to_crowd) - gaps[other];
    }
    return TV_OK;
}

tv_status tv_unlikeness(tv_scope *scope, const tv_clusters *clusters, tv_routes routes, tv_routes days,
                        const double *people, float **matrix) {
    TV_SCOPE(scratch, scope->ctx);
    size_t count = routes.count, workers = (size_t)scope->ctx->threads;
    comparison c = {clusters, routes, days, people, .least_to_crowd = INFINITY};
    TV_TRY(tv_route_finder_new(scratch, clusters, routes, &c.finder));
    TV_ALLOC(scope, c.matrix, count * count);
    TV_ALLOC(scratch, c.to_crowd, workers * count);
    TV_TRY(tv_parallel(scope->ctx, days.count, 0, compare_days, &c));
    double total = 0;
    for (size_t i = 0; i < days.count; i++) total += people[i];
    for (size_t i = count; i < workers * count; i++) c.to_crowd[i % count] += c.to_crowd[i];
    for (size_t r = 0; r < count; r++) c.least_to_crowd = fmin(c.least_to_crowd, c.to_crowd[r] /= total);
    *matrix = c.matrix;
    return tv_parallel(scope->ctx, count, 0, compare_routes, &c);
}
