#include "base/rng.h"
#include "mech/flows/flows.h"
#include "mech/flows/shrink.h"
#include "support/privacy_loss.h"

enum { CELL = 90000, MOST_ROWS = 60000, REMOTE_TRIPS = 5000 };
static const tv_zone UTC;

typedef struct {
    tv_scope *scope;
    tv_zones zones;
    tv_periods periods;
    test_row *rows;
    size_t count;
    int people;
} town;

/* A grid of `side` by `side` zones at the equator. */
static town town_of(tv_scope *scope, int side) {
    tv_context *ctx = scope->ctx;
    town t = {scope, .rows = test_array(scope, MOST_ROWS, sizeof(test_row))};
    assert_ok(tv_grid_zones(scope, (tv_region){0, 0, side * CELL, side * CELL}, CELL * TV_METRES_PER_E7,
                            false, &t.zones));
    assert_int_equal(t.zones.labels.count, side * side);
    return t;
}

/* By the newest person, a second after the trip before. */
static void add_trip(town *t, uint64_t origin, uint64_t destination) {
    int trip = (int)t->count / 2;
    require(t->count < MOST_ROWS, "too many trips");
    t->rows[t->count++] = (test_row){t->people, trip, trip * TV_SECOND, t->zones.labels.items[origin].centre};
    t->rows[t->count++] =
        (test_row){t->people, trip, trip * TV_SECOND + 1, t->zones.labels.items[destination].centre};
}

static void add_people(town *t, int people, int trips_each, uint64_t zones_used) {
    tv_rng rng = tv_rng_new(1, t->count);
    for (; people--; t->people++)
        for (int trip = 0; trip < trips_each; trip++) {
            uint64_t origin = tv_rng_below(&rng, zones_used);
            add_trip(t, origin, tv_rng_below(&rng, zones_used));
        }
}

static void add_remote_person(town *t, int trips) {
    while (trips--) add_trip(t, t->zones.labels.count - 1, t->zones.labels.count - 2);
    t->people++;
}

static const tv_table *table_of(const town *t) {
    tv_table *table = test_array(t->scope, 1, sizeof *table);
    *table = test_table(t->scope, t->rows, t->count, true);
    return table;
}

static tv_status release(tv_scope *scope, const town *t, tv_sum_source source, tv_privacy privacy,
                         tv_flows *flows) {
    tv_session *session;
    *flows = (tv_flows){0};
    TV_TRY(tv_session_open(scope, privacy, source, &session));
    TV_TRY(
        tv_measure_flows(scope, session, &(tv_flows_settings){&t->zones, .clock = &UTC, t->periods}, flows));
    assert_near(tv_session_share_left(session), 0, 1e-9);
    return TV_OK;
}

static int64_t count_between(const tv_flows *flows, size_t origin, size_t destination) {
    int64_t count = 0;
    for (size_t i = 0; i < flows->rows.count; i++)
        if (flows->rows.items[i].origin == origin && flows->rows.items[i].destination == destination)
            count += flows->rows.items[i].count;
    return count;
}

static int64_t remote_count(const town *t, const tv_flows *flows) {
    return count_between(flows, t->zones.labels.count - 1, t->zones.labels.count - 2);
}

/* With few trips each the noise is Laplace, and with many it is Gaussian. */
static void no_person_moves_any_round_past_its_bound(void **state) {
    TEST_SCOPE();
    for (int variant = 0; variant < 8; variant++) {
        town t = town_of(scope, 8);
        if (variant & 1) assert_ok(tv_periods_parse(ctx, "weekday,hour", &t.periods));
        add_people(&t, 600, variant & 2 ? 30 : 2, 12);
        tv_sum_source without = tv_table_source(table_of(&t));
        if (variant & 4)
            add_remote_person(&t, REMOTE_TRIPS);
        else
            add_people(&t, 1, REMOTE_TRIPS, t.zones.labels.count);
        double worst = 0, uncapped = 0;
        tv_flows flows;
        tv_privacy privacy = {3, 1e-8};
        assert_ok(release(scope, &t,
                          test_source_comparing(scope, without, tv_table_source(table_of(&t)), &worst),
                          privacy, &flows));
        assert_between(worst, 0.99, 1);
        tv_context broken = tv_context_branch(ctx);
        TV_SCOPE(doomed, &broken);
        release(doomed, &t,
                test_source_comparing(scope, without, test_source_without_cap(table_of(&t)), &uncapped),
                privacy, &flows);
        assert_true(uncapped > 10);
    }
}

typedef struct {
    const town *town;
    tv_sum_source sources[2];
    tv_privacy privacy;
    size_t origin, destination;
} trial;

static double count_in_trial(void *data, bool with_person) {
    const trial *run = data;
    tv_context ctx = tv_context_new();
    ctx.threads = 1;
    TV_SCOPE(scope, &ctx);
    tv_flows flows;
    tv_status status = release(scope, run->town, run->sources[with_person], run->privacy, &flows);
    require(status == TV_OK || status == TV_REFUSED, "%s", ctx.error);
    return status == TV_OK ? (double)count_between(&flows, run->origin, run->destination) : -1;
}

static void a_remote_habit_shows_no_more_than_epsilon_allows(void **state) {
    TEST_SCOPE();
    town t = town_of(scope, 2);
    add_people(&t, 500, 2, 2);
    const tv_table *without = table_of(&t);
    add_remote_person(&t, REMOTE_TRIPS);
    const tv_table *with = table_of(&t);
    trial honest = {&t, {tv_table_source(without), tv_table_source(with)}, {1, 1e-8}, 3, 2},
          uncapped = honest;
    assert_between(test_loss_at_least(count_in_trial, &honest, 1000, 1e-8), 0, 1);
    uncapped.sources[0] = test_source_without_cap(without);
    uncapped.sources[1] = test_source_without_cap(with);
    assert_true(test_loss_at_least(count_in_trial, &uncapped, 300, 1e-8) > 1);
}

static void half_the_noise_is_caught(void **state) {
    TEST_SCOPE();
    town t = town_of(scope, 1);
    add_people(&t, 400, 1, 1);
    const tv_table *without = table_of(&t);
    add_people(&t, 1, 1, 1);
    const tv_table *with = table_of(&t);
    trial honest = {&t, {tv_table_source(without), tv_table_source(with)}, {1.5, 0, TV_UNIT_TRIP}},
          halved = honest;
    assert_between(test_loss_at_least(count_in_trial, &honest, 4000, 0), 0.5, 1.5);
    halved.sources[0] = test_source_with_less_noise(scope, without, 2);
    halved.sources[1] = test_source_with_less_noise(scope, with, 2);
    assert_true(test_loss_at_least(count_in_trial, &halved, 4000, 0) > 1.5);
}

static void every_single_trip_reaches_its_sum(void **state) {
    TEST_SCOPE();
    town t = town_of(scope, 3);
    add_people(&t, 1001, 1, 1);
    add_remote_person(&t, 3);
    tv_flows flows;
    assert_ok(release(scope, &t, tv_table_source(table_of(&t)), (tv_privacy){1e4, 0, TV_UNIT_TRIP}, &flows));
    assert_int_equal(count_between(&flows, 0, 0), 1001);
    assert_int_equal(remote_count(&t, &flows), 3);
}

static void pairs_of_quiet_zones_are_found_among_many_busy_ones(void **state) {
    TEST_SCOPE();
    enum { BUSY = 2100, LOOPS = 5 };
    town t = town_of(scope, 50);
    for (int trip = 0; trip < BUSY * LOOPS; trip++, t.people++)
        add_trip(&t, (uint64_t)trip / LOOPS, (uint64_t)trip / LOOPS);
    for (int person = 0; person < 3; person++) add_remote_person(&t, 1);
    tv_flows flows;
    assert_ok(release(scope, &t, tv_table_source(table_of(&t)), (tv_privacy){2000, 1e-8}, &flows));
    assert_int_equal(flows.rows.count, BUSY + 1);
    assert_int_equal(remote_count(&t, &flows), 3);
    for (size_t zone = 0; zone < BUSY; zone++)
        assert_true(flows.rows.items[zone].origin == zone && flows.rows.items[zone].count == LOOPS);
}

static void shrinking_beats_the_noise_even_where_the_model_is_wrong(void **state) {
    TEST_SCOPE();
    enum { CELLS = 20000, DEVIATION = 20 };
    double *truth = test_array(scope, CELLS, sizeof *truth), *noisy = test_array(scope, CELLS, sizeof *noisy);
    float *expected = test_array(scope, CELLS, sizeof *expected);
    tv_rng rng = tv_rng_new(2, 0);
    for (uint64_t one_in = 1; one_in <= 16; one_in *= 4) {
        for (size_t i = 0; i < CELLS; i++) {
            expected[i] = (float)exp(1 + 2 * tv_rng_normal(&rng));
            truth[i] = tv_rng_below(&rng, one_in)
                           ? 0
                           : round((double)one_in * expected[i] * exp(0.4 * tv_rng_normal(&rng)));
            noisy[i] = truth[i] + DEVIATION * tv_rng_normal(&rng);
        }
        const tv_shrinker *shrinker;
        assert_ok(
            tv_shrinker_fit(scope, (tv_evidence){CELLS, noisy, expected, DEVIATION, true, 0.3}, &shrinker));
        double error = 0, listed = 0, held = 0;
        for (size_t i = 0; i < CELLS; i++) {
            tv_estimate e = tv_shrink(shrinker, i);
            assert_between(e.value, e.low, e.high);
            error += fabs(e.value - truth[i]) / CELLS;
            listed += e.value >= 1, held += e.value >= 1 && e.low <= truth[i] && truth[i] <= e.high;
        }
        assert_between(error, 0, 0.25 * DEVIATION);
        assert_between(held / listed, 0.9, 1);
    }
}

static void periods_are_numbered_in_the_order_given(void **state) {
    TEST_SCOPE();
    tv_periods periods;
    assert_ok(tv_periods_parse(ctx, "month,hour,weekday", &periods));
    assert_int_equal(tv_period_count(&periods), 12 * 24 * 7);
    uint32_t period = tv_period_at(&periods, -1); /* the last moment of Wednesday, 31 December 1969 */
    assert_int_equal(tv_period_part(&periods, period, 0), 11);
    assert_int_equal(tv_period_part(&periods, period, 1), 23);
    assert_int_equal(tv_period_part(&periods, period, 2), 2);
    const char *bad[] = {"", "hour,", "hours", "hour,hour", "day"};
    for (size_t i = 0; i < TV_COUNT(bad); i++)
        assert_int_equal(tv_periods_parse(ctx, bad[i], &periods), TV_BAD_USAGE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_person_moves_any_round_past_its_bound),
        cmocka_unit_test(a_remote_habit_shows_no_more_than_epsilon_allows),
        cmocka_unit_test(half_the_noise_is_caught),
        cmocka_unit_test(every_single_trip_reaches_its_sum),
        cmocka_unit_test(pairs_of_quiet_zones_are_found_among_many_busy_ones),
        cmocka_unit_test(shrinking_beats_the_noise_even_where_the_model_is_wrong),
        cmocka_unit_test(periods_are_numbered_in_the_order_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
