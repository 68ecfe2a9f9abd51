#include "mech/publish/shape.h"

static const double FULL_SPREADS = 1.5; /* the distance that counts as 1 */
static const double KIND_SPREADS = 0.7; /* between neighbouring kinds */

static void cap(double *values, size_t count) {
    double norm = 0;
    for (size_t i = 0; i < count; i++) norm += fabs(values[i]);
    for (size_t i = 0; norm > 1 && i < count; i++) values[i] /= norm;
}

/* Over the pairs of sightings that are `lag` timestamps apart with no absence between; negative if none. */
static double mean_distance(const tv_day *day, size_t lag, float most) {
    float sum = 0, pairs = 0;
#pragma omp simd reduction(+ : sum, pairs)
    for (size_t i = lag; i < day->count; i++) {
        const tv_sighting *from = &day->at[i - lag], *to = &day->at[i];
        float east = to->x - from->x, north = to->y - from->y, distance = sqrtf(east * east + north * north);
        float unbroken = to->timestamp - from->timestamp == (uint32_t)lag ? 1 : 0;
        sum += unbroken * TV_MIN(distance, most), pairs += unbroken;
    }
    return pairs ? sum / pairs : -1;
}

static void find_kind(const tv_clusters *clusters, const tv_day *day, double *kind) {
    tv_xy low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY}, mean = {0};
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        low = (tv_xy){TV_MIN(low.x, at->x), TV_MIN(low.y, at->y)};
        high = (tv_xy){TV_MAX(high.x, at->x), TV_MAX(high.y, at->y)};
        mean.x += at->x, mean.y += at->y;
    }
    mean = (tv_xy){mean.x / (double)day->count, mean.y / (double)day->count};
    double step = KIND_SPREADS * clusters->spread, last = TV_KIND_SIDE - 1 - 1e-6;
    double range = TV_MIN(tv_xy_distance(low, high) / step, last);
    double out = TV_MIN(tv_xy_distance(mean, clusters->middle) / step, last);
    for (int row = (int)range; row <= (int)range + 1; row++)
        for (int column = (int)out; column <= (int)out + 1; column++)
            kind[row * TV_KIND_SIDE + column] = (1 - fabs(range - row)) * (1 - fabs(out - column));
}

tv_day_shape tv_day_shape_of(const tv_clusters *clusters, const tv_day *day) {
    tv_day_shape shape = {0};
    double full = FULL_SPREADS * clusters->spread, before = 0;
    for (size_t i = 0; i < TV_LAGS; i++) {
        double mean = mean_distance(day, (size_t)1 << i, (float)(2 * full));
        if (mean < 0) break;
        shape.drift[i] = (mean - before) / full;
        before = mean;
    }
    double scale = 1 / ((double)day->count * full);
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        double east = (at->x - clusters->middle.x) * scale, north = (at->y - clusters->middle.y) * scale;
        for (size_t k = 0; k < TV_WAVES; k++) {
            shape.sway[k] += clusters->wave[at->timestamp][k] * east;
            shape.sway[TV_WAVES + k] += clusters->wave[at->timestamp][k] * north;
        }
    }
    find_kind(clusters, day, shape.kind);
    cap(shape.drift, TV_LAGS);
    cap(shape.sway, TV_SWAYS);
    return shape;
}
