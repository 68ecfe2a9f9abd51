#include "base/rng.h"
#include "geo/point_index.h"
#include "support/testing.h"

enum { WANTED = 20 };

static tv_position scattered(tv_rng *rng, double lat, double lon, double degrees) {
    return tv_position_of_degrees(lat + degrees * tv_rng_normal(rng), lon + degrees * tv_rng_normal(rng));
}

static void agree_with_brute_force(tv_scope *scope, size_t count, double lat, double lon, double degrees) {
    tv_context *ctx = scope->ctx;
    tv_rng rng = tv_rng_new(count, 0);
    tv_position *positions = test_array(scope, count, sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i] = i % 3 == 2 ? positions[i / 2] : scattered(&rng, lat, lon, degrees);
    tv_point_index index;
    assert_ok(tv_point_index_build(scope, positions, sizeof *positions, count, &index));
    tv_neighbour *all = test_array(scope, count, sizeof *all), nearest[WANTED];
    tv_neighbours within = {0};
    for (int question = 0; question < 10; question++) {
        tv_position centre = scattered(&rng, lat, lon, degrees);
        double radius = degrees * 1e5 * tv_rng_uniform(&rng);
        size_t inside = 0;
        for (size_t i = 0; i < count; i++) {
            all[i] = (tv_neighbour){(uint32_t)i, tv_distance(centre, positions[i])};
            inside += all[i].distance <= radius;
        }
        tv_neighbours_sort(all, count);
        assert_int_equal(tv_points_nearest(&index, centre, INFINITY, WANTED, nearest), TV_MIN(count, WANTED));
        for (size_t i = 0; i < TV_MIN(count, WANTED); i++) {
            assert_near(nearest[i].distance, all[i].distance, 1e-6);
            assert_near(tv_distance(centre, positions[nearest[i].index]), all[i].distance, 1e-6);
        }
        assert_int_equal(tv_points_nearest(&index, centre, radius, WANTED, nearest), TV_MIN(inside, WANTED));
        assert_int_equal(tv_points_count_within(&index, centre, radius), inside);
        assert_ok(tv_points_within(scope, &index, centre, radius, &within));
        assert_int_equal(within.count, inside);
        for (size_t i = 0; i < inside; i++)
            assert_true(tv_distance(centre, positions[within.items[i].index]) <= radius);
    }
}

static void answers_are_exact_everywhere(void **state) {
    TEST_SCOPE();
    const size_t counts[] = {0, 1, 16, 17, 257, 9000};
    for (size_t i = 0; i < TV_COUNT(counts); i++) {
        agree_with_brute_force(scope, counts[i], 40.7, -74, 0.05);
        agree_with_brute_force(scope, counts[i], -17, 180, 0.05);
        agree_with_brute_force(scope, counts[i], 89.9, 0, 0.2);
        agree_with_brute_force(scope, counts[i], 0, 0, 100);
    }
}

/* A search that visited every point would take minutes here. */
static void equal_points_come_in_order_of_index(void **state) {
    TEST_SCOPE();
    enum { COUNT = 100000 };
    const tv_position spot = {10, 20};
    tv_point_index index;
    assert_ok(tv_point_index_build(scope, &spot, 0, COUNT, &index));
    tv_neighbour nearest[3];
    for (int32_t i = 0; i < COUNT; i++) {
        assert_int_equal(tv_points_nearest(&index, (tv_position){i, 20}, INFINITY, 3, nearest), 3);
        assert_int_equal(nearest[0].index, 0);
        assert_int_equal(nearest[2].index, 2);
    }
    assert_int_equal(tv_points_count_within(&index, spot, 0), COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_are_exact_everywhere),
        cmocka_unit_test(equal_points_come_in_order_of_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
