#include "mech/publish/clusters.h"

static const double LEAST_GAP_METRES = 150, LEAST_SPREAD_METRES = 500;
enum { ROUNDS_FOR_A_PERIOD = 3 };

static size_t nearest_of(const tv_xy *centres, size_t count, tv_xy point) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (tv_xy_distance(centres[i], point) < tv_xy_distance(centres[best], point)) best = i;
    return best;
}

static void set_centres(tv_clusters *clusters, size_t period, const tv_xy *centres) {
    for (size_t c = 0; c < clusters->count; c++)
        clusters->x[period][c] = (float)centres[c].x, clusters->y[period][c] = (float)centres[c].y;
}

static void weigh(tv_clusters *clusters, const tv_density *density) {
    double total = 0;
    set_centres(clusters, 0, clusters->pooled);
    memset(clusters->weight, 0, sizeof clusters->weight);
    for (const tv_weighted_point *cell = density->cells; cell < density->cells + density->count; cell++) {
        clusters->weight[tv_nearest_centre(clusters->x[0], clusters->y[0], clusters->count, cell->at)] +=
            cell->weight;
        total += cell->weight;
    }
    for (size_t c = 0; c < clusters->count; c++)
        clusters->weight[c] = fmax(clusters->weight[c] / total, 1e-9);
}

/* Orders the centres so that each is followed by the nearest of those left. */
static void chain(tv_xy *centres, size_t count) {
    for (size_t i = 1; i < count; i++) {
        tv_xy *next = &centres[i + nearest_of(centres + i, count - i, centres[i - 1])], moved = centres[i];
        centres[i] = *next, *next = moved;
    }
}

/* Also numbers the clusters district by district, so that routes with a near prefix are near in the list. */
static tv_status find_districts(tv_context *ctx, tv_clusters *clusters) {
    tv_weighted_point points[TV_MOST_CLUSTERS] = {0};
    tv_xy centres[TV_MOST_DISTRICTS] = {0};
    size_t district[TV_MOST_CLUSTERS] = {0}, placed = 0;
    for (size_t c = 0; c < clusters->count; c++)
        points[c] = (tv_weighted_point){clusters->pooled[c], clusters->weight[c]};
    TV_TRY(tv_kmeans(ctx, points, clusters->count, 0, centres, &clusters->district_count));
    chain(centres, clusters->district_count);
    for (size_t c = 0; c < clusters->count; c++)
        district[c] = nearest_of(centres, clusters->district_count, points[c].at);
    for (size_t d = 0; d < clusters->district_count; d++)
        for (size_t c = 0; c < clusters->count; c++) {
            if (district[c] != d) continue;
            clusters->pooled[placed] = points[c].at;
            clusters->weight[placed] = points[c].weight;
            clusters->district[placed++] = (uint8_t)d;
        }
    return TV_OK;
}

static void measure_distances(tv_clusters *clusters) {
    double mean_square = 0;
    for (size_t c = 0; c < clusters->count; c++) {
        clusters->middle.x += clusters->weight[c] * clusters->pooled[c].x;
        clusters->middle.y += clusters->weight[c] * clusters->pooled[c].y;
    }
    for (size_t a = 0; a < clusters->count; a++)
        for (size_t b = 0; b <= a; b++) {
            double distance = tv_xy_distance(clusters->pooled[a], clusters->pooled[b]);
            double band = 2 * log2(fmax(1, distance / TV_SHORTEST_BAND_METRES));
            clusters->band[a][b] = clusters->band[b][a] = (uint8_t)fmin(band, TV_BANDS - 1);
            mean_square += 2 * clusters->weight[a] * clusters->weight[b] * distance * distance;
        }
    clusters->spread = fmax(sqrt(mean_square), LEAST_SPREAD_METRES);
}

/* Runs k-means on each period's own grid, from the pooled centres. A centre that hardly shifts is kept, or
 * someone who stays at home would seem to wander. */
static tv_status fit_periods(tv_context *ctx, const tv_density *density, tv_clusters *clusters) {
    TV_SCOPE(scratch, ctx);
    tv_weighted_point *cells;
    TV_ALLOC(scratch, cells, density->count);
    for (size_t period = 0; period < density->period_count; period++) {
        tv_xy centres[TV_MOST_CLUSTERS];
        memcpy(centres, clusters->pooled, sizeof centres);
        for (size_t i = 0; i < density->count; i++)
            cells[i] = (tv_weighted_point){density->cells[i].at,
                                           density->period_weight[period * density->count + i]};
        TV_TRY(tv_kmeans_refine(ctx, cells, density->count, ROUNDS_FOR_A_PERIOD, centres, clusters->count));
        for (size_t c = 0; c < clusters->count; c++)
            if (tv_xy_distance(centres[c], clusters->pooled[c]) < LEAST_GAP_METRES)
                centres[c] = clusters->pooled[c];
        set_centres(clusters, period, centres);
    }
    return TV_OK;
}

tv_status tv_find_clusters(tv_context *ctx, const tv_density *density, size_t timestamps, size_t count,
                           size_t district_count, tv_clusters *clusters) {
    clusters->count = TV_CLAMP(count, 1, TV_MOST_CLUSTERS);
    clusters->district_count = TV_CLAMP(district_count, 1, TV_MOST_DISTRICTS);
    clusters->period_count = density->period_count;
    clusters->timestamp_count = timestamps;
    TV_TRY(
        tv_kmeans(ctx, density->cells, density->count, LEAST_GAP_METRES, clusters->pooled, &clusters->count));
    weigh(clusters, density);
    TV_TRY(find_districts(ctx, clusters));
    measure_distances(clusters);
    for (size_t t = 0; t < timestamps; t++)
        for (int k = 0; k < TV_WAVES; k++)
            clusters->wave[t][k] = (float)cos(M_PI * k * ((double)t + 0.5) / (double)timestamps);
    return fit_periods(ctx, density, clusters);
}

void tv_route_of_day(const tv_clusters *clusters, const tv_day *day, uint8_t *route) {
    memset(route, TV_ABSENT, clusters->timestamp_count);
    size_t cluster = 0, last_period = SIZE_MAX;
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        size_t period = tv_period_of(at->timestamp, clusters->timestamp_count, clusters->period_count);
        if (period != last_period || !tv_same_spot(at - 1, at))
            cluster = tv_nearest_centre(clusters->x[period], clusters->y[period], clusters->count,
                                        (tv_xy){at->x, at->y});
        route[at->timestamp] = (uint8_t)cluster, last_period = period;
    }
}

void tv_day_of_route(const tv_clusters *clusters, const uint8_t *route, tv_day *day) {
    day->count = 0;
    for (uint32_t t = 0; t < clusters->timestamp_count; t++) {
        if (route[t] == TV_ABSENT) continue;
        tv_xy centre = tv_cluster_centre(clusters, t, route[t]);
        day->at[day->count++] = (tv_sighting){t, (float)centre.x, (float)centre.y};
    }
}
