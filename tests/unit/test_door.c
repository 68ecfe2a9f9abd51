/* Whatever a tally adds, the door bounds it, and the noise that it adds is what the guarantee needs. */
#include "base/rng.h"
#include "support/privacy_loss.h"

enum { CELLS = 500 };

/* Each point adds the weight that its time encodes to the cell, and the key, that its latitude names. */
static tv_status add_anything(const void *plan, const tv_unit *unit, tv_bins *bins) {
    static const double weights[] = {1, -1, 0.37, 1e-9, 1e12, 1e300, 1e-300, INFINITY, NAN};
    for (size_t i = 0; i < unit->track.count; i++) {
        double weight = weights[unit->track.time[i] % 16 % TV_COUNT(weights)];
        int32_t cell = unit->track.position[i].lat;
        for (size_t s = 0; s < *(const size_t *)plan; s++) {
            if (bins[s].key_size) TV_TRY(tv_add_key(&bins[s], &cell, weight));
            tv_add(&bins[s], (size_t)cell, weight);
        }
    }
    return TV_OK;
}

static const tv_tally anything = {"anything", add_anything, true};

static const tv_statistic EVERY_KIND[] = {
    {"clipped", 0.2, 3.7, TV_CLIP, CELLS},
    {"spread", 0.2, 1, TV_SPREAD, CELLS},
    {"filled", 0.2, 1e-3, TV_FILL, CELLS},
    {"keys", 0.2, 5, TV_CLIP, .key_size = 4, .most_keys = 7, .key_cap = 2, .delta_share = 0.5},
    {"spread keys", 0.2, 1, TV_SPREAD, .key_size = 4, .most_keys = 3, .delta_share = 0.5},
};
static const size_t KINDS = TV_COUNT(EVERY_KIND);
static const tv_query EVERYTHING = {&anything, &KINDS, sizeof KINDS, EVERY_KIND, TV_COUNT(EVERY_KIND)};

static double sensitivity_to_a_stranger(tv_context *ctx, uint64_t seed, size_t rows,
                                        tv_sum_source (*source)(const tv_table *)) {
    enum { OTHERS = 300 };
    TV_SCOPE(scope, ctx);
    tv_rng rng = tv_rng_new(seed, 0);
    test_row *all = test_array(scope, OTHERS + rows, sizeof *all);
    uint64_t cells = seed % 4 ? 1 + tv_rng_below(&rng, 2 * CELLS) : 1, kinds = 1 + seed % 9;
    for (size_t i = 0; i < OTHERS + rows; i++)
        all[i] = (test_row){(int)TV_MIN(i, (size_t)OTHERS) / 10,
                            0,
                            (int64_t)(16 * i + tv_rng_below(&rng, kinds)),
                            {(int32_t)tv_rng_below(&rng, cells), 0}};
    tv_table without = test_table(scope, all, OTHERS, false),
             with = test_table(scope, all, OTHERS + rows, false);
    return test_sensitivity(ctx, source(&without), source(&with), &EVERYTHING, TV_UNIT_PERSON,
                            seed / 9 % 2 ? TV_L1 : TV_L2);
}

static void no_person_moves_a_sum_past_its_bound(void **state) {
    TEST_SCOPE();
    for (uint64_t seed = 0; seed < 400; seed++)
        assert_between(sensitivity_to_a_stranger(ctx, seed, 1 + seed * seed % 3000, tv_table_source), 0, 1);
    assert_between(sensitivity_to_a_stranger(ctx, 0, 1000000, tv_table_source), 0.999, 1);
    assert_between(sensitivity_to_a_stranger(ctx, 11, 1000000, tv_table_source), 0.999, 1);
    assert_true(sensitivity_to_a_stranger(ctx, 0, 1000, test_source_without_cap) > 100);
}

static void sums_do_not_depend_on_threads(void **state) {
    TEST_SCOPE();
    enum { ROWS = 20000 };
    test_row *rows = test_array(scope, ROWS, sizeof *rows);
    for (int i = 0; i < ROWS; i++) rows[i] = (test_row){i / 7, 0, 16 * i + i % 3, {i * 31 % CELLS, 0}};
    tv_table table = test_table(scope, rows, ROWS, false);
    tv_sums *sums[2];
    for (int i = 0; i < 2; i++) {
        ctx->threads = i ? 5 : 1;
        assert_ok(tv_sums_new(scope, &EVERYTHING, &sums[i]));
        assert_ok(tv_table_source(&table).sum(ctx, &table, &EVERYTHING, TV_UNIT_PERSON, TV_L2, sums[i]));
    }
    assert_memory_equal(sums[0][0].ticks.items, sums[1][0].ticks.items, CELLS * sizeof(int64_t));
    assert_int_equal(sums[0][3].keys.count, sums[1][3].keys.count);
}

typedef struct {
    tv_scope *scope;
    tv_sum_source sources[2];
    tv_privacy privacy;
    tv_statistic statistic;
    bool gaussian;
} experiment;

static tv_noisy measure_once(tv_scope *scope, const experiment *setup, bool with_person) {
    static const size_t one = 1;
    tv_context *ctx = scope->ctx;
    tv_session *session;
    tv_noisy noisy;
    assert_ok(tv_session_open(scope, setup->privacy, setup->sources[with_person], &session));
    if (setup->gaussian) assert_ok(tv_session_concentrate(session, 1 - setup->statistic.delta_share));
    assert_ok(
        tv_measure(scope, session, &(tv_query){&anything, &one, sizeof one, &setup->statistic, 1}, &noisy));
    return noisy;
}

static double first_value(void *data, bool with_person) {
    const experiment *setup = data;
    TV_SCOPE(scope, setup->scope->ctx);
    tv_noisy noisy = measure_once(scope, setup, with_person);
    return noisy.count ? noisy.values[0] : -1e9;
}

/* Nobody, and one person with 20 rows in cell 0. */
static void lone_person(tv_scope *scope, tv_table tables[2]) {
    test_row rows[20];
    for (int i = 0; i < 20; i++) rows[i] = (test_row){0, 0, 16 * i};
    tables[0] = test_table(scope, rows, 0, false);
    tables[1] = test_table(scope, rows, 20, false);
}

static void the_loss_is_epsilon_and_broken_doors_are_caught(void **state) {
    TEST_SCOPE();
    enum { RUNS = 20000 };
    tv_table tables[2];
    lone_person(scope, tables);
    experiment setup = {scope,
                        {tv_table_source(&tables[0]), tv_table_source(&tables[1])},
                        {1, 0},
                        {"count", 1, 2, TV_CLIP, 1}};
    assert_between(test_loss_at_least(first_value, &setup, RUNS, 0), 0.5, 1);
    setup.sources[1] = test_source_with_less_noise(scope, &tables[1], 2);
    assert_true(test_loss_at_least(first_value, &setup, RUNS, 0) > 1);
    setup.sources[1] = test_source_without_cap(&tables[1]);
    assert_true(test_loss_at_least(first_value, &setup, RUNS, 0) > 1);
}

static void noise_has_the_stated_deviation(void **state) {
    TEST_SCOPE();
    tv_table tables[2];
    lone_person(scope, tables);
    for (int gaussian = 0; gaussian < 2; gaussian++) {
        experiment setup = {
            scope, {tv_table_source(&tables[0])}, {1, 1e-8}, {"cells", 0.5, 3, TV_CLIP, 100000}, gaussian};
        tv_noisy noisy = measure_once(scope, &setup, false);
        double squares = 0;
        for (size_t i = 0; i < noisy.count; i++) squares += noisy.values[i] * noisy.values[i];
        assert_near(sqrt(squares / (double)noisy.count) / noisy.deviation, 1, 0.02);
        assert_near(noisy.deviation, gaussian ? 3 / sqrt(0.0172) : 6 * M_SQRT2, 0.1);
    }
}

static void a_lone_key_is_listed_at_most_delta_of_the_time(void **state) {
    TEST_SCOPE();
    enum { RUNS = 8000 };
    tv_table tables[2];
    lone_person(scope, tables);
    for (int variant = 0; variant < 3; variant++) {
        tv_sum_source source =
            variant == 2 ? test_source_with_less_noise(scope, &tables[1], 2) : tv_table_source(&tables[1]);
        experiment setup = {scope,
                            {source},
                            {1, 0.1},
                            {"keys", 1, 1, .key_size = 4, .most_keys = 1, .delta_share = 0.5},
                            variant == 1};
        int listed = 0;
        for (int i = 0; i < RUNS; i++) listed += first_value(&setup, false) > -1e9;
        if (variant < 2) assert_near(listed, 0.05 * RUNS, 100);
        if (variant == 2) assert_true(listed > 0.05 * RUNS + 100);
    }
}

static void listed_keys_are_sorted_and_light_ones_dropped(void **state) {
    TEST_SCOPE();
    test_row rows[900];
    for (int i = 0; i < 900; i++)
        rows[i] = (test_row){i / 9, 0, 16 * i, {i % 9 < 5 ? 9 : i % 9 < 6 ? 7 : 4, 0}};
    tv_table table = test_table(scope, rows, 900, false);
    experiment setup = {scope,
                        {tv_table_source(&table)},
                        {1e4, 1e-8},
                        {"keys", 1, 10, .key_size = 4, .most_keys = 2, .key_cap = 4, .delta_share = 1}};
    tv_noisy noisy = measure_once(scope, &setup, false);
    assert_int_equal(noisy.count, 2);
    assert_memory_equal(noisy.keys, ((int32_t[]){4, 9}), 8);
    assert_near(noisy.values[0], 300, 0.1);
    assert_near(noisy.values[1], 400, 0.1);
}

static void keys_cannot_be_listed_at_delta_zero(void **state) {
    TEST_SCOPE();
    tv_table tables[2];
    lone_person(scope, tables);
    tv_session *session;
    tv_noisy noisy[TV_COUNT(EVERY_KIND)];
    assert_ok(tv_session_open(scope, (tv_privacy){1, 0}, tv_table_source(&tables[1]), &session));
    assert_int_equal(tv_measure(scope, session, &EVERYTHING, noisy), TV_FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_person_moves_a_sum_past_its_bound),
        cmocka_unit_test(sums_do_not_depend_on_threads),
        cmocka_unit_test(the_loss_is_epsilon_and_broken_doors_are_caught),
        cmocka_unit_test(noise_has_the_stated_deviation),
        cmocka_unit_test(a_lone_key_is_listed_at_most_delta_of_the_time),
        cmocka_unit_test(listed_keys_are_sorted_and_light_ones_dropped),
        cmocka_unit_test(keys_cannot_be_listed_at_delta_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
