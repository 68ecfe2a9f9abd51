/* Iterative proportional fitting, by turns to the distances and to the zones. */
#include "mech/flows/gravity.h"

#include "base/parallel.h"
#include "mech/flows/tallies.h"

enum { ROUNDS = 5, ROWS_PER_BATCH = 64 };

typedef double by_band[TV_DISTANCE_BANDS];

typedef struct {
    const tv_gravity *gravity;
    uint8_t *bands; /* of each pair */
    double *pull;   /* of each zone */
    by_band *reach; /* of each zone: the pull of all zones in each band around it */
    by_band factor;
} fitting;

static tv_status find_bands(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const fitting *f = data;
    size_t count = f->gravity->count;
    for (size_t a = begin; a < end; a++)
        for (size_t b = 0; b < count; b++)
            f->bands[a * count + b] =
                (uint8_t)tv_distance_band(f->gravity->centres[a], f->gravity->centres[b]);
    return TV_OK;
}

static tv_status find_reach(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const fitting *f = data;
    size_t count = f->gravity->count;
    for (size_t a = begin; a < end; a++) {
        /* Neighbours are mostly in one band, and would wait for each other on one sum. */
        by_band sums[4] = {0};
        for (size_t b = 0; b < count; b++) sums[b % 4][f->bands[a * count + b]] += f->pull[b];
        for (size_t band = 0; band < TV_DISTANCE_BANDS; band++)
            f->reach[a][band] = sums[0][band] + sums[1][band] + sums[2][band] + sums[3][band];
    }
    return TV_OK;
}

static void sum_bands(const fitting *f, by_band trips) {
    for (size_t band = 0; band < TV_DISTANCE_BANDS; band++) {
        trips[band] = 0;
        for (size_t a = 0; a < f->gravity->count; a++) trips[band] += f->pull[a] * f->reach[a][band];
    }
}

/* The noisy trips in each band, scaled to the total, and held near what the zones alone give where noise is
 * larger. */
static void aim_for_bands(const tv_noisy *noisy, const by_band without_distance, double total, by_band aim) {
    double seen = noisy->deviation, sum = 0;
    for (size_t band = 0; band < TV_DISTANCE_BANDS; band++)
        if (without_distance[band] > 0 && noisy->values[band] > 2 * noisy->deviation)
            seen += noisy->values[band];
    double scale = total / seen, variance = pow(noisy->deviation * scale, 2);
    for (size_t band = 0; band < TV_DISTANCE_BANDS; band++) {
        double plain = without_distance[band], trust = 4 * plain * plain / (4 * plain * plain + variance);
        double least = fmin(plain, sqrt(variance)) / 4;
        sum += aim[band] = fmax(plain + trust * (noisy->values[band] * scale - plain), least);
    }
    for (size_t band = 0; band < TV_DISTANCE_BANDS; band++) aim[band] *= total / sum;
}

/* Half a step, since each zone stands at both ends. */
static void fit_zones(const fitting *f) {
    for (size_t a = 0; a < f->gravity->count; a++) {
        double reached = 0;
        for (size_t band = 0; band < TV_DISTANCE_BANDS; band++)
            reached += f->factor[band] * f->reach[a][band];
        f->pull[a] = sqrt(f->pull[a] * f->gravity->departures[a] / reached);
    }
}

tv_status tv_fit_gravity(tv_context *ctx, const tv_gravity *gravity, float *expected) {
    TV_SCOPE(scratch, ctx);
    size_t count = gravity->count;
    fitting f = {gravity};
    TV_ALLOC(scratch, f.bands, count * count);
    TV_ALLOC(scratch, f.pull, count);
    TV_ALLOC(scratch, f.reach, count);
    TV_TRY(tv_parallel(ctx, count, ROWS_PER_BATCH, find_bands, &f));
    double total = 0;
    for (size_t a = 0; a < count; a++) total += gravity->departures[a];
    for (size_t a = 0; a < count; a++) f.pull[a] = gravity->departures[a] / sqrt(total);
    by_band trips, aim;
    for (int round = 0; round < ROUNDS; round++) {
        if (round) fit_zones(&f);
        TV_TRY(tv_parallel(ctx, count, ROWS_PER_BATCH, find_reach, &f));
        sum_bands(&f, trips);
        if (!round) aim_for_bands(gravity->by_distance, trips, total, aim);
        for (size_t band = 0; band < TV_DISTANCE_BANDS; band++)
            f.factor[band] = trips[band] > 0 ? aim[band] / trips[band] : 0;
    }
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            expected[a * count + b] = (float)(f.pull[a] * f.pull[b] * f.factor[f.bands[a * count + b]]);
    return TV_OK;
}
