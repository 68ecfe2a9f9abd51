#include "mech/publish/nearest.h"

/* A block of routes at one timestamp. */
typedef struct {
    float x[TV_LANES], y[TV_LANES], present[TV_LANES];
} block;

/* A shelf of blocks at one timestamp: the box around each block's routes, and whether none is absent. */
typedef struct {
    float west[TV_LANES], east[TV_LANES], south[TV_LANES], north[TV_LANES], full[TV_LANES];
} shelf;

/* Beyond any distance, yet with a finite square. */
static const float FAR_AWAY = 1e15F;

/* Each of these two gives one item for each timestamp. */
static inline block *block_at(const tv_route_finder *finder, size_t number) {
    return (block *)finder->tables + number * finder->timestamp_count;
}

static inline shelf *shelf_at(const tv_route_finder *finder, size_t number) {
    return (shelf *)block_at(finder, finder->block_count) + number * finder->timestamp_count;
}

static void enter_route(tv_route_finder *finder, size_t route, const tv_day *day) {
    size_t lane = route % TV_LANES;
    finder->alone[route] = (float)day->count * finder->spread * finder->spread;
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        block *routes = block_at(finder, route / TV_LANES) + at->timestamp;
        routes->x[lane] = at->x, routes->y[lane] = at->y, routes->present[lane] = 1;
    }
}

static void enter_block(tv_route_finder *finder, size_t number) {
    size_t lane = number % TV_LANES, count = TV_MIN(TV_LANES, finder->count - number * TV_LANES);
    finder->least_alone[number] = 0;
    for (size_t t = 0; t < finder->timestamp_count; t++) {
        const block *routes = block_at(finder, number) + t;
        float west = FAR_AWAY, east = -FAR_AWAY, south = FAR_AWAY, north = -FAR_AWAY, full = 1;
        for (size_t i = 0; i < count; i++) {
            full *= routes->present[i];
            if (!routes->present[i]) continue;
            west = TV_MIN(west, routes->x[i]), east = TV_MAX(east, routes->x[i]);
            south = TV_MIN(south, routes->y[i]), north = TV_MAX(north, routes->y[i]);
        }
        shelf *boxes = shelf_at(finder, number / TV_LANES) + t;
        boxes->west[lane] = west, boxes->east[lane] = east, boxes->south[lane] = south,
        boxes->north[lane] = north;
        boxes->full[lane] = full;
        finder->least_alone[number] += full * finder->spread * finder->spread;
    }
}

tv_status tv_route_finder_new(tv_scope *scope, const tv_clusters *clusters, tv_routes routes,
                              tv_route_finder **finder) {
    size_t timestamps = clusters->timestamp_count, blocks = (routes.count + TV_LANES - 1) / TV_LANES;
    size_t shelves = (blocks + TV_LANES - 1) / TV_LANES;
    size_t size = sizeof **finder + timestamps * (blocks * sizeof(block) + shelves * sizeof(shelf));
    tv_route_finder *made = *finder = tv_alloc(scope, 1, size);
    if (!made) return TV_FAILED;
    *made = (tv_route_finder){size, routes.count, timestamps, blocks, shelves, (float)clusters->spread};
    for (size_t r = routes.count; r < TV_MOST_ROUTES; r++) made->alone[r] = INFINITY;
    for (size_t b = blocks; b < TV_MOST_BLOCKS; b++) made->least_alone[b] = INFINITY;
    for (size_t r = 0; r < routes.count; r++) {
        tv_day day;
        tv_day_of_route(clusters, routes.clusters + r * timestamps, &day);
        enter_route(made, r, &day);
    }
    for (size_t b = 0; b < blocks; b++) enter_block(made, b);
    return TV_OK;
}

/* Keeps GCC from merging two rounds of a loop over sightings, after which it vectorises neither. */
#define KEEP_ROUNDS_APART(at) __asm__("" : "+r"(at))

/* Starts from the cost of sharing no timestamp, so that the day's absences take no work. */
__attribute__((always_inline)) static inline void cost_block(const tv_route_finder *finder, const tv_day *day,
                                                             size_t number, float *restrict cost) {
    const block *first = block_at(finder, number);
    float apart = finder->spread * finder->spread, own = (float)day->count * apart;
#pragma omp simd
    for (size_t i = 0; i < TV_LANES; i++) cost[i] = finder->alone[number * TV_LANES + i] + own;
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        const block *routes = first + at->timestamp;
        float x = at->x, y = at->y;
        KEEP_ROUNDS_APART(at);
#pragma omp simd
        for (size_t i = 0; i < TV_LANES; i++) {
            float east = routes->x[i] - x, north = routes->y[i] - y;
            cost[i] += routes->present[i] * (east * east + north * north - 2 * apart);
        }
    }
}

/* For each block of a shelf, a cost that none of its routes is under. */
__attribute__((always_inline)) static inline void
bound_shelf(const tv_route_finder *finder, const tv_day *day, size_t number, float *restrict bound) {
    const shelf *first = shelf_at(finder, number);
    float apart = finder->spread * finder->spread;
#pragma omp simd
    for (size_t i = 0; i < TV_LANES; i++) bound[i] = finder->least_alone[number * TV_LANES + i];
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        const shelf *boxes = first + at->timestamp;
        float x = at->x, y = at->y;
        KEEP_ROUNDS_APART(at);
#pragma omp simd
        for (size_t i = 0; i < TV_LANES; i++) {
            float west = boxes->west[i], east = boxes->east[i], south = boxes->south[i],
                  north = boxes->north[i];
            float across = x - TV_CLAMP(x, west, east), up = y - TV_CLAMP(y, south, north);
            float square = across * across + up * up;
            bound[i] += boxes->full[i] ? square - apart : TV_MIN(square, apart);
        }
    }
}

TV_VECTORISED void tv_route_gaps(const tv_route_finder *finder, const tv_day *day, float *gaps) {
    float scale = 1 / (finder->spread * finder->spread);
    for (size_t b = 0; b < finder->block_count; b++) {
        float cost[TV_LANES];
        cost_block(finder, day, b, cost);
#pragma omp simd
        for (size_t i = 0; i < TV_LANES; i++) gaps[b * TV_LANES + i] = sqrtf(fabsf(cost[i] * scale));
    }
}

/* Floats that are not negative sort as their bits do, and a minimum of integers is the quicker. */
static inline uint32_t rank_of(float cost) {
    union {
        float cost;
        uint32_t bits;
    } size = {fabsf(cost)};
    return size.bits;
}

/* In each lane, the least cost so far and the block that has it. */
typedef struct {
    uint32_t rank[TV_LANES], block[TV_LANES];
} leaders;

__attribute__((always_inline)) static inline void try_block(const tv_route_finder *finder, const tv_day *day,
                                                            uint32_t number, leaders *restrict best) {
    float cost[TV_LANES];
    cost_block(finder, day, number, cost);
#pragma omp simd
    for (size_t i = 0; i < TV_LANES; i++) {
        uint32_t rank = rank_of(cost[i]), better = -(uint32_t)(rank < best->rank[i]);
        best->block[i] = (number & better) | (best->block[i] & ~better);
        best->rank[i] = TV_MIN(rank, best->rank[i]);
    }
}

__attribute__((always_inline)) static inline uint32_t least_of(const uint32_t *lanes) {
    uint32_t least = UINT32_MAX;
#pragma omp simd reduction(min : least)
    for (size_t i = 0; i < TV_LANES; i++) least = TV_MIN(least, lanes[i]);
    return least;
}

/* The list is in order of prefix, so a block's routes are alike. The block with the least bound is tried
 * first, and then only those that may hold a nearer route than it does. */
TV_VECTORISED size_t tv_nearest_route(const tv_route_finder *finder, const tv_day *day) {
    uint32_t bounds[TV_MOST_BLOCKS / TV_LANES][TV_LANES], lanes[TV_LANES];
    leaders best = {0};
    for (size_t i = 0; i < TV_LANES; i++) lanes[i] = best.rank[i] = UINT32_MAX;
    for (uint32_t s = 0; s < finder->shelf_count; s++) {
        float bound[TV_LANES];
        bound_shelf(finder, day, s, bound);
#pragma omp simd
        for (uint32_t i = 0; i < TV_LANES; i++) {
            /* The last bits give way to the block's number. */
            bounds[s][i] = rank_of(bound[i]) / TV_MOST_BLOCKS * TV_MOST_BLOCKS + s * TV_LANES + i;
            lanes[i] = TV_MIN(lanes[i], bounds[s][i]);
        }
    }
    try_block(finder, day, least_of(lanes) % TV_MOST_BLOCKS, &best);
    uint32_t limit = least_of(best.rank);
    uint64_t open[TV_MOST_BLOCKS / 64] = {0};
    for (size_t s = 0; s < finder->shelf_count; s++) {
        uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
        for (uint32_t i = 0; i < TV_LANES; i++) bits |= (uint32_t)(bounds[s][i] < limit) << i;
        open[s * TV_LANES / 64] |= (uint64_t)bits << s * TV_LANES % 64;
    }
    for (uint32_t word = 0; word < TV_COUNT(open); word++)
        for (uint64_t left = open[word]; left; left &= left - 1)
            try_block(finder, day, word * 64 + (uint32_t)__builtin_ctzll(left), &best);
    limit = least_of(best.rank);
#pragma omp simd
    for (uint32_t i = 0; i < TV_LANES; i++)
        lanes[i] = (best.block[i] * TV_LANES + i) | -(uint32_t)(best.rank[i] != limit);
    return least_of(lanes);
}

double tv_route_distance(const tv_route_finder *finder, size_t route, const tv_day *day) {
    float sum = 0, shared = 0;
    size_t i = route % TV_LANES;
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        const block *routes = block_at(finder, route / TV_LANES) + at->timestamp;
        float east = routes->x[i] - at->x, north = routes->y[i] - at->y;
        sum += routes->present[i] * sqrtf(east * east + north * north);
        shared += routes->present[i];
    }
    return shared > 0 ? sum / shared : finder->spread;
}
