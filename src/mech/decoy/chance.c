#include "mech/decoy/chance.h"

#include "base/rng.h"

enum { DRAWS = 128 };
static const double DOUBT = 0.05;

/* How many standard deviations a normal exceeds with this probability, rounded up. */
static double deviations_for(double probability) {
    double deviations = 0;
    while (erfc(deviations / M_SQRT2) / 2 > probability) deviations += 0.1;
    return deviations;
}

/* Gamma with a mean of 1, by Wilson and Hilferty's cube of a normal; a sum of four uniforms stands for that.
 */
static double sampling_factor(tv_rng *rng, double samples) {
    uint64_t bits = tv_rng_next(rng);
    double sum = (double)((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48));
    double normal = (sum / 0xffff - 2) * sqrt(3), variance = 1 / (9 * samples);
    double root = 1 - variance + normal * sqrt(variance);
    return root > 0.01 ? root * root * root : 1e-6;
}

/* A cell that holds n trips of a sample has a true share that is gamma distributed with shape n. */
tv_chance tv_chance_of_guess(const tv_popularity *members, size_t k, size_t set_count, uint64_t seed) {
    tv_rng rng = tv_rng_new(seed, 0);
    double sum = 0, roots = 0, squares = 0, even = 1 / (double)k;
    for (int draw = 0; draw < DRAWS; draw++) {
        double total = 0, most = 0;
        for (size_t i = 0; i < k; i++) {
            double popularity = members[i].trips * sampling_factor(&rng, members[i].samples);
            total += popularity, most = fmax(most, popularity);
        }
        double root = sqrt(fmax(most / total - even, 0));
        sum += most / total, roots += root, squares += root * root;
    }
    /* The root of the excess over 1/k is close to normal, which gives the far tail from few draws. */
    double mean = roots / DRAWS, high = mean + deviations_for(DOUBT / (double)set_count) *
                                                   sqrt(fmax(squares / DRAWS - mean * mean, 0));
    return (tv_chance){sum / DRAWS, fmin(even + high * high, 1)};
}
