/* Sums are the same from memory, from disk, and across a cluster's wire. */
#include "base/rng.h"
#include "support/testing.h"
#include "table/packed.h"
#include "table/spill.h"
#include "tally/shelf.h"
#include "tally/wire.h"

enum { ROWS = 200000, PEOPLE = 700, CELLS = 97, ROWS_PER_RUN = 30000, MEMORY = 4000000 };

/* The weights depend on the order of points and of trips. */
static tv_status add_steps(const void *plan, const tv_unit *unit, tv_bins *bins) {
    double factor = *(const double *)plan;
    for (size_t t = 0; t < unit->trip_count; t++) {
        tv_track trip = tv_unit_trip(unit, t);
        for (size_t i = 0; i < trip.count; i++) {
            uint16_t key = (uint16_t)(trip.time[i] % 300);
            tv_add(&bins[0], (size_t)trip.position[i].lat % CELLS, factor / (double)(1 + t + i));
            TV_TRY(tv_add_key(&bins[1], &key, 1));
        }
    }
    return TV_OK;
}

static const tv_tally STEPS = {"steps", add_steps};
static const double FACTOR = 0.3;
static const tv_statistic STATISTICS[] = {{"dense", 0.5, 1, TV_CLIP, CELLS},
                                          {"sparse", 0.5, 1, TV_SPREAD, .key_size = 2, .most_keys = 5}};
static const tv_query QUERY = {&STEPS, &FACTOR, sizeof FACTOR, STATISTICS, TV_COUNT(STATISTICS)};

static tv_batches random_input(tv_scope *scope, bool spilled) {
    tv_context *ctx = scope->ctx;
    tv_batches batches = {1};
    tv_spill *spill;
    tv_rows *rows;
    tv_rng rng = tv_rng_new(1, 0);
    assert_ok(tv_spill_new(scope, MEMORY, &spill));
    assert_ok(tv_rows_new(scope, &rows));
    for (size_t i = 1; i <= ROWS; i++) {
        tv_label person = 1 + tv_rng_below(&rng, PEOPLE) % 100 + 0x100 * (1 + tv_rng_below(&rng, 7));
        tv_label trip = 'a' + tv_rng_below(&rng, 4);
        int64_t time = (int64_t)tv_rng_below(&rng, 500);
        tv_position position = {(int32_t)tv_rng_below(&rng, 1000), 0};
        assert_ok(tv_rows_add(rows, (tv_row_batch){&person, &trip, &time, &position, 1}));
        if (spilled && (i % ROWS_PER_RUN == 0 || i == ROWS)) assert_ok(tv_spill_rows(spill, rows));
    }
    assert_ok(spilled ? tv_spill_divide(spill, NULL, NULL, &batches)
                      : tv_build_table(scope, &rows, 1, &batches.whole));
    return batches;
}

static tv_text written_sums(tv_scope *scope, tv_sum_source source, tv_unit_kind unit) {
    tv_context *ctx = scope->ctx;
    tv_sums *sums;
    tv_text text = tv_text_new(scope);
    assert_ok(tv_sums_new(scope, &QUERY, &sums));
    assert_ok(source.sum(ctx, source.data, &QUERY, unit, TV_L2, sums));
    assert_ok(tv_write_sums(&text, &QUERY, sums));
    return text;
}

static void sums_from_disk_equal_those_from_memory(void **state) {
    TEST_SCOPE();
    tv_batches whole = random_input(scope, false), spilled = random_input(scope, true);
    assert_between((double)spilled.count, 5, PEOPLE);
    tv_shelf *shelf;
    assert_ok(tv_shelf_new(scope, &shelf));
    for (size_t i = 0; i < spilled.count; i++) {
        tv_table table;
        assert_ok(tv_batch_at(scope, &spilled, i, &table));
        assert_ok(tv_shelf_add(shelf, &table));
    }
    for (tv_unit_kind unit = TV_UNIT_PERSON; unit <= TV_UNIT_TRIP; unit++) {
        tv_text expected = written_sums(scope, tv_table_source(&whole.whole), unit);
        tv_text actual = written_sums(scope, tv_shelf_source(shelf), unit);
        assert_between((double)expected.size, 12 * CELLS, 1e6);
        assert_int_equal(actual.size, expected.size);
        assert_memory_equal(actual.bytes, expected.bytes, expected.size);
    }
}

static void what_is_cut_short_is_refused(void **state) {
    TEST_SCOPE();
    tv_batches input = random_input(scope, false);
    tv_text packed = tv_text_new(scope), question = tv_text_new(scope);
    tv_text sums = written_sums(scope, tv_table_source(&input.whole), TV_UNIT_PERSON);
    const tv_tally *const tallies[] = {&STEPS, NULL};
    tv_table table;
    tv_wire_question read;
    tv_sums *total;
    assert_ok(tv_sums_new(scope, &QUERY, &total));
    assert_ok(tv_pack_people(&input.whole, 3, 5, true, &packed));
    assert_ok(tv_write_question(&question, &(tv_wire_question){QUERY}));
    for (size_t size = 0; size <= packed.size; size++)
        assert_int_equal(tv_unpack_table(scope, (tv_span){packed.bytes, size}, &table) == TV_OK,
                         size == packed.size);
    for (size_t size = 0; size <= question.size; size++)
        assert_int_equal(tv_read_question(scope, (tv_span){question.bytes, size}, tallies, &read) == TV_OK,
                         size == question.size);
    for (size_t size = 0; size <= sums.size; size++)
        assert_int_equal(tv_add_written_sums(ctx, (tv_span){sums.bytes, size}, &QUERY, total) == TV_OK,
                         size == sums.size);
    assert_int_equal(tv_read_question(scope, (tv_span){question.bytes, question.size}, tallies + 1, &read),
                     TV_FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_from_disk_equal_those_from_memory),
        cmocka_unit_test(what_is_cut_short_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
