#include "support/testing.h"

#include "base/rng.h"
#include "geo/kmeans.h"

static void centres_are_weighted_means(void **state) {
    TEST_SCOPE();
    const tv_weighted_point points[] = {{{0, 0}, 3}, {{40, 0}, 1}, {{9000, 100}, 1}, {{9000, 300}, 1}};
    tv_xy centres[2];
    size_t count = 2;
    assert_ok(tv_kmeans(ctx, points, TV_COUNT(points), 0, centres, &count));
    assert_int_equal(count, 2);
    assert_near(tv_xy_distance(centres[0], (tv_xy){10, 0}), 0, 1e-9);
    assert_near(tv_xy_distance(centres[1], (tv_xy){9000, 200}), 0, 1e-9);
}

static void a_tight_crowd_gets_one_centre(void **state) {
    TEST_SCOPE();
    enum { CROWDS = 7, POINTS = 700 };
    tv_weighted_point points[POINTS];
    tv_rng rng = tv_rng_new(1, 0);
    for (size_t p = 0; p < POINTS; p++)
        points[p] = (tv_weighted_point){
            {(double)(p % CROWDS) * 2000 + 10 * tv_rng_normal(&rng), 10 * tv_rng_normal(&rng)}, 1};
    tv_xy centres[50];
    size_t count = TV_COUNT(centres);
    assert_ok(tv_kmeans(ctx, points, POINTS, 200, centres, &count));
    assert_int_equal(count, CROWDS);
    for (size_t c = 0; c < count; c++) assert_near(remainder(centres[c].x, 2000), 0, 5);
    assert_ok(tv_kmeans(ctx, points, 0, 200, centres, &count));
    assert_int_equal(count, 0);
}

static void the_first_of_the_nearest_wins(void **state) {
    (void)state;
    const float x[] = {50, -1, 1, 7}, y[] = {0, 0, 0, 0};
    assert_int_equal(tv_nearest_centre(x, y, 4, (tv_xy){0, 5}), 1);
    assert_int_equal(tv_nearest_centre(x, y, 4, (tv_xy){6, 5}), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(centres_are_weighted_means),
                                       cmocka_unit_test(a_tight_crowd_gets_one_centre),
                                       cmocka_unit_test(the_first_of_the_nearest_wins)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
