#include "base/rng.h"
#include "support/testing.h"
#include "tally/locate.h"

enum { ROWS_EACH = 20 };

typedef struct {
    double lat, lon;
    int people;
} town;

/* Each person roams 3 km around their town, goes once to its airport, and has one fix at 0,0. */
static tv_table towns_table(tv_scope *scope, const town *towns, size_t count) {
    size_t rows = 0;
    for (size_t t = 0; t < count; t++) rows += (size_t)towns[t].people * ROWS_EACH;
    test_row *all = test_array(scope, rows, sizeof *all), *row = all;
    tv_rng rng = tv_rng_new(1, 0);
    for (size_t t = 0; t < count; t++) {
        tv_plane plane = tv_plane_at(tv_position_of_degrees(towns[t].lat, towns[t].lon));
        for (int i = 0; i < towns[t].people * ROWS_EACH; i++, row++) {
            tv_xy at = {3000 * tv_rng_normal(&rng), 3000 * tv_rng_normal(&rng)};
            if (i % ROWS_EACH == 1) at = (tv_xy){0, -15000};
            *row = (test_row){(int)((row - all) / ROWS_EACH), 0, i,
                              i % ROWS_EACH ? tv_unproject(&plane, at) : (tv_position){0}};
        }
    }
    return test_table(scope, all, rows, false);
}

static tv_status locate(tv_scope *scope, const tv_table *table, const tv_region *given, tv_location *location,
                        double *share_left) {
    tv_session *session;
    TV_TRY(tv_session_open(scope, (tv_privacy){1, 0}, tv_table_source(table), &session));
    tv_status status = tv_locate(scope->ctx, session, given, location);
    *share_left = tv_session_share_left(session);
    return status;
}

static tv_location check_town(tv_scope *scope, const tv_table *table, const town *sought) {
    tv_context *ctx = scope->ctx;
    tv_location location;
    double left;
    assert_ok(locate(scope, table, NULL, &location, &left));
    assert_true(tv_region_contains(&location.region, tv_position_of_degrees(sought->lat, sought->lon)));
    assert_true(tv_region_contains(&location.region, table->position[1]));
    assert_false(tv_region_contains(&location.region, (tv_position){0}));
    assert_between(tv_region_size(&location.region).x, 30000, 140000);
    assert_between(left, 0.85, 1);
    return location;
}

static void a_town_and_its_airport_are_found_anywhere(void **state) {
    TEST_SCOPE();
    enum { RUNS = 3 };
    const town towns[] = {{37.77, -122.42, 9000}, {-16.8, 180, 9000},  {51.5, 0, 9000},
                          {78.2, 15.6, 9000},     {-0.2, -78.5, 9000}, {1.875, 0.9375, 9000}};
    for (size_t t = 0; t < TV_COUNT(towns); t++) {
        tv_table table = towns_table(scope, &towns[t], 1);
        /* The count is the larger of two noisy figures, so one run may lie further above than it says. */
        double units = 0, deviation = 0;
        for (int run = 0; run < RUNS; run++) {
            tv_location location = check_town(scope, &table, &towns[t]);
            units += location.units / RUNS, deviation += location.deviation / RUNS;
        }
        assert_near(units, 9000, 11 * deviation);
    }
}

static void the_main_town_is_chosen_and_the_others_are_noted(void **state) {
    TEST_SCOPE();
    const town towns[] = {{48.85, 2.35, 7000}, {35.68, 139.7, 14000}, {-33.9, 151.2, 5000}};
    tv_table table = towns_table(scope, towns, 3);
    tv_location location;
    double left;
    assert_ok(locate(scope, &table, NULL, &location, &left));
    assert_true(tv_region_contains(&location.region, tv_position_of_degrees(35.68, 139.7)));
    assert_true(tv_location_leaves_many_out(&location));
}

static void three_people_are_refused(void **state) {
    TEST_SCOPE();
    tv_table table = towns_table(scope, &(town){52.5, 13.4, 3}, 1);
    tv_region berlin = {130000000, 520000000, 140000000, 530000000};
    tv_location location;
    double left;
    assert_int_equal(locate(scope, &table, NULL, &location, &left), TV_REFUSED);
    assert_int_equal(locate(scope, &table, &berlin, &location, &left), TV_REFUSED);
    assert_non_null(strstr(ctx->error, "What would help"));
}

static void a_region_that_misses_the_data_is_named_as_the_cause(void **state) {
    TEST_SCOPE();
    tv_table table = towns_table(scope, &(town){52.5, 13.4, 1000}, 1);
    tv_region swapped = {520000000, 130000000, 530000000, 140000000};
    tv_location location;
    double left;
    assert_int_equal(locate(scope, &table, &swapped, &location, &left), TV_REFUSED);
    assert_non_null(strstr(ctx->error, "most of the data lies outside"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_town_and_its_airport_are_found_anywhere),
        cmocka_unit_test(the_main_town_is_chosen_and_the_others_are_noted),
        cmocka_unit_test(three_people_are_refused),
        cmocka_unit_test(a_region_that_misses_the_data_is_named_as_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
