#include "geo/kmeans.h"

#include <string.h>

#include "base/rng.h"

enum { ROUNDS = 20, TRIES_PER_SEED = 3 };

/* Floats that are not negative sort as their bits do, so one integer minimum finds distance and index. */
TV_VECTORISED size_t tv_nearest_centre(const float *x, const float *y, size_t count, tv_xy point) {
    float east = (float)point.x, north = (float)point.y;
    int64_t best = INT64_MAX;
    for (size_t c = 0; c < count; c++) {
        float square = (x[c] - east) * (x[c] - east) + (y[c] - north) * (y[c] - north);
        uint32_t bits;
        memcpy(&bits, &square, sizeof bits);
        int64_t ranked = (int64_t)((uint64_t)bits << 32 | c);
        best = TV_MIN(best, ranked);
    }
    return (uint32_t)best;
}

tv_status tv_kmeans_refine(tv_context *ctx, const tv_weighted_point *points, size_t point_count, int rounds,
                           tv_xy *centres, size_t centre_count) {
    TV_SCOPE(scratch, ctx);
    float *x, *y;
    tv_weighted_point *sums;
    TV_ALLOC(scratch, x, centre_count);
    TV_ALLOC(scratch, y, centre_count);
    TV_ALLOC(scratch, sums, centre_count);
    for (bool moved = centre_count > 0; moved && rounds > 0; rounds--) {
        for (size_t c = 0; c < centre_count; c++) {
            x[c] = (float)centres[c].x;
            y[c] = (float)centres[c].y;
            sums[c] = (tv_weighted_point){0};
        }
        for (size_t p = 0; p < point_count; p++) {
            tv_weighted_point *sum = &sums[tv_nearest_centre(x, y, centre_count, points[p].at)];
            sum->at.x += points[p].weight * points[p].at.x;
            sum->at.y += points[p].weight * points[p].at.y;
            sum->weight += points[p].weight;
        }
        moved = false;
        for (size_t c = 0; c < centre_count; c++) {
            if (!(sums[c].weight > 0)) continue;
            tv_xy mean = {sums[c].at.x / sums[c].weight, sums[c].at.y / sums[c].weight};
            moved |= mean.x != centres[c].x || mean.y != centres[c].y;
            centres[c] = mean;
        }
    }
    return TV_OK;
}

typedef struct {
    const tv_weighted_point *points;
    size_t count;
    double least_square;
    double *cost; /* of each point: its weight times the squared distance to its seed */
} seeding;

static inline double cost_with(const seeding *state, size_t point, tv_xy seed) {
    const tv_weighted_point *p = &state->points[point];
    double square = tv_xy_squared_distance(p->at, seed);
    double cost = square > state->least_square ? p->weight * square : 0;
    return TV_MIN(cost, state->cost[point]);
}

static double total_with(const seeding *state, tv_xy seed) {
    double total = 0;
    for (size_t p = 0; p < state->count; p++) total += cost_with(state, p, seed);
    return total;
}

/* Greedy k-means++: the best of a few points, each drawn in proportion to its cost. */
static tv_xy next_seed(const seeding *state, double total, tv_rng *rng) {
    tv_xy best = {0};
    double least = INFINITY;
    for (int attempt = 0; attempt < TRIES_PER_SEED; attempt++) {
        double left = tv_rng_uniform(rng) * total;
        size_t p = 0;
        while (p + 1 < state->count && (left -= state->cost[p]) >= 0) p++;
        double after = total_with(state, state->points[p].at);
        if (after < least) least = after, best = state->points[p].at;
    }
    return best;
}

tv_status tv_kmeans(tv_context *ctx, const tv_weighted_point *points, size_t point_count, double least_gap,
                    tv_xy *centres, size_t *centre_count) {
    TV_SCOPE(scratch, ctx);
    seeding state = {points, point_count, least_gap * least_gap};
    TV_ALLOC(scratch, state.cost, point_count);
    size_t heaviest = 0, found = 0;
    for (size_t p = 0; p < point_count; p++) {
        state.cost[p] = INFINITY;
        if (points[p].weight > points[heaviest].weight) heaviest = p;
    }
    tv_rng rng = tv_rng_new(0, 0);
    for (double total = (double)point_count; found < *centre_count && total > 0; found++) {
        centres[found] = found ? next_seed(&state, total, &rng) : points[heaviest].at;
        total = 0;
        for (size_t p = 0; p < point_count; p++)
            total += state.cost[p] = cost_with(&state, p, centres[found]);
    }
    *centre_count = found;
    return tv_kmeans_refine(ctx, points, point_count, ROUNDS, centres, found);
}
