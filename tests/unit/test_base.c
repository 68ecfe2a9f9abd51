#include <stdlib.h>
#include <time.h>

#include "base/calendar.h"
#include "base/interner.h"
#include "base/option.h"
#include "base/parallel.h"
#include "base/rng.h"
#include "base/sort.h"
#include "geo/region.h"
#include "support/testing.h"

static void times_are_written_as_libc_writes_them(void **state) {
    (void)state;
    tv_rng rng = tv_rng_new(1, 0);
    for (int i = 0; i < 20000; i++) {
        time_t second = (time_t)tv_rng_below(&rng, 12000000000) - 4000000000;
        struct tm parts;
        char ours[TV_TIME_TEXT] = {0}, theirs[TV_TIME_TEXT];
        strftime(theirs, sizeof theirs, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&second, &parts));
        tv_write_time(ours, second * TV_SECOND);
        assert_string_equal(ours, theirs);
        assert_int_equal(tv_weekday_of(second * TV_SECOND), (parts.tm_wday + 6) % 7);
        assert_int_equal(tv_day_of_date((tv_date){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday}),
                         tv_day_of(second * TV_SECOND));
    }
}

static void each_date_of_ten_thousand_years_follows_the_one_before(void **state) {
    (void)state;
    int64_t day = -719528;
    for (int year = 0; year <= 9999; year++)
        for (int month = 1; month <= 12; month++) {
            bool is_leap = year % 4 == 0 && (year % 100 || year % 400 == 0);
            int length = month == 2 ? 28 + is_leap : 30 + (month + month / 8) % 2;
            tv_date last = {year, month, length}, found = tv_date_of_day(day + length - 1);
            assert_int_equal(tv_day_of_date((tv_date){year, month, 1}), day);
            assert_memory_equal(&found, &last, sizeof last);
            assert_int_equal(tv_date_of_day(day).day, 1);
            day += length;
        }
}

static void zones_agree_with_libc(void **state) {
    TEST_SCOPE();
    const char *names[] = {"Europe/Berlin", "America/Los_Angeles", "Australia/Lord_Howe", "Asia/Kathmandu",
                           "Africa/Casablanca"};
    tv_zone *zone = test_array(scope, 1, sizeof *zone);
    for (size_t n = 0; n < TV_COUNT(names); n++) {
        assert_ok(tv_zone_load(ctx, names[n], zone));
        setenv("TZ", names[n], 1);
        tzset();
        for (time_t second = 0; second < 2100000000; second += 40009) {
            struct tm parts;
            int64_t local = tv_to_local(zone, second * TV_SECOND);
            assert_int_equal(local / TV_SECOND - second, localtime_r(&second, &parts)->tm_gmtoff);
            assert_int_equal(tv_to_local(zone, tv_from_local(zone, local)), local);
            assert_true(tv_from_local(zone, local) <= second * TV_SECOND);
        }
    }
    assert_int_equal(tv_zone_load(ctx, "UTC+2", zone), TV_BAD_USAGE);
    assert_int_equal(tv_zone_load(ctx, "Europe/Nowhere", zone), TV_BAD_USAGE);
    assert_int_equal(tv_zone_load(ctx, "../../etc/passwd", zone), TV_BAD_USAGE);
}

static void sorting_is_stable(void **state) {
    TEST_SCOPE();
    tv_rng rng = tv_rng_new(2, 0);
    for (size_t count = 1; count < 5000; count = count * 3 + 1) {
        tv_pair *pairs = test_array(scope, count, sizeof *pairs);
        double *numbers = test_array(scope, count, sizeof *numbers);
        for (size_t i = 0; i < count; i++)
            pairs[i] = (tv_pair){tv_key_of_double(numbers[i] = round(9 * tv_rng_normal(&rng)) + 0.1), i};
        assert_ok(tv_sort_pairs(ctx, pairs, count));
        for (size_t i = 1; i < count; i++) {
            double before = numbers[pairs[i - 1].value], after = numbers[pairs[i].value];
            assert_true(before < after || (before == after && pairs[i - 1].value < pairs[i].value));
        }
    }
}

static void the_interner_numbers_keys_in_order(void **state) {
    TEST_SCOPE();
    tv_interner interner = tv_interner_new(scope);
    for (uint32_t i = 0, number; i < 30000; i++) {
        assert_ok(tv_intern(&interner, &(uint32_t){i % 10000}, sizeof i, &number));
        assert_int_equal(number, i % 10000);
    }
    assert_int_equal(tv_interner_find(&interner, &(uint32_t){77}, 4), 77);
    assert_int_equal(tv_interner_find(&interner, &(uint32_t){77}, 3), TV_NONE);
}

static tv_status mark_items(void *marks, size_t begin, size_t end, int worker) {
    (void)worker;
    for (size_t i = begin; i < end; i++) ((char *)marks)[i]++;
    return end > 1000 ? TV_REFUSED : TV_OK;
}

static void parallel_work_covers_each_item_once_and_stops(void **state) {
    TEST_SCOPE();
    char marks[2000] = {0};
    ctx->threads = 7;
    assert_ok(tv_parallel(ctx, 1000, 0, mark_items, marks));
    for (int i = 0; i < 2000; i++) assert_int_equal(marks[i], i < 1000);
    assert_int_equal(tv_parallel(ctx, 2000, 1, mark_items, marks), TV_REFUSED);
    assert_int_equal(marks[1999], 0);
    atomic_store(&ctx->cancelled, true);
    assert_int_equal(tv_parallel(ctx, 1, 0, mark_items, marks), TV_CANCELLED);
}

static void quantities_need_their_units(void **state) {
    TEST_SCOPE();
    const tv_option distance = {{"radius"}, TV_OPTION_DISTANCE, 0, 1, 1e5},
                    duration = {{"every"}, TV_OPTION_DURATION, 0, 1, 1e9};
    double metres;
    int64_t milliseconds;
    assert_ok(tv_option_parse(scope, &distance, "1.5km", &metres));
    assert_near(metres, 1500, 0);
    assert_ok(tv_option_parse(scope, &duration, "10m", &milliseconds));
    assert_int_equal(milliseconds, 600000);
    const char *bad[] = {"200", "", "km", "nanm", "-5m", "1e9km", "1,5km", "2h"};
    for (size_t i = 0; i < TV_COUNT(bad); i++)
        assert_int_equal(tv_option_parse(scope, &distance, bad[i], &metres), TV_BAD_USAGE);
}

static void the_sphere_has_no_seam(void **state) {
    TEST_SCOPE();
    assert_near(
        tv_distance(tv_position_of_degrees(-34.83333, -58.51666), tv_position_of_degrees(49.00839, 2.53844)),
        11099500, 100);
    assert_int_equal(
        abs(tv_between(tv_position_of_degrees(0, 179.5), tv_position_of_degrees(0, -179.5), 0.5).lon),
        TV_HALF_TURN);
    tv_region fiji;
    assert_ok(tv_region_parse(ctx, "region", "179.5,-17,-179.5,-16", &fiji));
    assert_true(tv_region_contains(&fiji, tv_position_of_degrees(-16.5, -180)));
    assert_false(tv_region_contains(&fiji, tv_position_of_degrees(-16.5, 0)));
    assert_near(tv_region_size(&fiji).x, 106616, 10);
    assert_int_equal(tv_region_parse(ctx, "region", "14,52,13,53", &fiji), TV_BAD_USAGE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_written_as_libc_writes_them),
        cmocka_unit_test(each_date_of_ten_thousand_years_follows_the_one_before),
        cmocka_unit_test(zones_agree_with_libc),
        cmocka_unit_test(sorting_is_stable),
        cmocka_unit_test(the_interner_numbers_keys_in_order),
        cmocka_unit_test(parallel_work_covers_each_item_once_and_stops),
        cmocka_unit_test(quantities_need_their_units),
        cmocka_unit_test(the_sphere_has_no_seam),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
