/* Margins only feed the model, so every unit counts alike in them and no bound has to be chosen. */
#include "base/parallel.h"
#include "geo/point_index.h"
#include "mech/flows/inquiry.h"
#include "mech/flows/shrink.h"

enum { NEIGHBOURS = 8, ZONES_PER_BATCH = 256, SAMPLED_TRIPS = 1500000, LEAST_SAMPLED_UNITS = 30000 };

/* Margins are no whole numbers, so they are shrunk on a scale on which whole numbers are fine steps. */
static const double SHRUNK_DEVIATION = 64;

typedef struct {
    const tv_zone_label *zones;
    const double *values;
    float *means;
    tv_point_index index;
} averaging;

static tv_status average_zones(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const averaging *work = data;
    for (size_t zone = begin; zone < end; zone++) {
        tv_neighbour near[NEIGHBOURS + 1];
        double sum = 0;
        for (size_t i =
                 tv_points_nearest(&work->index, work->zones[zone].centre, INFINITY, NEIGHBOURS + 1, near);
             i--;)
            if (near[i].index != zone) sum += work->values[near[i].index];
        work->means[zone] = (float)(sum / NEIGHBOURS);
    }
    return TV_OK;
}

/* For each zone, the mean of the values in the zones nearest to it. */
static tv_status mean_around(const tv_inquiry *inquiry, const double *values, float *means) {
    TV_SCOPE(scratch, inquiry->scope->ctx);
    averaging work = {inquiry->settings->zones->labels.items, values, means};
    TV_TRY(tv_point_index_build(scratch, &work.zones->centre, sizeof *work.zones, inquiry->zone_count,
                                &work.index));
    return tv_parallel(scratch->ctx, inquiry->zone_count, ZONES_PER_BATCH, average_zones, &work);
}

/* Replaces the noisy values with estimates. Uses `expected` up. */
static tv_status shrink_margin(const tv_inquiry *inquiry, tv_noisy *noisy, float *expected, double doubt) {
    TV_SCOPE(scratch, inquiry->scope->ctx);
    double scale = SHRUNK_DEVIATION / noisy->deviation;
    for (size_t i = 0; i < noisy->count; i++) noisy->values[i] *= scale, expected[i] *= (float)scale;
    const tv_shrinker *shrinker;
    tv_evidence evidence = {noisy->count,     noisy->values,     expected,
                            SHRUNK_DEVIATION, inquiry->gaussian, doubt};
    TV_TRY(tv_shrinker_fit(scratch, evidence, &shrinker));
    for (size_t i = 0; i < noisy->count; i++) noisy->values[i] = tv_shrink(shrinker, i).value / scale;
    return TV_OK;
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    return sum;
}

/* No zone or period is ruled out altogether. */
static void scale_to(double *values, size_t count, double total) {
    double sum = sum_of(values, count), least = sum > 0 ? 1e-4 * sum / (double)count : 1;
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] + least) * total / (sum + least * (double)count);
}

static tv_status ask_margins(tv_inquiry *inquiry, const float *zone_weights, const double *shares,
                             tv_noisy *noisy) {
    inquiry->head.zone_weights =
        tv_plan_append(&inquiry->plan, zone_weights, inquiry->zone_count * sizeof *zone_weights);
    const tv_statistic statistics[TV_MARGINS] = {
        {"trip ends by zone", shares[TV_BY_ZONE], 1, TV_FILL, inquiry->zone_count},
        {"trips by distance", shares[TV_BY_DISTANCE], 1, TV_FILL, TV_DISTANCE_BANDS},
        {"trips by period", shares[TV_BY_PERIOD], 1, TV_FILL, tv_period_count(&inquiry->settings->periods)},
    };
    return tv_inquire(inquiry->scope, inquiry, &tv_flows_margins_tally, statistics, TV_MARGINS, noisy);
}

/* A zone is expected to be like those around it, as far as they stand out from the noise. */
static tv_status estimate_zones(tv_inquiry *inquiry, tv_noisy *noisy, float *expected) {
    double noise_around = noisy->deviation / sqrt(NEIGHBOURS);
    TV_TRY(mean_around(inquiry, noisy->values, expected));
    for (size_t zone = 0; zone < inquiry->zone_count; zone++)
        expected[zone] = (float)fmax(expected[zone] - noise_around, noise_around / 4);
    TV_TRY(shrink_margin(inquiry, noisy, expected, 0.5));
    for (size_t zone = 0; zone < inquiry->zone_count; zone++)
        inquiry->busy_zones +=
            noisy->values[zone] > fmax(noisy->deviation, 0.1 * inquiry->location.units / inquiry->trips);
    inquiry->departures = noisy->values;
    scale_to(inquiry->departures, inquiry->zone_count, inquiry->trips);
    return TV_OK;
}

/* A few busy zones fill most of each person's L2 norm. Asking again with those weighed down brings out the
 * others. */
static tv_status sharpen_zones(tv_inquiry *inquiry, float *weights, float *expected) {
    size_t count = inquiry->zone_count;
    double *departures = inquiry->departures, quiet = 1e-3 * inquiry->trips, along = 0, length = 0;
    TV_TRY(mean_around(inquiry, departures, expected));
    for (size_t zone = 0; zone < count; zone++) {
        double guess = 0.85 * departures[zone] + 0.15 * expected[zone];
        weights[zone] = (float)(1 / sqrt(guess + quiet));
        expected[zone] = (float)guess * weights[zone];
    }
    tv_noisy noisy[TV_MARGINS];
    TV_TRY(ask_margins(inquiry, weights, (double[TV_MARGINS]){tv_gaussian_share(inquiry, 0.42)}, noisy));
    for (size_t zone = 0; zone < count; zone++)
        along += noisy->values[zone] * expected[zone], length += (double)expected[zone] * expected[zone];
    for (size_t zone = 0; zone < count; zone++) expected[zone] *= (float)(fmax(along, 0) / length);
    TV_TRY(shrink_margin(inquiry, noisy, expected, 0.4));
    for (size_t zone = 0; zone < count; zone++) departures[zone] = noisy->values[zone] / weights[zone];
    scale_to(departures, count, inquiry->trips);
    return TV_OK;
}

static tv_status estimate_periods(tv_inquiry *inquiry, tv_noisy *noisy) {
    float *expected;
    TV_ALLOC(inquiry->scope, expected, noisy->count);
    double mean = fmax(sum_of(noisy->values, noisy->count), noisy->deviation) / (double)noisy->count;
    for (size_t period = 0; period < noisy->count; period++) expected[period] = (float)mean;
    TV_TRY(shrink_margin(inquiry, noisy, expected, 0.4));
    inquiry->period_shares = noisy->values;
    scale_to(inquiry->period_shares, noisy->count, 1);
    return TV_OK;
}

static void choose_shares(const tv_inquiry *inquiry, double *shares) {
    double strength = tv_inquiry_strength(inquiry), left = tv_session_share_left(inquiry->session);
    double periods = tv_period_count(&inquiry->settings->periods);
    if (inquiry->gaussian) {
        shares[TV_BY_ZONE] = tv_gaussian_share(inquiry, 0.12);
        shares[TV_BY_DISTANCE] = tv_gaussian_share(inquiry, 0.05);
        shares[TV_BY_PERIOD] = tv_gaussian_share(inquiry, 0.08);
    } else {
        shares[TV_BY_ZONE] = left * TV_CLAMP((inquiry->by_person ? 0.8 : 0.4) *
                                                 sqrt(fmin((double)inquiry->zone_count, 1000) / strength),
                                             0.01, 0.45);
        shares[TV_BY_DISTANCE] = left * TV_CLAMP(2 / sqrt(strength), 0.002, 0.06);
        shares[TV_BY_PERIOD] = left * TV_CLAMP(0.5 * sqrt(periods / strength), 0.002, 0.12);
    }
    if (periods == 1) shares[TV_BY_PERIOD] = 0;
}

tv_status tv_flows_measure_margins(tv_inquiry *inquiry) {
    float *weights, *expected;
    TV_ALLOC(inquiry->scope, weights, inquiry->zone_count);
    TV_ALLOC(inquiry->scope, expected, inquiry->zone_count);
    for (size_t zone = 0; zone < inquiry->zone_count; zone++) weights[zone] = 1;
    double shares[TV_MARGINS];
    tv_noisy noisy[TV_MARGINS];
    /* Where zones are too many to pair them all, no unit can be spared in choosing among them. */
    double enough = fmax(SAMPLED_TRIPS * inquiry->location.units / inquiry->trips, LEAST_SAMPLED_UNITS);
    tv_inquiry_sample(inquiry, inquiry->zone_count > TV_MOST_PAIRED_ZONES ? INFINITY : enough);
    choose_shares(inquiry, shares);
    TV_TRY(ask_margins(inquiry, weights, shares, noisy));
    TV_TRY(estimate_zones(inquiry, &noisy[TV_BY_ZONE], expected));
    inquiry->by_distance = noisy[TV_BY_DISTANCE];
    if (noisy[TV_BY_PERIOD].count) TV_TRY(estimate_periods(inquiry, &noisy[TV_BY_PERIOD]));
    return inquiry->gaussian ? sharpen_zones(inquiry, weights, expected) : TV_OK;
}
