#include "base/rng.h"
#include "mech/publish/nearest.h"
#include "mech/publish/series.h"
#include "support/testing.h"
#include "tally/bins.h"

static const tv_region REGION = {-1000000, -1000000, 1000000, 1000000};

typedef struct {
    int64_t minute;
    double metres_north;
} fix;

typedef struct {
    tv_day_rules rules;
    double *north; /* of the last day, at each timestamp */
} recorder;

static tv_status record(const void *plan, const tv_day *day, tv_bins *bins) {
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        ((const recorder *)plan)->north[at->timestamp] = at->y;
        tv_add(bins, (size_t)lroundf(fabsf(at->y) / 1000), 1.0 / (double)day->count);
    }
    return TV_OK;
}

/* Fills `north`, with -1 for absence, and gives the unit's weight by kilometre. */
static tv_bins sample(tv_scope *scope, tv_timetable times, const char *zone, size_t most_days,
                      const fix *fixes, size_t count, double *north) {
    tv_context *ctx = scope->ctx;
    recorder plan = {{times, TV_HOUR, most_days, REGION, tv_region_plane(&REGION)}, north};
    assert_ok(tv_zone_load(ctx, zone, &plan.rules.zone));
    int64_t *time = test_array(scope, count, sizeof *time);
    tv_position *position = test_array(scope, count, sizeof *position);
    for (size_t i = 0; i < count; i++)
        time[i] = fixes[i].minute * TV_MINUTE,
        position[i] = tv_unproject(&plan.rules.plane, (tv_xy){0, fixes[i].metres_north});
    for (size_t t = 0; t < times.count; t++) north[t] = -1;
    tv_bins bins;
    assert_ok(tv_bins_new(scope, &(tv_statistic){.cell_count = 12}, &bins));
    assert_ok(tv_tally_days(&plan, &(tv_unit){{time, position, count}}, record, &bins, 1));
    return bins;
}

static void gaps_are_crossed_held_or_left_empty(void **state) {
    TEST_SCOPE();
    const fix fixes[] = {{50, 0},     {70, 1000},  {240, 1100},  {440, 5000},
                         {450, 6000}, {590, 7000}, {600, 900000}};
    /* Crossed at 1, held to 4, absent between far fixes, a short trip at 7 and 8, outside the region at 10.
     */
    const double expected[] = {0, 500, 1000, 1100, 1100, -1, -1, 5000, 6000, 7000, -1, -1};
    double north[TV_COUNT(expected)];
    for (int typical = 0; typical < 2; typical++) {
        sample(scope, (tv_timetable){typical, 0, TV_HOUR, TV_COUNT(north)}, NULL, 1, fixes, TV_COUNT(fixes),
               north);
        for (size_t t = 0; t < TV_COUNT(north); t++) assert_near(north[t], expected[t], 0.1);
    }
}

static void a_person_weighs_one_over_at_most_so_many_days(void **state) {
    TEST_SCOPE();
    fix fixes[10];
    double north[2];
    for (int day = 0; day < 10; day++) fixes[day] = (fix){day * 1440 + 480, day * 1000};
    for (size_t most = 1; most <= 12; most++) {
        tv_bins bins =
            sample(scope, (tv_timetable){true, 8 * TV_HOUR, TV_HOUR, 2}, NULL, most, fixes, 10, north);
        assert_int_equal(bins.touched_count, TV_MIN(most, 10));
        assert_near(tv_bins_norm(&bins, TV_L1), 1, 1e-9);
    }
}

static void the_only_day_in_the_window_is_found(void **state) {
    TEST_SCOPE();
    const fix fixes[] = {{0, 0}, {40 * 1440 + 480, 3000}, {90 * 1440, 6000}, {365 * 1440, 9000}};
    double north[2];
    sample(scope, (tv_timetable){true, 8 * TV_HOUR, TV_HOUR, 2}, NULL, 1, fixes, TV_COUNT(fixes), north);
    assert_near(north[0], 3000, 0.1);
}

static void a_night_follows_the_clock_over_midnight_and_its_change(void **state) {
    TEST_SCOPE();
    int64_t midnight =
        tv_day_of_date((tv_date){2026, 3, 29}) * 1440; /* Berlin goes from +1 to +2 at 01:00 UTC */
    const fix fixes[] = {
        {midnight - 120, 1000}, {midnight, 2000}, {midnight + 60, 3000}, {midnight + 180, 4000}};
    double north[4];
    sample(scope, (tv_timetable){true, 23 * TV_HOUR, 2 * TV_HOUR, 4}, "Europe/Berlin", 1, fixes, 4, north);
    for (int t = 0; t < 4; t++) assert_near(north[t], 1000 * (t + 1), 0.1);
}

static void haar_is_exact_and_one_count_moves_l_plus_one(void **state) {
    (void)state;
    double values[] = {5, 3, 0, 8, 1, 1, 9, 2}, coefficients[8], back[8], moved[8];
    const double expected[] = {29, 3, 0, -9, 2, -8, 0, 7};
    tv_haar(values, 8, coefficients);
    tv_haar_inverse(coefficients, 8, back);
    for (size_t i = 0; i < 8; i++) {
        assert_near(coefficients[i], expected[i], 0);
        assert_near(back[i], values[i], 0);
        values[i]++;
        tv_haar(values, 8, moved);
        values[i]--;
        double norm = 0;
        for (size_t k = 0; k < 8; k++) norm += fabs(moved[k] - coefficients[k]);
        assert_near(norm, 4, 0);
    }
}

static double min_max_mean(const double *values, size_t count, size_t m) {
    double least = INFINITY;
    for (size_t j = m; j < count; j++) {
        double most = -INFINITY, sum = 0;
        for (size_t i = j + 1; i--;) most = fmax(most, (sum += values[i]) / (double)(j - i + 1));
        least = fmin(least, most);
    }
    return least;
}

static void isotonic_regression_is_the_min_max_formula(void **state) {
    TEST_SCOPE();
    tv_rng rng = tv_rng_new(1, 0);
    for (size_t count = 1; count <= 40; count++) {
        double values[40], fitted[40];
        for (size_t i = 0; i < count; i++) fitted[i] = values[i] = (double)i / 4 + 3 * tv_rng_normal(&rng);
        assert_ok(tv_isotonic(ctx, fitted, count));
        for (size_t m = 0; m < count; m++) assert_near(fitted[m], min_max_mean(values, count, m), 1e-9);
    }
}

static void smoothing_keeps_a_rhythm_and_drops_noise(void **state) {
    TEST_SCOPE();
    tv_rng rng = tv_rng_new(1, 0);
    double truth[64], series[64], error = 0;
    for (int t = 0; t < 64; t++)
        series[t] = (truth[t] = 50 + 30 * cos(M_PI * (t + 0.5) / 32)) + 10 * tv_rng_normal(&rng);
    assert_ok(tv_smooth(ctx, series, 1, 64, 10));
    for (int t = 0; t < 64; t++) error += tv_square(series[t] - truth[t]) / 64;
    assert_between(sqrt(error), 0, 5);
}

/* Among many series, noise alone makes a rhythm in some. That would empty a quiet district at times. */
static void smoothing_invents_no_rhythm_among_many_series(void **state) {
    TEST_SCOPE();
    enum { SERIES = 20, LENGTH = 12, RUNS = 200 };
    tv_rng rng = tv_rng_new(1, 0);
    int swinging = 0;
    for (int run = 0; run < RUNS; run++) {
        double series[SERIES][LENGTH], swing = 0;
        for (int s = 0; s < SERIES; s++)
            for (int t = 0; t < LENGTH; t++) series[s][t] = tv_rng_normal(&rng);
        assert_ok(tv_smooth(ctx, (double *)series, SERIES, LENGTH, 1));
        for (int s = 0; s < SERIES; s++)
            for (int t = 0; t < LENGTH; t++) swing = fmax(swing, fabs(series[s][t] - series[s][0]));
        swinging += swing > 1;
    }
    assert_between(swinging, 0, 0.1 * RUNS);
}

static double plain_cost(const tv_clusters *clusters, const uint8_t *a, const uint8_t *b) {
    double cost = 0;
    for (size_t t = 0; t < clusters->timestamp_count; t++)
        cost += a[t] == b[t] ? 0
                : a[t] == TV_ABSENT || b[t] == TV_ABSENT
                    ? tv_square(clusters->spread)
                    : tv_square(tv_xy_distance(tv_cluster_centre(clusters, t, a[t]),
                                               tv_cluster_centre(clusters, t, b[t])));
    return cost;
}

/* Where `brief`, routes are present at one or two timestamps, and listed in order of those. */
static void check_nearest_routes(tv_scope *scope, bool brief) {
    tv_context *ctx = scope->ctx;
    enum { LENGTH = 7, LISTED = 300, ASKED = 300 };
    tv_rng rng = tv_rng_new(1, 0);
    tv_clusters *clusters = test_array(scope, 1, sizeof *clusters);
    clusters->period_count = 1, clusters->timestamp_count = LENGTH, clusters->spread = 3000;
    for (int c = 0; c < 30; c++)
        clusters->x[0][c] = (float)(2000 * tv_rng_normal(&rng)),
        clusters->y[0][c] = (float)(2000 * tv_rng_normal(&rng));
    uint8_t routes[LISTED + ASKED][LENGTH];
    for (size_t r = 0; r < LISTED + ASKED; r++)
        for (size_t t = 0; t < LENGTH; t++)
            routes[r][t] = tv_rng_below(&rng, 3) ? (uint8_t)tv_rng_below(&rng, 30) : TV_ABSENT;
    for (size_t r = 0; brief && r < LISTED + ASKED; r++) {
        size_t start = r < LISTED ? r / 128 * 2 : r % LENGTH;
        memset(routes[r], TV_ABSENT, LENGTH);
        for (size_t t = start; t < TV_MIN(start + 1 + r % 2, LENGTH); t++)
            routes[r][t] = (uint8_t)(r < LISTED ? start + r % 2 : tv_rng_below(&rng, 30));
    }
    tv_route_finder *finder;
    assert_ok(tv_route_finder_new(scope, clusters, (tv_routes){LISTED, (uint8_t *)routes}, &finder));
    for (size_t asked = 0; asked < LISTED + ASKED; asked++) {
        tv_day day;
        float gaps[TV_MOST_ROUTES];
        tv_day_of_route(clusters, routes[asked], &day);
        tv_route_gaps(finder, &day, gaps);
        double found = plain_cost(clusters, routes[asked], routes[tv_nearest_route(finder, &day)]);
        for (size_t r = 0; r < LISTED; r++) {
            double cost = plain_cost(clusters, routes[asked], routes[r]);
            assert_between(found, 0, cost + 100);
            assert_near(gaps[r], sqrt(cost) / clusters->spread, 0.01);
        }
    }
}

static void the_nearest_route_is_the_nearest(void **state) {
    TEST_SCOPE();
    check_nearest_routes(scope, false);
    check_nearest_routes(scope, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_are_crossed_held_or_left_empty),
        cmocka_unit_test(a_person_weighs_one_over_at_most_so_many_days),
        cmocka_unit_test(the_only_day_in_the_window_is_found),
        cmocka_unit_test(a_night_follows_the_clock_over_midnight_and_its_change),
        cmocka_unit_test(haar_is_exact_and_one_count_moves_l_plus_one),
        cmocka_unit_test(isotonic_regression_is_the_min_max_formula),
        cmocka_unit_test(smoothing_keeps_a_rhythm_and_drops_noise),
        cmocka_unit_test(smoothing_invents_no_rhythm_among_many_series),
        cmocka_unit_test(the_nearest_route_is_the_nearest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
