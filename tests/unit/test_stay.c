#include "base/rng.h"
#include "geo/nearby.h"
#include "stay/stays.h"
#include "stay/strays.h"
#include "stay/trips.h"
#include "support/testing.h"

enum { MOST_FIXES = 2000 };

/* One person's fixes on the equator, placed by minutes, and by metres east. */
typedef struct {
    test_row rows[MOST_FIXES];
    size_t count;
} diary;

static tv_position east_by(double metres) {
    return tv_position_of_degrees(0, 10 + metres / TV_METRES_PER_E7 / TV_E7);
}

static void fix(diary *day, double minute, double metres) {
    day->rows[day->count++] = (test_row){.time = (int64_t)(minute * TV_MINUTE), .position = east_by(metres)};
}

/* A fix each minute, both ends included. */
static void go(diary *day, int from_minute, int to_minute, double from, double to) {
    for (int minute = from_minute; minute <= to_minute; minute++)
        fix(day, minute, from + (to - from) * (minute - from_minute) / (to_minute - from_minute));
}

static size_t kept_of(tv_scope *scope, const diary *day) {
    tv_table table = test_table(scope, day->rows, day->count, false);
    return tv_drop_strays(table.time, table.position, table.point_count);
}

static tv_stays stays_of(tv_scope *scope, const diary *day) {
    tv_context *ctx = scope->ctx;
    tv_table table = test_table(scope, day->rows, day->count, false);
    tv_stays stays = {0};
    assert_ok(tv_person_stays(scope, &table, 0, TV_USUAL_STAY_RULES, &stays));
    return stays;
}

static tv_table trips_of(tv_scope *scope, const diary *day, bool named) {
    tv_context *ctx = scope->ctx;
    tv_table table = test_table(scope, day->rows, day->count, named);
    assert_ok(tv_cut_into_trips(scope, &table));
    return table;
}

static void quick_distance_agrees_everywhere(void **state) {
    (void)state;
    tv_rng rng = tv_rng_new(1, 0);
    for (int i = 0; i < 100000; i++) {
        double lat = 182 * tv_rng_uniform(&rng) - 91, lon = i % 2 ? 180 : 360 * tv_rng_uniform(&rng);
        double spread = pow(10, 2 - 6 * tv_rng_uniform(&rng));
        tv_position a = tv_position_of_degrees(lat, lon);
        tv_position b =
            tv_position_of_degrees(lat + spread * tv_rng_normal(&rng), lon + spread * tv_rng_normal(&rng));
        assert_near(sqrt(tv_squared_distance(a, b)), tv_distance(a, b), 1e-4 * tv_distance(a, b) + 1e-6);
    }
}

static void strays_go_and_their_neighbours_stay(void **state) {
    TEST_SCOPE();
    for (size_t run = 1; run <= 3; run++)
        for (size_t at = 0; at <= 10; at++) {
            diary day = {0};
            for (size_t i = 0; i < 10 + run; i++)
                fix(&day, (double)i, i >= at && i < at + run ? 800e3 : 300.0 * (double)i);
            tv_table trips = trips_of(scope, &day, false);
            assert_int_equal(trips.trip_count, 1);
            assert_int_equal(trips.point_count, 10);
            for (size_t i = 0; i < 10; i++) assert_true(tv_within(trips.position[i], east_by(0), 5000));
        }
}

static void a_stray_beside_a_silence_goes(void **state) {
    TEST_SCOPE();
    const double minutes[] = {10, 300, 599};
    const size_t kept[] = {20, 21, 20}; /* with hours on both sides, it may be a real day trip */
    for (size_t i = 0; i < TV_COUNT(minutes); i++) {
        diary day = {0};
        go(&day, 0, 9, 0, 0), fix(&day, minutes[i], 800e3), go(&day, 600, 609, 0, 0);
        assert_int_equal(kept_of(scope, &day), kept[i]);
    }
}

static void flights_are_kept(void **state) {
    TEST_SCOPE();
    diary tracked = {0}, unseen = {0};
    go(&tracked, 0, 20, 0, 0), go(&tracked, 21, 80, 15e3, 900e3), go(&tracked, 81, 140, 885e3, 0);
    assert_int_equal(kept_of(scope, &tracked), tracked.count);
    go(&unseen, 0, 20, 0, 0), go(&unseen, 300, 320, 4000e3, 4000e3);
    assert_int_equal(kept_of(scope, &unseen), unseen.count);
    assert_int_equal(trips_of(scope, &unseen, false).trip_count, 1);
}

static void a_night_is_found_wherever_the_walk_home_put_the_circle(void **state) {
    TEST_SCOPE();
    for (int start = -400; start < -300; start += 5) {
        diary day = {0};
        for (int metres = start; metres < 0; metres += 10) fix(&day, metres / 80.0, metres);
        fix(&day, 0, 0), fix(&day, 540, 20), fix(&day, 541, 400);
        tv_stays stays = stays_of(scope, &day);
        assert_int_equal(stays.count, 1);
        assert_true(tv_within(stays.items[0].position, east_by(10), 5));
    }
}

static void jitter_and_blips_do_not_split_a_stay(void **state) {
    TEST_SCOPE();
    tv_rng rng = tv_rng_new(2, 0);
    diary day = {0};
    for (int minute = 0; minute <= 600; minute++)
        fix(&day, minute, minute == 300 ? 900 : 30 * tv_rng_normal(&rng));
    tv_stays stays = stays_of(scope, &day);
    assert_int_equal(stays.count, 1);
    assert_true(stays.items[0].end - stays.items[0].start > 580 * TV_MINUTE);
}

static void a_stay_may_surround_a_pole_or_the_antimeridian(void **state) {
    TEST_SCOPE();
    diary pole = {0}, seam = {0};
    for (int i = 0; i <= 40; i++) {
        pole.rows[pole.count++] = (test_row){0, 0, i * TV_MINUTE, tv_position_of_degrees(89.9997, 90 * i)};
        seam.rows[seam.count++] =
            (test_row){0, 0, i * TV_MINUTE, tv_position_of_degrees(0, i % 2 ? 179.9998 : -179.9998)};
    }
    tv_stays at_pole = stays_of(scope, &pole), at_seam = stays_of(scope, &seam);
    require(at_pole.count == 1 && at_seam.count == 1, "not one stay each");
    assert_true(tv_within(at_pole.items[0].position, tv_position_of_degrees(90, 0), 1));
    assert_true(tv_within(at_seam.items[0].position, tv_position_of_degrees(0, 180), 1));
}

static void places_do_not_chain(void **state) {
    TEST_SCOPE();
    tv_stay stays[] = {{.position = east_by(0)},
                       {.position = east_by(80)},
                       {.position = east_by(160)},
                       {.position = east_by(5)}};
    assert_ok(tv_group_places(scope->ctx, stays, TV_COUNT(stays), 100));
    const uint32_t places[] = {0, 0, 1, 0};
    for (size_t i = 0; i < TV_COUNT(stays); i++) assert_int_equal(stays[i].place, places[i]);
}

static void trips_run_from_stay_to_stay_and_end_at_gaps(void **state) {
    TEST_SCOPE();
    diary day = {0};
    go(&day, 0, 30, 0, 0), go(&day, 31, 40, 500, 4920), go(&day, 41, 100, 5000, 5000);
    go(&day, 101, 110, 5500, 9000), go(&day, 400, 410, 9500, 15000);
    tv_table table = trips_of(scope, &day, false);
    assert_int_equal(table.trip_count, 3);
    tv_track first = tv_table_trip(&table, 0);
    assert_int_equal(first.time[0], 30 * TV_MINUTE);
    assert_int_equal(first.time[first.count - 1], 40 * TV_MINUTE);
    assert_true(tv_within(first.position[first.count - 1], east_by(5000), 2));
    assert_int_equal(tv_table_trip(&table, 2).time[0], 400 * TV_MINUTE);
    assert_memory_equal(table.trip_id[2].bytes, "3", 1);
}

static void a_trip_of_two_points_survives(void **state) {
    TEST_SCOPE();
    diary given = {0}, hourly = {0};
    fix(&given, 0, 0), fix(&given, 0.01, 50e3);
    assert_int_equal(trips_of(scope, &given, true).point_count, 2);
    fix(&hourly, 0, 0), fix(&hourly, 60, 0), fix(&hourly, 120, 2000), fix(&hourly, 180, 2000);
    assert_int_equal(trips_of(scope, &hourly, false).point_count, 2);
}

static void wander(diary *day, tv_rng *rng, int person) {
    double minute = 0, metres = 0;
    for (int i = 0, count = 1 + (int)tv_rng_below(rng, 90); i < count; i++) {
        minute += pow(200, pow(tv_rng_uniform(rng), 3));
        metres += tv_rng_below(rng, 2) ? 500 * tv_rng_normal(rng) : 0;
        fix(day, minute, tv_rng_below(rng, 15) ? metres : 1e6 * tv_rng_normal(rng));
        day->rows[day->count - 1].person = person, day->rows[day->count - 1].trip = i / 7;
    }
}

static void each_persons_trips_are_their_own(void **state) {
    TEST_SCOPE();
    for (uint64_t seed = 0; seed < 100; seed++) {
        tv_rng rng = tv_rng_new(seed, 0);
        diary all = {0}, alone = {0};
        for (int person = 0; person < 20; person++) wander(&all, &rng, person);
        tv_table together = trips_of(scope, &all, seed % 2);
        size_t at = 0;
        for (size_t i = 0; i < all.count; i++) {
            alone.rows[alone.count++] = all.rows[i];
            if (i + 1 < all.count && all.rows[i + 1].person == all.rows[i].person) continue;
            tv_table own = trips_of(scope, &alone, seed % 2);
            alone.count = 0;
            if (!own.person_count) continue;
            assert_string_equal(together.person_id[at].bytes, own.person_id[0].bytes);
            assert_int_equal(together.person_trips[at + 1] - together.person_trips[at], own.trip_count);
            assert_memory_equal(tv_table_person(&together, at++).position, own.position,
                                own.point_count * sizeof(tv_position));
        }
        assert_int_equal(at, together.person_count);
        for (size_t trip = 0; trip < together.trip_count; trip++)
            assert_true(tv_table_trip(&together, trip).count >= 2);
    }
}

static void one_persons_named_trip_leaves_other_tracks_to_be_cut(void **state) {
    TEST_SCOPE();
    diary day = {0};
    go(&day, 0, 30, 0, 0), go(&day, 31, 40, 500, 4920), go(&day, 41, 100, 5000, 5000);
    go(&day, 101, 110, 5500, 9000), go(&day, 400, 410, 9500, 15000);
    tv_table raw = trips_of(scope, &day, false);
    for (int i = 0; i < 2; i++) {
        fix(&day, 60 * i, 20);
        day.rows[day.count - 1].person = 1, day.rows[day.count - 1].trip = 7;
    }
    tv_table mixed = test_table(scope, day.rows, day.count, true);
    mixed.trip_id[0] = tv_span_of("");
    assert_ok(tv_cut_into_trips(scope, &mixed));
    assert_int_equal(mixed.trip_count, raw.trip_count + 1);
    assert_memory_equal(mixed.trip_start, raw.trip_start, (raw.trip_count + 1) * sizeof(size_t));
    assert_memory_equal(mixed.position, raw.position, raw.point_count * sizeof(tv_position));
    assert_string_equal(mixed.trip_id[2].bytes, "3");
    assert_string_equal(mixed.trip_id[3].bytes, "7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quick_distance_agrees_everywhere),
        cmocka_unit_test(strays_go_and_their_neighbours_stay),
        cmocka_unit_test(a_stray_beside_a_silence_goes),
        cmocka_unit_test(flights_are_kept),
        cmocka_unit_test(a_night_is_found_wherever_the_walk_home_put_the_circle),
        cmocka_unit_test(jitter_and_blips_do_not_split_a_stay),
        cmocka_unit_test(a_stay_may_surround_a_pole_or_the_antimeridian),
        cmocka_unit_test(places_do_not_chain),
        cmocka_unit_test(trips_run_from_stay_to_stay_and_end_at_gaps),
        cmocka_unit_test(a_trip_of_two_points_survives),
        cmocka_unit_test(each_persons_trips_are_their_own),
        cmocka_unit_test(one_persons_named_trip_leaves_other_tracks_to_be_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
