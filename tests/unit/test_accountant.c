#include "noise/accountant.h"
#include "support/testing.h"

static void laplace_noise_follows_the_share(void **state) {
    TEST_SCOPE();
    tv_accountant accountant = tv_accountant_new(0.5, 0);
    tv_noise noise;
    assert_ok(tv_accountant_spend(ctx, &accountant, 0.25, 0, 1000, &noise));
    assert_false(noise.gaussian);
    assert_in_range(noise.scale, 8000, 8001);
}

static void overspending_is_an_error(void **state) {
    TEST_SCOPE();
    tv_accountant accountant = tv_accountant_new(1, 1e-8);
    tv_noise noise;
    assert_int_equal(tv_accountant_spend(ctx, &accountant, -0.1, 0, 1, &noise), TV_FAILED);
    assert_int_equal(tv_accountant_spend(ctx, &accountant, NAN, 0, 1, &noise), TV_FAILED);
    assert_int_equal(tv_accountant_spend(ctx, &accountant, 0.1, 1.01, 1, &noise), TV_FAILED);
    for (int i = 0; i < 10; i++) assert_ok(tv_accountant_spend(ctx, &accountant, 0.1, 0.1, 1, &noise));
    assert_int_equal(tv_accountant_spend(ctx, &accountant, 1e-6, 0, 1, &noise), TV_FAILED);
}

static double normal_below(double z) {
    return erfc(-z / M_SQRT2) / 2;
}

/* The exact delta of Gaussian noise with sensitivity 1 (Balle and Wang 2018). */
static double gaussian_delta(double sigma, double epsilon) {
    return normal_below(0.5 / sigma - epsilon * sigma) -
           exp(epsilon) * normal_below(-0.5 / sigma - epsilon * sigma);
}

static void gaussian_noise_is_enough_and_not_much_more(void **state) {
    TEST_SCOPE();
    const double epsilons[] = {0.01, 0.1, 1, 10, 100};
    for (size_t i = 0; i < TV_COUNT(epsilons); i++) {
        tv_accountant accountant = tv_accountant_new(epsilons[i], 1e-8);
        tv_noise noise;
        assert_ok(tv_accountant_spend(ctx, &accountant, 0.2, 0, 1, &noise));
        assert_ok(tv_accountant_concentrate(ctx, &accountant, 0.5));
        assert_ok(tv_accountant_spend(ctx, &accountant, 0.8, 0, 1000000, &noise));
        assert_true(noise.gaussian);
        assert_true(gaussian_delta((double)noise.scale / 1e6, 0.8 * epsilons[i]) <= 0.5e-8);
        assert_true(gaussian_delta((double)noise.scale / 1.15e6, 0.8 * epsilons[i]) > 0.5e-8);
    }
}

static void gaussian_noise_needs_delta_and_is_bought_once(void **state) {
    TEST_SCOPE();
    tv_accountant pure = tv_accountant_new(1, 0), approximate = tv_accountant_new(1, 1e-8);
    assert_ok(tv_accountant_concentrate(ctx, &approximate, 0.5));
    assert_int_equal(tv_accountant_concentrate(ctx, &approximate, 0.5), TV_FAILED);
    assert_int_equal(tv_accountant_concentrate(ctx, &pure, 1), TV_FAILED);
}

static double exact_tail(tv_noise noise, int64_t from) {
    double total = 0, tail = 0;
    for (int64_t x = -2000; x <= 2000; x++) {
        double z = (double)x / (double)noise.scale, mass = exp(noise.gaussian ? -z * z / 2 : -fabs(z));
        total += mass;
        tail += x >= from ? mass : 0;
    }
    return tail / total;
}

static void tails_are_safe_and_tight(void **state) {
    (void)state;
    for (int i = 0; i < 12; i++) {
        tv_noise noise = {i % 2, 1 + 3 * (uint64_t)i};
        double probability = pow(10, -1 - i);
        int64_t from = tv_noise_tail(noise, probability);
        assert_true(exact_tail(noise, from) <= probability);
        assert_true(exact_tail(noise, from - 3) > probability);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(laplace_noise_follows_the_share),
        cmocka_unit_test(overspending_is_an_error),
        cmocka_unit_test(gaussian_noise_is_enough_and_not_much_more),
        cmocka_unit_test(gaussian_noise_needs_delta_and_is_bought_once),
        cmocka_unit_test(tails_are_safe_and_tight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
