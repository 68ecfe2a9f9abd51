/* Step 2, second half: the centres that routes run through. */
#pragma once

#include "mech/publish/grid.h"

/* A route is one byte for each timestamp: a cluster, or this. */
enum { TV_ABSENT = 255, TV_MOST_CLUSTERS = 160, TV_MOST_DISTRICTS = 40, TV_BANDS = 24 };
enum { TV_WAVES = 4 };

/* A cluster keeps its number over the timestamps, though its centre may shift. Districts are groups of
 * clusters, for figures that would drown in noise cluster by cluster. */
typedef struct {
    size_t count, district_count, period_count, timestamp_count;
    tv_xy pooled[TV_MOST_CLUSTERS];
    double weight[TV_MOST_CLUSTERS]; /* on the grid; sums to 1 */
    uint8_t district[TV_MOST_CLUSTERS];
    uint8_t band[TV_MOST_CLUSTERS][TV_MOST_CLUSTERS]; /* of the distance between two, on a log scale */
    tv_xy middle;
    double spread; /* the typical distance between two people */
    float x[TV_MOST_PERIODS][TV_MOST_CLUSTERS], y[TV_MOST_PERIODS][TV_MOST_CLUSTERS];
    float wave[TV_MOST_TIMESTAMPS][TV_WAVES]; /* cosines of 0, 1, 2... half turns over the timestamps */
} tv_clusters;

#define TV_SHORTEST_BAND_METRES 300.0

/* The middle of a band; two bands make a doubling. */
static inline double tv_band_metres(size_t band) {
    return TV_SHORTEST_BAND_METRES * exp2(((double)band + 0.5) / 2);
}

static inline tv_xy tv_cluster_centre(const tv_clusters *clusters, size_t timestamp, uint8_t cluster) {
    size_t period = tv_period_of(timestamp, clusters->timestamp_count, clusters->period_count);
    return (tv_xy){clusters->x[period][cluster], clusters->y[period][cluster]};
}

/* The density must have a cell. There may be fewer clusters and districts than are asked for. */
tv_status tv_find_clusters(tv_context *ctx, const tv_density *density, size_t timestamps, size_t count,
                           size_t district_count, tv_clusters *clusters);

void tv_route_of_day(const tv_clusters *clusters, const tv_day *day, uint8_t *route);
void tv_day_of_route(const tv_clusters *clusters, const uint8_t *route, tv_day *day);
