/* Each case is small enough to work out on paper. */
#include "support/testing.h"

#include "mech/decoy/chance.h"
#include "mech/decoy/filters.h"

#define LINE(...) ((tv_line){(tv_xy[]){__VA_ARGS__}, sizeof((tv_xy[]){__VA_ARGS__}) / sizeof(tv_xy)})

static void a_line_turns_where_either_axis_changes_sign(void **state) {
    (void)state;
    size_t turns[8];
    /* East, north, west, south: x turns back at the third point and y at the fourth. */
    assert_int_equal(tv_turning_points(LINE({0, 0}, {500, 0}, {500, 500}, {0, 500}, {0, 100}), 40, turns), 2);
    assert_int_equal(turns[0], 2);
    assert_int_equal(turns[1], 3);
    assert_int_equal(tv_turning_points(LINE({0, 0}, {300, 300}, {600, 0}), 40, turns), 1);
    assert_int_equal(turns[0], 1);
    /* A staircase is monotonic, and jitter on a street that runs due north is no turn. */
    assert_int_equal(tv_turning_points(LINE({0, 0}, {200, 0}, {200, 200}, {400, 200}, {400, 400}), 40, turns),
                     0);
    assert_int_equal(tv_turning_points(LINE({0, 0}, {9, 100}, {-8, 200}, {7, 300}, {-9, 400}), 40, turns), 0);
    assert_int_equal(tv_turning_points(LINE({5, 5}), 40, turns), 0);
}

static void hours_overlap_on_a_clock(void **state) {
    (void)state;
    assert_near(tv_time_overlap((tv_hours){8, 12}, (tv_hours){10, 16}), 2.0 / 8, 1e-12);
    assert_near(tv_time_overlap((tv_hours){10, 16}, (tv_hours){8, 12}), 2.0 / 8, 1e-12);
    assert_near(tv_time_overlap((tv_hours){8, 12}, (tv_hours){9, 10}), 1.0 / 4, 1e-12);
    assert_near(tv_time_overlap((tv_hours){8, 12}, (tv_hours){12, 13}), 0, 1e-12);
    assert_near(tv_time_overlap((tv_hours){22, 26}, (tv_hours){1, 3}), 1.0 / 5, 1e-12);
    assert_near(tv_time_overlap((tv_hours){-2, 2}, (tv_hours){22, 26}), 1, 1e-12);
    /* These share 0 to 2 and 10 to 14. */
    assert_near(tv_time_overlap((tv_hours){0, 14}, (tv_hours){10, 26}), 6.0 / 24, 1e-12);
    assert_near(tv_time_overlap((tv_hours){3, 90}, (tv_hours){1, 7}), 6.0 / 24, 1e-12);
}

static void common_points_must_come_in_order(void **state) {
    (void)state;
    tv_line street = LINE({0, 0}, {100, 0}, {200, 0}, {300, 0});
    assert_near(tv_common_share(street, LINE({0, 30}, {100, 30}, {200, 90}, {300, 30}), 50), 3.0 / 4, 0);
    assert_near(tv_common_share(street, LINE({0, 30}, {100, 30}, {200, 90}, {300, 30}), 20), 0, 0);
    assert_near(tv_common_share(street, LINE({300, 0}, {200, 0}, {100, 0}, {0, 0}), 50), 1.0 / 4, 0);
    assert_near(tv_common_share(street, LINE({100, 0}, {0, 0}, {300, 0}), 50), 2.0 / 3, 0);
    assert_near(tv_common_share(street, LINE({0, 0}, {1, 0}, {2, 0}, {3, 0}), 50), 1.0 / 4, 0);
}

static void triangles_fill_the_enclosed_area(void **state) {
    (void)state;
    tv_line street = LINE({0, 0}, {100, 0});
    assert_near(tv_enclosed_area(street, street), 0, 0);
    assert_near(tv_enclosed_area(street, LINE({0, 40}, {30, 40}, {100, 40})), 4000, 1e-9);
    assert_near(tv_enclosed_area(street, LINE({0, 0}, {50, 60}, {100, 0})), 3000, 1e-9);
    assert_near(tv_enclosed_area(LINE({0, 0}, {100, 0}, {100, 100}), LINE({0, 0}, {0, 100}, {100, 100})),
                10000, 1e-9);
    /* The two halves of a bow tie add up, where a signed area would cancel. */
    assert_near(tv_enclosed_area(street, LINE({0, 20}, {100, -20})), 2 * 500, 1e-9);
    assert_near(tv_enclosed_area(street, LINE({50, 30})), 1500, 1e-9);
}

static void meaning_is_the_mean_of_best_matches(void **state) {
    (void)state;
    tv_kinds kinds = {3, (float[]){1, 0.75F, 0.25F, 0.75F, 1, 0.5F, 0.25F, 0.5F, 1}};
    tv_kinds_passed first = {{0}, 1}, others = {{1, 2}, 2}, none = {0};
    assert_near(tv_meaning_similarity(&kinds, &first, &others), (0.75 + 0.75 + 0.25) / 3, 1e-12);
    assert_near(tv_meaning_similarity(&kinds, &others, &others), 1, 0);
    assert_near(tv_meaning_similarity(&kinds, &first, &none), 0, 0);
    assert_near(tv_meaning_similarity(&kinds, &none, &none), 1, 0);
}

/* 700 m due east. */
static tv_passage street_at(double north, double hour) {
    tv_passage passage = {.length = 700, .hours = {hour, hour + 6}};
    for (size_t i = 0; i < TV_PASSAGE_POINTS; i++) passage.points[i] = (tv_xy){100.0 * (double)i, north};
    return passage;
}

static int steps_between(tv_thresholds thresholds, const tv_ground *ground, tv_passage model,
                         tv_passage other) {
    tv_plane plane = tv_plane_at((tv_position){0, 0});
    tv_filters filters = tv_filters_for(&thresholds, ground, &plane, model);
    return tv_loosening_needed(&filters, &other);
}

static void filters_loosen_in_a_fixed_order(void **state) {
    (void)state;
    const tv_ground nothing = {0};
    const tv_thresholds usual = {0.5, 0.6, 0.6, 50, 50}, wide = {0.5, 0.6, 0.6, 50, 500};
    tv_passage model = street_at(0, 8), detour = street_at(0, 8);
    for (size_t i = 2; i < 6; i++) detour.points[i].y = 200;
    assert_int_equal(steps_between(usual, &nothing, model, street_at(20, 9)), 0);  /* overlap 5/7 */
    assert_int_equal(steps_between(usual, &nothing, model, street_at(20, 11)), 1); /* 3/9 */
    assert_int_equal(steps_between(usual, &nothing, model, street_at(20, 20)), 2);
    assert_int_equal(steps_between(wide, &nothing, model, detour), 5); /* 4 of 8 points in common */
    assert_int_equal(steps_between(usual, &nothing, model, street_at(60, 8)), 6);
    assert_int_equal(steps_between(usual, &nothing, model, street_at(90, 8)), 7);
    assert_int_equal(steps_between(usual, &nothing, model, street_at(150, 8)), 8);
    assert_int_equal(steps_between(usual, &nothing, model, street_at(300, 8)), 9);
}

static void streets_differ_by_the_places_on_them(void **state) {
    TEST_SCOPE();
    tv_plane plane = tv_plane_at((tv_position){0, 0});
    tv_span categories[] = {tv_span_of("cafe"), tv_span_of("amenity=restaurant"), tv_span_of("dentist"),
                            tv_span_of("qqq")};
    tv_place items[TV_COUNT(categories)];
    for (uint32_t i = 0; i < TV_COUNT(items); i++)
        items[i] = (tv_place){tv_unproject(&plane, (tv_xy){300, 200.0 * i}), .category = i};
    tv_wordnet *wordnet;
    tv_ground ground;
    assert_ok(tv_wordnet_open(scope, NULL, &wordnet));
    assert_ok(tv_ground_survey(scope, &(tv_table){0}, &ground));
    assert_ok(tv_ground_add_places(
        &ground, &(tv_places){TV_COUNT(items), TV_COUNT(categories), items, categories}, wordnet));
    /* A cafe is a restaurant, which is the eighth of entity, physical entity, object, whole, artifact,
     * structure, building, restaurant. */
    assert_near(ground.kinds.similarity[1], 2.0 * 8 / (9 + 8), 1e-6);
    const tv_thresholds by_meaning = {0, 0, 0.6, 1, 1e4};
    assert_int_equal(steps_between(by_meaning, &ground, street_at(0, 8), street_at(200, 8)), 0);
    assert_int_equal(steps_between(by_meaning, &ground, street_at(0, 8), street_at(400, 8)), 3);
    assert_int_equal(steps_between(by_meaning, &ground, street_at(0, 8), street_at(600, 8)), 4);
}

static void chances_count_imbalance_and_sampling_error(void **state) {
    (void)state;
    tv_chance certain = tv_chance_of_guess((tv_popularity[]){{30, 1e9}, {10, 1e9}}, 2, 1, 0);
    assert_near(certain.expected, 0.75, 1e-3);
    assert_near(certain.high, 0.75, 1e-3);
    /* The share of one of two crowds of 16 is Beta(16, 16): 0.0700 from a half on average, and within 0.1694
     * of it 19 times in 20. */
    tv_chance mean = {0};
    for (uint64_t seed = 0; seed < 100; seed++) {
        tv_chance chance = tv_chance_of_guess((tv_popularity[]){{16, 16}, {16, 16}}, 2, 1, seed);
        mean.expected += chance.expected / 100, mean.high += chance.high / 100;
    }
    assert_near(mean.expected, 0.57, 0.003);
    assert_between(mean.high, 0.665, 0.69);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_turns_where_either_axis_changes_sign),
        cmocka_unit_test(hours_overlap_on_a_clock),
        cmocka_unit_test(common_points_must_come_in_order),
        cmocka_unit_test(triangles_fill_the_enclosed_area),
        cmocka_unit_test(meaning_is_the_mean_of_best_matches),
        cmocka_unit_test(filters_loosen_in_a_fixed_order),
        cmocka_unit_test(streets_differ_by_the_places_on_them),
        cmocka_unit_test(chances_count_imbalance_and_sampling_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
