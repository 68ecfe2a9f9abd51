/* The audit's quick ways against plain ones, all over the earth. */
#include "support/testing.h"

#include <stdlib.h>

#include "audit/grid.h"
#include "audit/probes.h"
#include "base/rng.h"
#include "base/word_map.h"

static const tv_position CENTRES[] = {
    {480000000, 160000000}, {-170000000, 1799900000}, {899900000, 0}, {0, 0}};

static tv_position near(tv_rng *rng, tv_position centre, double metres) {
    tv_xyz at = tv_xyz_of(centre);
    at.x += metres * tv_rng_normal(rng), at.y += metres * tv_rng_normal(rng),
        at.z += metres * tv_rng_normal(rng);
    return tv_position_of_xyz(at);
}

static void words_are_numbered_in_order_of_arrival(void **state) {
    TEST_SCOPE();
    tv_word_map map = tv_word_map_new(scope);
    assert_int_equal(tv_word_find(&map, 0, 0), TV_NONE);
    for (uint32_t i = 0, number; i < 6000; i++) {
        assert_ok(tv_word_add(&map, (uint64_t)(i % 3000 / 3) << 32, i % 3, &number));
        assert_int_equal(number, i % 3000);
    }
    assert_int_equal(tv_word_find(&map, UINT64_C(7) << 32, 2), 23);
    assert_int_equal(tv_word_find(&map, UINT64_C(7) << 32, 3), TV_NONE);
}

static void a_block_has_the_cells_of_its_positions(void **state) {
    (void)state;
    const double sizes[] = {0, 1, 200, 1e6};
    tv_rng rng = tv_rng_new(1, 0);
    for (size_t round = 0; round < 160; round++) {
        tv_grid grid = tv_grid_new(sizes[round % 4]), plain = grid;
        tv_position positions[100];
        uint64_t cells[TV_COUNT(positions)];
        for (size_t i = 0; i < TV_COUNT(positions); i++)
            positions[i] = near(&rng, CENTRES[round / 4 % 4], 3000);
        /* The second time, the rows are known. */
        for (int time = 0; time < 2; time++) {
            tv_grid_cells(&grid, positions, TV_COUNT(positions), cells);
            for (size_t i = 0; i < TV_COUNT(positions); i++)
                assert_int_equal(cells[i], tv_grid_cell(&plain, positions[i]));
        }
    }
}

static double distance_from(const tv_probe *probe, tv_track track, int64_t slack) {
    double worst = 0;
    for (size_t p = 0; p < probe->count; p++) {
        size_t next = 0;
        while (next < track.count && track.time[next] < probe->time[p]) next++;
        tv_position there;
        double least = tv_position_at(track, next, probe->time[p], &there)
                           ? tv_squared_distance(probe->at[p], there)
                           : INFINITY;
        for (size_t i = 0; slack && i < track.count; i++)
            if (llabs(track.time[i] - probe->time[p]) <= slack)
                least = fmin(least, tv_squared_distance(probe->at[p], track.position[i]));
        worst = fmax(worst, least);
    }
    return sqrt(worst);
}

static void probes_find_the_two_closest_people(void **state) {
    enum { PEOPLE = 60, FIXES = 12, PROBES = 600 };
    TEST_SCOPE();
    tv_rng rng = tv_rng_new(2, 0);
    test_row *rows = test_array(scope, PEOPLE * FIXES, sizeof *rows);
    tv_probe *probes = test_array(scope, PROBES, sizeof *probes);
    for (size_t round = 0; round < 2 * TV_COUNT(CENTRES); round++) {
        int64_t slack = round % 2 ? 4 * TV_MINUTE : 0;
        tv_position home = {0};
        for (int i = 0; i < PEOPLE * FIXES; i++) {
            if (i % FIXES == 0) home = near(&rng, CENTRES[round / 2], 2500);
            rows[i] =
                (test_row){i / FIXES, 0, (i % FIXES * 300 + i / FIXES) * TV_SECOND, near(&rng, home, 300)};
        }
        tv_table table = test_table(scope, rows, PEOPLE * FIXES, false);
        tv_dataset people;
        assert_ok(tv_dataset_of(scope, &table, NULL, &people));
        for (size_t i = 0; i < PROBES; i++) {
            probes[i] =
                tv_probe_of(tv_track_slice(people.tracks[i % PEOPLE], i / PEOPLE, i / PEOPLE + 1 + i % 3), 3);
            probes[i].left_out = i % PEOPLE;
        }
        assert_ok(tv_match_probes(ctx, &people, slack, probes, PROBES));
        size_t in_reach = 0;
        for (const tv_probe *probe = probes; probe < probes + PROBES; probe++) {
            double best = TV_OUT_OF_REACH, second = best;
            for (size_t person = 0; person < PEOPLE; person++) {
                double distance =
                    person == probe->left_out ? INFINITY : distance_from(probe, people.tracks[person], slack);
                second = fmin(second, fmax(best, distance)), best = fmin(best, distance);
            }
            assert_near(probe->best, best, 1e-6);
            assert_near(probe->second, second, 1e-6);
            in_reach += second < TV_OUT_OF_REACH;
        }
        assert_true(in_reach > PROBES / 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_numbered_in_order_of_arrival),
        cmocka_unit_test(a_block_has_the_cells_of_its_positions),
        cmocka_unit_test(probes_find_the_two_closest_people),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
