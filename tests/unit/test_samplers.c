/* The samplers against their exact distributions, by chi-square tests with a false-alarm rate of 1e-6. */
#include "noise/accountant.h"
#include "support/testing.h"

enum { DRAWS = 200000, REACH = 12, BINS = 2 * REACH + 3 };

typedef int64_t (*sampler)(tv_entropy *entropy, uint64_t scale);

/* The chi-square distribution's upper tail, from the series of the lower incomplete gamma function. */
static double chi_square_tail(double statistic, int freedom) {
    double a = freedom / 2.0, x = statistic / 2, term = 1 / a, sum = term;
    if (x > 300) return 0;
    for (int n = 1; n < 2000; n++) sum += term *= x / (a + n);
    return 1 - sum * exp(a * log(x) - x - lgamma(a));
}

static int bin_of(int64_t value, int64_t width) {
    int64_t bin = (value + (value < 0 ? -width : width) / 2) / width;
    return (int)TV_CLAMP(bin, -REACH - 1, REACH + 1) + REACH + 1;
}

/* Wide distributions are summed at a stride, whose error is far below what the test can see. */
static void exact_bins(tv_noise noise, int64_t width, double *expected) {
    int64_t scale = (int64_t)noise.scale, stride = scale / 20000 + 1;
    double total = 0;
    for (int64_t x = -40 * scale; x <= 40 * scale; x += stride) {
        double z = (double)x / (double)scale, mass = exp(noise.gaussian ? -z * z / 2 : -fabs(z));
        expected[bin_of(x, width)] += mass;
        total += mass;
    }
    for (int i = 0; i < BINS; i++) expected[i] *= DRAWS / total;
}

static bool fits(sampler draw, tv_noise noise) {
    tv_context context = tv_context_new(), *ctx = &context;
    tv_entropy entropy;
    assert_ok(tv_entropy_fresh(ctx, &entropy));
    int64_t width = (int64_t)noise.scale / 4 + 1;
    double seen[BINS] = {0}, expected[BINS] = {0}, statistic = 0, pooled_seen = 0, pooled_expected = 0;
    exact_bins(noise, width, expected);
    for (int i = 0; i < DRAWS; i++) seen[bin_of(draw(&entropy, noise.scale), width)]++;
    int bins = 0;
    double left = DRAWS;
    for (int i = 0; i < BINS; i++) {
        pooled_seen += seen[i], pooled_expected += expected[i], left -= expected[i];
        if (i < BINS - 1 && (pooled_expected < 200 || left < 200)) continue;
        statistic += pow(pooled_seen - pooled_expected, 2) / pooled_expected;
        bins++, pooled_seen = pooled_expected = 0;
    }
    return chi_square_tail(statistic, bins - 1) > 1e-6;
}

static const uint64_t SCALES[] = {1, 2, 7, 1000, (UINT64_C(1) << 31) + 5, TV_MOST_SCALE};

static void samplers_fit_at_every_scale(void **state) {
    (void)state;
    for (size_t i = 0; i < TV_COUNT(SCALES); i++) {
        assert_true(fits(tv_discrete_laplace, (tv_noise){false, SCALES[i]}));
        assert_true(fits(tv_discrete_gaussian, (tv_noise){true, SCALES[i]}));
    }
}

static int64_t half_laplace(tv_entropy *entropy, uint64_t scale) {
    return tv_discrete_laplace(entropy, scale / 2);
}

static int64_t slightly_narrow_gaussian(tv_entropy *entropy, uint64_t scale) {
    return tv_discrete_gaussian(entropy, scale * 97 / 100);
}

static int64_t rounded_continuous_laplace(tv_entropy *entropy, uint64_t scale) {
    double size = -(double)scale * log((double)((tv_entropy_word(entropy) >> 11) + 1) * 0x1p-53);
    return llround(tv_entropy_byte(entropy) & 1 ? size : -size);
}

static void broken_samplers_are_caught(void **state) {
    (void)state;
    assert_false(fits(half_laplace, (tv_noise){false, 1000}));
    assert_false(fits(slightly_narrow_gaussian, (tv_noise){true, 1000}));
    assert_false(fits(rounded_continuous_laplace, (tv_noise){false, 1}));
    assert_false(fits(tv_discrete_laplace, (tv_noise){true, 7}));
}

static void keyed_bits_repeat_for_one_key_and_label_only(void **state) {
    (void)state;
    uint8_t keys[2][TV_KEY_SIZE] = {{1}, {2}}, bits[4][600];
    const char *labels[] = {"a", "a", "b", "a"};
    for (int i = 0; i < 4; i++) {
        tv_entropy entropy;
        tv_entropy_keyed(&entropy, keys[i == 3], labels[i], 1);
        tv_entropy_fill(&entropy, bits[i], sizeof bits[i]);
    }
    assert_memory_equal(bits[0], bits[1], sizeof bits[0]);
    assert_memory_not_equal(bits[0], bits[2], 16);
    assert_memory_not_equal(bits[0], bits[3], 16);
    assert_memory_not_equal(bits[0], bits[0] + 256, 16);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samplers_fit_at_every_scale),
        cmocka_unit_test(broken_samplers_are_caught),
        cmocka_unit_test(keyed_bits_repeat_for_one_key_and_label_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
