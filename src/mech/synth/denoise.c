#include "mech/synth/denoise.h"

static const double SPREADS[] = {0.15, 0.25, 0.4, 0.6, 0.85, 1.2, 1.7, 2.4, 3.3};
/* The integral has one lump from 0 to NEAR_ZERO deviations, then NODES steps up to REACH from the value. */
static const double NEAR_ZERO = 0.25, REACH = 4.5;
/* In deviations; noise alone passes these about once in 500 times. */
static const double CLEAR_LAPLACE = 3.6, CLEAR_GAUSSIAN = 2.9;
enum { NODES = 18, MOST_CELLS_JUDGED = 400 };

double tv_answer_total(const tv_answer *answer) {
    double total = 0;
    for (size_t i = 0; i < answer->noisy.count; i++) total += answer->noisy.values[i];
    return fmax(total, answer->noisy.deviation);
}

static double log_likelihood(tv_norm norm, double deviations) {
    return norm == TV_L1 ? -M_SQRT2 * fabs(deviations) : -deviations * deviations / 2;
}

static double normal_below(double z) {
    return erfc(-z * M_SQRT1_2) / 2;
}

typedef struct {
    double evidence, mean;
} posterior;

/* `value` and `guess` are in deviations. */
static posterior posterior_of(tv_norm norm, double value, double guess, double spread) {
    double middle = log(guess + 1e-12) - spread * spread / 2;
    double low = fmax(NEAR_ZERO, value - REACH), high = fmax(value, 0) + REACH;
    if (spread * guess < (high - low) / NODES) high = fmin(high, fmax(low + 1, guess * exp(REACH * spread)));
    double z = (log(low) - middle) / spread, lump = normal_below(z) + 1e-300;
    double lump_mean = fmin(low, guess * normal_below(z - spread) / lump);
    double evidence = lump * exp(log_likelihood(norm, value - lump_mean)), moment = evidence * lump_mean;
    double step = (high - low) / NODES;
    for (int node = 0; node < NODES; node++) {
        double truth = low + (node + 0.5) * step;
        z = (log(truth) - middle) / spread;
        double weight =
            exp(log_likelihood(norm, value - truth) - z * z / 2) * step / (truth * spread * sqrt(2 * M_PI));
        evidence += weight;
        moment += weight * truth;
    }
    return evidence > 1e-200 ? (posterior){evidence, moment / evidence} : (posterior){1e-200, fmax(value, 0)};
}

static double likeliest_spread(const tv_answer *answer, const double *guess) {
    const tv_noisy *noisy = &answer->noisy;
    size_t stride = (noisy->count / MOST_CELLS_JUDGED) | 1;
    double best = 0, best_evidence = -INFINITY;
    for (size_t s = 0; s < TV_COUNT(SPREADS); s++) {
        double evidence = 0;
        for (size_t i = 0; i < noisy->count; i += stride)
            evidence += log(posterior_of(answer->norm, noisy->values[i] / noisy->deviation,
                                         guess[i] / noisy->deviation, SPREADS[s])
                                .evidence);
        if (evidence > best_evidence) best_evidence = evidence, best = SPREADS[s];
    }
    return best;
}

void tv_denoise(const tv_answer *answer, double *estimate) {
    const tv_noisy *noisy = &answer->noisy;
    double spread = likeliest_spread(answer, estimate), deviation = noisy->deviation;
    for (size_t i = 0; i < noisy->count; i++)
        estimate[i] =
            deviation *
            posterior_of(answer->norm, noisy->values[i] / deviation, estimate[i] / deviation, spread).mean;
}

void tv_make_shares(double *values, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) total += values[i] += 1e-12;
    for (size_t i = 0; i < count; i++) values[i] /= total;
}

void tv_denoise_shares(const tv_answer *answer, double *shares) {
    size_t count = answer->noisy.count;
    double even = tv_answer_total(answer) / (double)count;
    for (size_t i = 0; i < count; i++) shares[i] = even;
    tv_denoise(answer, shares);
    tv_make_shares(shares, count);
}

/* Of a bin and half of each neighbour, in deviations of such a sum. */
static double standing_of(const tv_noisy *noisy, size_t bin) {
    double beside =
        (bin ? noisy->values[bin - 1] : 0) + (bin + 1 < noisy->count ? noisy->values[bin + 1] : 0);
    return (noisy->values[bin] + beside / 2) / (sqrt(1.5) * noisy->deviation);
}

void tv_clear_shares(const tv_answer *answer, double *shares) {
    const tv_noisy *noisy = &answer->noisy;
    size_t peak = 0;
    for (size_t i = 0; i < noisy->count; i++)
        if (standing_of(noisy, i) > standing_of(noisy, peak)) peak = i;
    double clear = answer->norm == TV_L1 ? CLEAR_LAPLACE : CLEAR_GAUSSIAN;
    for (size_t i = 0; i < noisy->count; i++) {
        bool near_peak = i + 1 >= peak && i <= peak + 1;
        shares[i] = near_peak || standing_of(noisy, i) > clear ? fmax(noisy->values[i], 0) : 0;
    }
    tv_make_shares(shares, noisy->count);
}

double tv_quantile(const double *shares, size_t count, double rank) {
    size_t bin = 0;
    while (bin + 1 < count && rank > shares[bin]) rank -= shares[bin++];
    return (double)bin + fmin(1, rank / shares[bin]);
}
