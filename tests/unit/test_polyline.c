#include "support/testing.h"

#include "base/rng.h"
#include "geo/polyline.h"

/* 30 east, a repeated point, then 40 north. */
static const tv_xy CORNER[] = {{0, 0}, {30, 0}, {30, 0}, {30, 40}};
static const tv_line corner = {CORNER, TV_COUNT(CORNER)}, dot = {CORNER + 1, 1};

static void assert_at(tv_xy point, double x, double y) {
    assert_near(tv_xy_distance(point, (tv_xy){x, y}), 0, 1e-9);
}

static void samples_are_evenly_spaced(void **state) {
    (void)state;
    tv_xy samples[8];
    assert_near(tv_line_length(corner), 70, 0);
    tv_line_resample(corner, 8, samples);
    for (int i = 0; i < 8; i++) assert_at(samples[i], TV_MIN(i, 3) * 10, TV_MAX(i - 3, 0) * 10);
    tv_line_resample(dot, 8, samples);
    for (int i = 0; i < 8; i++) assert_at(samples[i], 30, 0);
}

static void the_closest_spot_is_never_behind(void **state) {
    (void)state;
    assert_near(tv_line_closest(corner, 0, (tv_xy){15, -5}), 0.5, 1e-12);
    assert_near(tv_line_closest(corner, 0.75, (tv_xy){15, -5}), 0.75, 1e-12);
    assert_at(tv_line_at(corner, tv_line_closest(corner, 0, (tv_xy){50, 10})), 30, 10);
    assert_near(tv_line_distance(corner, (tv_xy){33, 44}), 5, 1e-12);
    assert_near(tv_line_distance(dot, (tv_xy){33, 4}), 5, 1e-12);
}

static void simplifying_stays_within_the_tolerance(void **state) {
    (void)state;
    tv_xy walk[60] = {0};
    size_t kept[TV_COUNT(walk)];
    assert_int_equal(tv_line_simplify(corner, 1, kept), 3);
    assert_int_equal(tv_line_simplify(corner, 25, kept), 2);
    tv_rng rng = tv_rng_new(1, 0);
    for (size_t count = 1; count <= TV_COUNT(walk); count++) {
        for (size_t i = 1; i < count; i++)
            walk[i] = (tv_xy){walk[i - 1].x + tv_rng_normal(&rng), walk[i - 1].y + tv_rng_normal(&rng)};
        double tolerance = (double)(count % 3);
        size_t left = tv_line_simplify((tv_line){walk, count}, tolerance, kept);
        assert_true(kept[0] == 0 && kept[left - 1] == count - 1);
        for (size_t k = 1; k < left; k++) {
            assert_true(kept[k - 1] < kept[k]);
            for (size_t i = kept[k - 1]; i < kept[k]; i++)
                assert_true(tv_segment_squared_distance(walk[kept[k - 1]], walk[kept[k]], walk[i]) <=
                            tolerance * tolerance);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_evenly_spaced),
        cmocka_unit_test(the_closest_spot_is_never_behind),
        cmocka_unit_test(simplifying_stays_within_the_tolerance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
