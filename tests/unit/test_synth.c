#include <stdlib.h>

#include "broken/synth.h"
#include "mech/synth/evidence.h"
#include "mech/synth/ladder.h"
#include "mech/synth/synth.h"
#include "support/privacy_loss.h"

static const tv_zone UTC;

/* Runs every round on `with`, and gives the most that any statistic moved from `without`, over its bound. */
static double worst_move(tv_scope *scope, tv_sum_source without, tv_sum_source with, tv_privacy privacy) {
    tv_context *ctx = scope->ctx;
    double worst = 0;
    tv_session *session;
    tv_location location;
    assert_ok(tv_session_open(scope, privacy, test_source_comparing(scope, without, with, &worst), &session));
    assert_ok(tv_locate(ctx, session, &TEST_TOWN_REGION, &location));
    /* So small a town is now and then refused, but only after the last round. */
    tv_status status =
        tv_gather_evidence(scope, session, &location, &UTC, test_array(scope, 1, sizeof(tv_evidence)));
    require(status == TV_OK || status == TV_REFUSED, "%s", ctx->error);
    assert_near(tv_session_share_left(session), 0, 1e-9);
    return worst;
}

/* The last person's points become a mix of the poles, the region's corners, one spot, and anywhere. */
static void scramble_loner(tv_table *table, tv_rng *rng) {
    const tv_region *box = &TEST_TOWN_REGION;
    for (size_t i = table->person_start[table->person_count - 1]; i < table->point_count; i++) {
        tv_position anywhere = {box->south + (int32_t)tv_rng_below(rng, (uint64_t)(box->north - box->south)),
                                box->west + (int32_t)tv_rng_below(rng, (uint64_t)(box->east - box->west))};
        tv_position choices[] = {
            {900000000, 0}, {box->south, box->west}, {box->north, box->east}, TEST_REMOTE_SPOT, anywhere};
        table->position[i] = choices[tv_rng_below(rng, TV_COUNT(choices))];
    }
}

static void nobody_moves_a_statistic_past_its_bound(void **state) {
    TEST_SCOPE();
    tv_rng rng = tv_rng_new(2, 0);
    /* With 30 trips each, people subtract the expected answer. */
    for (int trips = 1; trips <= 30; trips += 29) {
        tv_table without = test_town(scope, 600, trips, 0), with = test_town(scope, 600, trips, 5000);
        for (int scrambled = 0; scrambled < 2; scrambled++) {
            if (scrambled) scramble_loner(&with, &rng);
            for (int pure = 0; pure < 2; pure++)
                assert_between(worst_move(scope, tv_table_source(&without), tv_table_source(&with),
                                          (tv_privacy){1, pure ? 0 : 1e-8}),
                               0.99, 1);
        }
    }
}

static void a_trip_of_a_million_points_stays_within_the_bound(void **state) {
    TEST_SCOPE();
    tv_rng rng = tv_rng_new(3, 0);
    tv_table without = test_town(scope, 600, 1, 0), with = test_town(scope, 600, 1, 333334);
    scramble_loner(&with, &rng);
    with.trip_count = with.person_trips[with.person_count] = without.trip_count + 1;
    with.trip_start[with.trip_count] = with.point_count;
    assert_between(worst_move(scope, tv_table_source(&without), tv_table_source(&with),
                              (tv_privacy){1, 0, TV_UNIT_TRIP}),
                   0.99, 1);
}

static void half_the_noise_and_a_bound_on_trips_are_caught(void **state) {
    TEST_SCOPE();
    tv_table without = test_town(scope, 600, 1, 0), with = test_town(scope, 600, 1, 50);
    tv_privacy privacy = {1, 1e-8};
    assert_true(worst_move(scope, test_source_with_less_noise(scope, &without, 2),
                           test_source_with_less_noise(scope, &with, 2), privacy) > 1.9);
    assert_true(worst_move(scope, test_source_by_trip(&without), test_source_by_trip(&with), privacy) > 10);
}

static double share_at_spot(tv_scope *scope, tv_sum_source source) {
    tv_context *ctx = scope->ctx;
    tv_session *session;
    tv_synthesis made;
    assert_ok(tv_session_open(scope, (tv_privacy){1, 1e-8}, source, &session));
    assert_ok(tv_synthesize(scope, session, &(tv_synth_settings){&TEST_TOWN_REGION, &UTC, 2000}, &made));
    double near = 0;
    for (size_t t = 0; t < made.trips.trip_count; t++) {
        tv_track trip = tv_table_trip(&made.trips, t);
        size_t i = 0;
        while (i < trip.count && tv_distance(trip.position[i], TEST_REMOTE_SPOT) > 2000) i++;
        near += i < trip.count;
    }
    return near / (double)made.trips.trip_count;
}

static void a_loner_leaves_no_trace_unless_trips_are_the_unit(void **state) {
    TEST_SCOPE();
    tv_table table = test_town(scope, 5000, 2, 5000);
    assert_between(share_at_spot(scope, tv_table_source(&table)), 0, 0.01);
    assert_between(share_at_spot(scope, test_source_by_trip(&table)), 0.15, 1);
}

/* One step from nothing, at a rate at which no term is limited, makes each term its share of the slope. So
 * the sum is a symmetric map of the slope only if narrowing is the transpose of widening. */
static double ladder_response(tv_scope *scope, int side, tv_ladder_shape shape, size_t pushed, size_t read) {
    tv_context *ctx = scope->ctx;
    tv_ladder ladder;
    assert_ok(tv_ladder_new(scope, side, shape, &ladder));
    tv_ladder_set_steps(&ladder);
    tv_ladder_raster(&ladder)[pushed] = 1;
    tv_ladder_descend(&ladder, 0.01F, 0);
    tv_ladder_sum(&ladder);
    return tv_ladder_raster(&ladder)[read];
}

static void a_ladder_descends_along_the_true_slope(void **state) {
    TEST_SCOPE();
    tv_rng rng = tv_rng_new(4, 0);
    for (int trial = 0; trial < 200; trial++) {
        int side = 8 + (int)tv_rng_below(&rng, 30);
        tv_ladder_shape shape = {trial % 2, trial % 3, 1, 1};
        size_t a = tv_rng_below(&rng, (size_t)side * (size_t)side),
               b = tv_rng_below(&rng, (size_t)side * (size_t)side);
        double there = ladder_response(scope, side, shape, a, b);
        assert_true(there > 0);
        assert_near(ladder_response(scope, side, shape, b, a), there, 1e-6);
    }
}

static void denoising_empties_noise_and_keeps_peaks(void **state) {
    TEST_SCOPE();
    enum { CELLS = 1000, PEAKS = 50 };
    tv_rng rng = tv_rng_new(5, 0);
    double values[CELLS], shares[CELLS], in_peaks = 0;
    for (size_t i = 0; i < CELLS; i++) values[i] = tv_rng_normal(&rng) + (i < PEAKS ? 20 : 0);
    tv_denoise_shares(&(tv_answer){{CELLS, values, .deviation = 1}, TV_L2}, shares);
    for (size_t i = 0; i < PEAKS; i++) in_peaks += shares[i];
    /* Cutting the values off at 0 would leave 0.72. */
    assert_between(in_peaks, 0.88, 1);
}

/* Against the plain way: each stretch by itself, and each step's pixel from its position. */
static void steps_lie_evenly_along_their_stretches(void **state) {
    TEST_SCOPE();
    tv_canvas *canvas = test_array(scope, 1, sizeof *canvas);
    tv_canvas_even(canvas, (tv_xy){20000, 10000}, 50);
    tv_rng rng = tv_rng_new(6, 0);
    for (int line = 0; line < 200; line++) {
        tv_corners corners = {1 + tv_rng_below(&rng, 20)};
        for (size_t i = 0; i < corners.count; i++)
            corners.x[i] = (float)(3000 * tv_rng_normal(&rng)),
            corners.y[i] = (float)(3000 * tv_rng_normal(&rng));
        tv_steps steps;
        if (!tv_lay_steps(canvas, &corners, 300, &steps)) assert_int_equal(steps.count, TV_MOST_STEPS);
        for (size_t s = 0, begin = 0; s + 1 < corners.count && begin < steps.count;
             begin = steps.stretch_end[s++]) {
            tv_xy from = {corners.x[s], corners.y[s]}, to = {corners.x[s + 1], corners.y[s + 1]};
            double metres = tv_xy_distance(from, to), count = fmax(1, round(metres / 300));
            long heading = (lround(atan2(to.y - from.y, to.x - from.x) / M_PI_2) + TV_HEADINGS) % TV_HEADINGS;
            assert_int_equal(steps.stretch_end[s], fmin((double)begin + count, TV_MOST_STEPS + 1));
            for (size_t i = begin; i < TV_MIN(steps.stretch_end[s], steps.count); i++) {
                int pixel = (int)tv_canvas_pixel(
                    canvas, tv_xy_between(from, to, ((double)(i - begin) + 0.5) / count));
                int place = (int)steps.place[i];
                assert_int_equal(place / 2500, heading);
                assert_near(abs(place % 2500 / 50 - pixel / 50) + abs(place % 50 - pixel % 50), 0, 1);
                assert_near(steps.metres[i], metres / count, 0.01);
                assert_between(steps.bearing[i], 0, TV_BEARINGS - 1);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nobody_moves_a_statistic_past_its_bound),
        cmocka_unit_test(a_trip_of_a_million_points_stays_within_the_bound),
        cmocka_unit_test(half_the_noise_and_a_bound_on_trips_are_caught),
        cmocka_unit_test(a_loner_leaves_no_trace_unless_trips_are_the_unit),
        cmocka_unit_test(a_ladder_descends_along_the_true_slope),
        cmocka_unit_test(denoising_empties_noise_and_keeps_peaks),
        cmocka_unit_test(steps_lie_evenly_along_their_stretches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
