#include "mech/publish/nearest.h"

tv_status tv_route_finder_new(tv_scope *scope, const tv_clusters *clusters, tv_routes routes,
                              tv_route_finder **finder) {
    size_t timestamps = clusters->timestamp_count, blocks = (routes.count + TV_LANES - 1) / TV_LANES;
    size_t size = sizeof **finder + blocks * timestamps * sizeof(tv_lanes);
    tv_route_finder *made = *finder = tv_alloc(scope, 1, size);
    if (!made) return TV_FAILED;
    *made = (tv_route_finder){size, routes.count, timestamps, (float)clusters->spread, INFINITY};
    for (size_t r = routes.count; r < TV_MOST_ROUTES; r++) made->alone[r] = INFINITY;
    for (size_t r = 0; r < routes.count; r++) {
        tv_day day;
        tv_day_of_route(clusters, routes.clusters + r * timestamps, &day);
        made->alone[r] = (float)day.count * made->spread * made->spread;
        made->least_alone = TV_MIN(made->least_alone, made->alone[r]);
        for (const tv_sighting *at = day.at; at < day.at + day.count; at++) {
            tv_lanes *lanes = &made->lanes[r / TV_LANES * timestamps + at->timestamp];
            lanes->x[r % TV_LANES] = at->x, lanes->y[r % TV_LANES] = at->y, lanes->present[r % TV_LANES] = 1;
            made->blocks_at[at->timestamp] |= UINT32_C(1) << r / TV_LANES;
        }
    }
    return TV_OK;
}

/* Starts from the cost of sharing no timestamp, so that the day's absences take no work. The day's own part
 * of that, which is the same for all routes, is left out. */
__attribute__((always_inline)) static inline void cost_block(const tv_route_finder *finder, const tv_day *day,
                                                             size_t first, float *restrict cost) {
    const tv_lanes *block = finder->lanes + first / TV_LANES * finder->timestamp_count;
    float shared = 2 * finder->spread * finder->spread;
    memcpy(cost, finder->alone + first, TV_LANES * sizeof *cost);
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        const tv_lanes *lanes = &block[at->timestamp];
        float x = at->x, y = at->y;
        /* Keeps GCC from merging two rounds of the outer loop, after which it vectorises neither. */
        __asm__("" : "+r"(at));
        for (size_t i = 0; i < TV_LANES; i++) {
            float east = lanes->x[i] - x, north = lanes->y[i] - y;
            cost[i] += lanes->present[i] * (east * east + north * north - shared);
        }
    }
}

TV_VECTORISED void tv_route_gaps(const tv_route_finder *finder, const tv_day *day, float *gaps) {
    float scale = 1 / (finder->spread * finder->spread), own = (float)day->count;
    for (size_t first = 0; first < finder->count; first += TV_LANES) {
        float cost[TV_LANES];
        cost_block(finder, day, first, cost);
        for (size_t i = 0; i < TV_LANES; i++) cost[i] = sqrtf(fabsf(cost[i] * scale + own));
        memcpy(gaps + first, cost, TV_MIN(TV_LANES, finder->count - first) * sizeof *gaps);
    }
}

TV_VECTORISED static size_t nearest_in(const tv_route_finder *finder, const tv_day *day, uint32_t blocks,
                                       float *its_cost) {
    float least[TV_LANES];
    uint32_t best[TV_LANES] = {0};
    for (size_t i = 0; i < TV_LANES; i++) least[i] = INFINITY;
    for (; blocks; blocks &= blocks - 1) {
        uint32_t first = (uint32_t)__builtin_ctz(blocks) * TV_LANES;
        float cost[TV_LANES];
        cost_block(finder, day, first, cost);
        for (size_t i = 0; i < TV_LANES; i++) {
            uint32_t better = cost[i] < least[i] ? first : 0; /* blocks rise, so a maximum needs no branch */
            best[i] = TV_MAX(best[i], better);
            least[i] = cost[i] < least[i] ? cost[i] : least[i];
        }
    }
    float cheapest = INFINITY;
#pragma omp simd reduction(min : cheapest)
    for (size_t i = 0; i < TV_LANES; i++) cheapest = TV_MIN(least[i], cheapest);
    uint32_t route = (uint32_t)finder->count - 1;
#pragma omp simd reduction(min : route)
    for (uint32_t i = 0; i < TV_LANES; i++) {
        uint32_t candidate = (best[i] + i) | -(uint32_t)(least[i] != cheapest);
        route = TV_MIN(route, candidate);
    }
    *its_cost = cheapest;
    return route;
}

/* Routes that share no timestamp with the day cost least_alone or more, so they seldom need a look. */
size_t tv_nearest_route(const tv_route_finder *finder, const tv_day *day) {
    uint32_t all = UINT32_MAX >> (31 - (finder->count - 1) / TV_LANES), sharing = 0;
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++)
        sharing |= finder->blocks_at[at->timestamp];
    float cost;
    size_t route = nearest_in(finder, day, sharing, &cost);
    return sharing == all || cost < finder->least_alone ? route : nearest_in(finder, day, all, &cost);
}

double tv_route_distance(const tv_route_finder *finder, size_t route, const tv_day *day) {
    double sum = 0, shared = 0;
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        const tv_lanes *lanes = &finder->lanes[route / TV_LANES * finder->timestamp_count + at->timestamp];
        size_t i = route % TV_LANES;
        sum += lanes->present[i] * tv_xy_distance((tv_xy){lanes->x[i], lanes->y[i]}, (tv_xy){at->x, at->y});
        shared += lanes->present[i];
    }
    return shared > 0 ? sum / shared : finder->spread;
}
