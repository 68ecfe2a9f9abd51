#include "mech/publish/nearest.h"

enum { BLOCK = 64 }; /* routes whose costs are held in registers together */
enum { X, Y, PRESENT, ROWS };

static inline size_t row_at(const tv_route_finder *finder, size_t timestamp, size_t row) {
    return (1 + timestamp * ROWS + row) * finder->stride;
}

tv_status tv_route_finder_new(tv_scope *scope, const tv_clusters *clusters, tv_routes routes,
                              tv_route_finder **finder) {
    size_t timestamps = clusters->timestamp_count, stride = (routes.count + BLOCK - 1) / BLOCK * BLOCK;
    size_t size = sizeof **finder + (1 + timestamps * ROWS) * stride * sizeof(float);
    tv_route_finder *made = *finder = tv_alloc(scope, 1, size);
    if (!made) return TV_FAILED;
    *made = (tv_route_finder){size, routes.count, stride, (float)clusters->spread};
    for (size_t r = routes.count; r < stride; r++) made->rows[r] = INFINITY;
    for (size_t r = 0; r < routes.count; r++) {
        tv_day day;
        tv_day_of_route(clusters, routes.clusters + r * timestamps, &day);
        made->rows[r] = (float)day.count * made->spread * made->spread;
        for (const tv_sighting *at = day.at; at < day.at + day.count; at++) {
            made->rows[row_at(made, at->timestamp, X) + r] = at->x;
            made->rows[row_at(made, at->timestamp, Y) + r] = at->y;
            made->rows[row_at(made, at->timestamp, PRESENT) + r] = 1;
        }
    }
    return TV_OK;
}

/* Starts from the cost of sharing no timestamp, so that the day's absences take no work. The day's own part
 * of that, which is the same for all routes, is left out. */
__attribute__((always_inline)) static inline void cost_block(const tv_route_finder *finder, const tv_day *day,
                                                             size_t first, float cost[BLOCK]) {
    float shared = 2 * finder->spread * finder->spread;
    memcpy(cost, finder->rows + first, BLOCK * sizeof *cost);
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        const float *x = finder->rows + row_at(finder, at->timestamp, X) + first;
        const float *y = x + finder->stride, *present = y + finder->stride;
        for (size_t i = 0; i < BLOCK; i++) {
            float east = x[i] - at->x, north = y[i] - at->y;
            cost[i] += present[i] * (east * east + north * north - shared);
        }
    }
}

TV_VECTORISED void tv_route_gaps(const tv_route_finder *finder, const tv_day *day, float *gaps) {
    float scale = 1 / (finder->spread * finder->spread), own = (float)day->count;
    for (size_t first = 0; first < finder->count; first += BLOCK) {
        float cost[BLOCK];
        cost_block(finder, day, first, cost);
        for (size_t i = 0; i < BLOCK; i++) cost[i] = sqrtf(fabsf(cost[i] * scale + own));
        memcpy(gaps + first, cost, TV_MIN(BLOCK, finder->count - first) * sizeof *gaps);
    }
}

TV_VECTORISED size_t tv_nearest_route(const tv_route_finder *finder, const tv_day *day) {
    float least[BLOCK];
    uint32_t best[BLOCK] = {0};
    for (size_t i = 0; i < BLOCK; i++) least[i] = INFINITY;
    for (uint32_t first = 0; first < finder->count; first += BLOCK) {
        float cost[BLOCK];
        cost_block(finder, day, first, cost);
        for (size_t i = 0; i < BLOCK; i++) {
            best[i] = cost[i] < least[i] ? first : best[i];
            least[i] = cost[i] < least[i] ? cost[i] : least[i];
        }
    }
    size_t lane = 0;
    for (size_t i = 1; i < BLOCK; i++) lane = least[i] < least[lane] ? i : lane;
    return best[lane] + lane;
}

double tv_route_distance(const tv_route_finder *finder, size_t route, const tv_day *day) {
    double sum = 0, shared = 0;
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        const float *x = finder->rows + row_at(finder, at->timestamp, X) + route;
        double present = x[PRESENT * finder->stride];
        sum += present * tv_xy_distance((tv_xy){*x, x[finder->stride]}, (tv_xy){at->x, at->y});
        shared += present;
    }
    return shared > 0 ? sum / shared : finder->spread;
}
