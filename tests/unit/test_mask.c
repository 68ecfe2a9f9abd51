#include <stdlib.h>

#include "broken/mask.h"
#include "geo/plane.h"
#include "mech/mask/lattice.h"
#include "mech/mask/mask.h"
#include "support/privacy_loss.h"

enum { RADIUS = 200, RUNS = 60000, GROUP = 4 };

static void steps_follow_the_exact_distribution(void **state) {
    TEST_SCOPE();
    enum { DRAWS = 200000, SIDE = 60, SCALE = 333 };
    double *weight = test_array(scope, (size_t)SIDE * SIDE * SIDE, sizeof *weight), total = 0;
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        int x = i / SIDE / SIDE - SIDE / 2, y = i / SIDE % SIDE - SIDE / 2, z = i % SIDE - SIDE / 2;
        total += weight[i] = exp(-ceil(TV_LATTICE_TICKS_PER_METRE * sqrt(x * x + y * y + z * z)) / SCALE);
    }
    double *seen = test_array(scope, (size_t)SIDE * SIDE * SIDE, sizeof *seen);
    tv_entropy entropy;
    assert_ok(tv_entropy_fresh(ctx, &entropy));
    for (int i = 0; i < DRAWS; i++) {
        tv_node step = tv_lattice_step(&entropy, SCALE);
        if (abs(step.x) < SIDE / 2 && abs(step.y) < SIDE / 2 && abs(step.z) < SIDE / 2)
            seen[((step.x + SIDE / 2) * SIDE + step.y + SIDE / 2) * SIDE + step.z + SIDE / 2]++;
    }
    double chi_square = 0, bins = 0, rest_expected = DRAWS, rest_seen = DRAWS;
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        double expected = DRAWS * weight[i] / total;
        if (expected < 50) continue;
        chi_square += pow(seen[i] - expected, 2) / expected;
        bins++, rest_expected -= expected, rest_seen -= seen[i];
    }
    chi_square += pow(rest_seen - rest_expected, 2) / rest_expected;
    /* Wilson and Hilferty's limit, five deviations out. */
    assert_between(chi_square, 0, bins * pow(1 - 2 / (9 * bins) + 5 * sqrt(2 / (9 * bins)), 3));
    assert_between(bins, 500, 2000);
}

static void the_narrowest_and_widest_scales_can_be_drawn(void **state) {
    TEST_SCOPE();
    tv_entropy entropy;
    double length = 0;
    assert_ok(tv_entropy_fresh(ctx, &entropy));
    for (int i = 0; i < 2000; i++) {
        tv_node none = tv_lattice_step(&entropy, tv_lattice_scale(1, 1e6));
        tv_node far = tv_lattice_step(&entropy, tv_lattice_scale(TV_LATTICE_WIDEST_SCALE, 1));
        assert_true(!none.x && !none.y && !none.z);
        length += hypot(hypot(far.x, far.y), far.z) / 2000;
    }
    assert_near(length / TV_LATTICE_WIDEST_SCALE, 3, 0.25);
}

/* Trial t is a place of its own, 5 km from the next, in one of two spots that lie one radius apart. */
static tv_plane site_of(size_t trial) {
    size_t row = trial / 1000, column = trial % 1000;
    return tv_plane_at(tv_position_of_degrees((double)row / 20, (double)column / 20));
}

static tv_position secret_of(size_t trial) {
    tv_plane site = site_of(trial);
    return tv_unproject(&site, (tv_xy){trial % 2 ? RADIUS : 0, 0});
}

/* The attacker's figure for each trial: how far east the mean of its outputs lies. */
typedef struct {
    double *east;
    size_t next;
} trials;

static trials trials_new(tv_scope *scope) {
    return (trials){test_array(scope, (size_t)2 * RUNS, sizeof(double))};
}

static void observe(trials *seen, size_t trial, tv_position output, double weight) {
    tv_plane site = site_of(trial);
    seen->east[trial] += weight * tv_project(&site, output).x;
}

/* Outputs far out on one side are pooled, so that the tester does not stake its bound on a rare event. */
static double next_trial(void *data, bool moved) {
    trials *seen = data;
    return fmax(-RADIUS, fmin(2 * RADIUS, seen->east[seen->next++ / 2 * 2 + moved]));
}

static double loss_of(trials seen) {
    double loss = test_loss_at_least(next_trial, &seen, RUNS, 0);
    print_message("loss of at least %.2f\n", loss);
    return loss;
}

static tv_visits visits_of_groups(tv_scope *scope, size_t group) {
    size_t count = 2 * group * RUNS;
    size_t *starts = test_array(scope, count + 1, sizeof *starts);
    int64_t *times = test_array(scope, count, sizeof *times);
    tv_position *positions = test_array(scope, count, sizeof *positions);
    tv_span *ids = test_array(scope, count, sizeof *ids);
    for (size_t i = 0; i < count; i++) {
        starts[i + 1] = i + 1, positions[i] = secret_of(i / group);
        ids[i] = (tv_span){(const char *)&starts[i], sizeof *starts};
    }
    return (tv_visits){count, count, starts, times, times, positions, ids};
}

/* One whole run of mask, in which `group` people visit each place. */
static void observe_run(trials *seen, tv_context *ctx, size_t group, tv_mask_settings settings,
                        double weight) {
    TV_SCOPE(scope, ctx);
    tv_visits visits = visits_of_groups(scope, group);
    tv_masked_visits masked;
    tv_mask_secrets secrets;
    assert_ok(tv_mask(scope, &visits, &settings, &masked, &secrets));
    for (size_t row = 0; row < masked.count; row++)
        observe(seen, secrets.visit[row] / group, masked.position[row], weight / (double)group);
}

static double loss_of_mask(tv_scope *scope, size_t group, double epsilon, size_t shared_by) {
    trials seen = trials_new(scope);
    observe_run(&seen, scope->ctx, group,
                (tv_mask_settings){epsilon, RADIUS, shared_by, .state = test_folder(scope)}, 1);
    return loss_of(seen);
}

static const double PROMISED = (RADIUS + TV_LATTICE_SLACK) / RADIUS;

static void two_nearby_places_cannot_be_told_apart(void **state) {
    TEST_SCOPE();
    assert_between(loss_of_mask(scope, 1, 1, 1), 0.2, PROMISED);
    assert_between(loss_of_mask(scope, GROUP, 1, 1), 0.2, PROMISED);
}

static void half_the_noise_is_caught(void **state) {
    TEST_SCOPE();
    assert_between(loss_of_mask(scope, 1, 2, 1), PROMISED, 2 * PROMISED);
}

static void friends_without_a_centre_are_caught(void **state) {
    TEST_SCOPE();
    assert_between(loss_of_mask(scope, GROUP, 1, GROUP), PROMISED, GROUP * PROMISED);
}

static void the_base_method_is_caught(void **state) {
    TEST_SCOPE();
    tv_entropy entropy;
    trials most_probable = trials_new(scope), disc = trials_new(scope);
    assert_ok(tv_entropy_fresh(ctx, &entropy));
    for (size_t trial = 0; trial < (size_t)2 * RUNS; trial++) {
        observe(&most_probable, trial, test_most_probable_candidate(secret_of(trial)), 1);
        observe(&disc, trial, test_draw_from_disc(&entropy, secret_of(trial), RADIUS, 1), 1);
    }
    assert_between(loss_of(most_probable), 4, INFINITY);
    assert_between(loss_of(disc), 4, INFINITY);
}

static void other_settings_give_no_second_look(void **state) {
    TEST_SCOPE();
    const char *folder = test_folder(scope);
    const double radii[] = {RADIUS, 20, 100, 201};
    trials seen = trials_new(scope);
    for (size_t i = 0; i < TV_COUNT(radii); i++)
        observe_run(&seen, ctx, 1, (tv_mask_settings){1, radii[i], 1, .state = folder}, 0.25);
    assert_between(loss_of(seen), 0.2, PROMISED);
}

static void a_release_keeps_its_promise_after_a_weaker_one(void **state) {
    TEST_SCOPE();
    const char *folder = test_folder(scope);
    trials seen = trials_new(scope);
    observe_run(&seen, ctx, GROUP, (tv_mask_settings){100, RADIUS, 1, .state = folder}, 0);
    observe_run(&seen, ctx, GROUP, (tv_mask_settings){1, RADIUS, 1, .state = folder}, 1);
    assert_between(loss_of(seen), 0.2, PROMISED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_follow_the_exact_distribution),
        cmocka_unit_test(the_narrowest_and_widest_scales_can_be_drawn),
        cmocka_unit_test(two_nearby_places_cannot_be_told_apart),
        cmocka_unit_test(half_the_noise_is_caught),
        cmocka_unit_test(friends_without_a_centre_are_caught),
        cmocka_unit_test(the_base_method_is_caught),
        cmocka_unit_test(other_settings_give_no_second_look),
        cmocka_unit_test(a_release_keeps_its_promise_after_a_weaker_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
