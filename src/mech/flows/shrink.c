#include "mech/flows/shrink.h"

#include <math.h>
#include <string.h>

/* Noisy values are binned from LOWEST to HIGHEST deviations. Above that they speak for themselves. */
enum { LOWEST = -6, HIGHEST = 16, BINS_PER_DEVIATION = 8, BINS = (HIGHEST - LOWEST) * BINS_PER_DEVIATION };
enum { MOST_POINTS = 160, CLASSES = 80, LOWEST_OCTAVE = -14, ROUNDS = 25 };

/* The model's own word counts as much as this many cells of a class. */
static const double MODEL_CELLS = 20;
static const double WILD_SHARE = 0.02, TAIL = 0.025;

typedef struct {
    double cells, expected, noisy; /* sums */
    double in_bin[BINS + 1];
    tv_estimate estimates[BINS];
} cell_class;

struct tv_shrinker {
    tv_evidence evidence;
    float per_class_unit;
    double bins_per_count;
    /* True counts are taken to lie on points. Each stands for the counts between two edges, and the last for
     * all above. */
    size_t points;
    double edges[MOST_POINTS + 1];
    double likelihood[BINS + 1][MOST_POINTS];
    cell_class classes[CLASSES];
};

/* Four classes to an octave, read from the bits of the float. */
static size_t class_of(const tv_shrinker *s, size_t cell) {
    float ratio = s->evidence.expected[cell] * s->per_class_unit;
    int32_t bits;
    memcpy(&bits, &ratio, sizeof bits);
    return (size_t)TV_CLAMP((bits >> 21) - 4 * (127 + LOWEST_OCTAVE), 0, CLASSES - 1);
}

static size_t bin_of(const tv_shrinker *s, size_t cell) {
    double bin = s->evidence.noisy[cell] * s->bins_per_count - LOWEST * BINS_PER_DEVIATION;
    return (size_t)(int)TV_CLAMP(bin, 0, BINS);
}

/* Whole numbers at first, then steps that grow to a quarter of the deviation. */
static void lay_points(tv_shrinker *s) {
    double deviation = s->evidence.deviation, edge = 0.5, finest = fmax(1, floor(deviation / 1000));
    s->edges[0] = -0.5;
    for (s->points = 1; s->points < MOST_POINTS && s->edges[s->points - 1] < (HIGHEST + 4) * deviation;
         s->points++) {
        s->edges[s->points] = edge;
        edge += fmax(finest, round(fmin(edge, deviation) / 4));
    }
    s->edges[s->points] = edge;
    for (size_t p = 0; p < s->points; p++) {
        double at = (s->edges[p] + s->edges[p + 1]) / 2 / deviation;
        for (size_t bin = 0; bin < BINS; bin++) {
            double off = LOWEST + ((double)bin + 0.5) / BINS_PER_DEVIATION - at;
            s->likelihood[bin][p] = exp(s->evidence.gaussian ? -off * off / 2 : -M_SQRT2 * fabs(off));
        }
        s->likelihood[BINS][p] = at >= HIGHEST;
    }
}

/* The mean of the class's noisy values corrects the model as far as their number allows. */
static double class_mean(const tv_shrinker *s, const cell_class *c) {
    double expected = fmax(c->expected / c->cells, 1e-9), seen = c->noisy / c->cells;
    double model_variance = pow(2 * s->evidence.doubt * expected, 2);
    double seen_variance = (pow(s->evidence.deviation, 2) + 4 * model_variance) / c->cells;
    double mean = expected + (seen - expected) * model_variance / (model_variance + seen_variance);
    return fmax(mean, expected / 20);
}

/* Zero or else log-logistic, with a small wild part so that no count is ruled out. The model is doubted more
 * where it expects little. */
static void model_prior(const tv_shrinker *s, const cell_class *c, double *prior) {
    double mean = class_mean(s, c), deviation = s->evidence.deviation, some = -expm1(-mean / 1.5);
    double spread = s->evidence.doubt * (1 + 0.5 * deviation / (deviation + mean));
    double median = mean / some * sin(M_PI * spread) / (M_PI * spread), below = 0;
    for (size_t p = 0; p < s->points; p++) {
        double ratio = median / s->edges[p + 1];
        double up_to = (1 - WILD_SHARE) / (1 + pow(ratio, 1 / spread)) + WILD_SHARE / (1 + ratio);
        if (p == s->points - 1) up_to = 1;
        prior[p] = some * (up_to - below) + (p ? 0 : 1 - some) + 1e-30;
        below = up_to;
    }
}

static double chance_of_bin(const tv_shrinker *s, const double *prior, size_t bin) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t p = 0; p < s->points; p++) sum += prior[p] * s->likelihood[bin][p];
    return sum;
}

/* One round of expectation and maximisation. */
static void improve_prior(const tv_shrinker *s, const cell_class *c, const double *model, double *prior) {
    double pull[MOST_POINTS] = {0};
    for (size_t bin = 0; bin <= BINS; bin++) {
        if (c->in_bin[bin] == 0) continue;
        double weight = c->in_bin[bin] / (chance_of_bin(s, prior, bin) + 1e-200);
        for (size_t p = 0; p < s->points; p++) pull[p] += weight * s->likelihood[bin][p];
    }
    for (size_t p = 0; p < s->points; p++)
        prior[p] = (prior[p] * pull[p] + MODEL_CELLS * model[p]) / (c->cells + MODEL_CELLS);
}

static double quantile(const tv_shrinker *s, const double *prior, size_t bin, double share) {
    double left = share * chance_of_bin(s, prior, bin);
    for (size_t p = 0; p < s->points; p++) {
        double mass = prior[p] * s->likelihood[bin][p], width = s->edges[p + 1] - s->edges[p];
        if (left < mass) return s->edges[p] + width * (width > 1 ? left / mass : 0.5);
        left -= mass;
    }
    return s->edges[s->points];
}

static void fit_class(const tv_shrinker *s, cell_class *c) {
    double model[MOST_POINTS] = {0}, prior[MOST_POINTS];
    model_prior(s, c, model);
    memcpy(prior, model, sizeof prior);
    for (int round = 0; round < ROUNDS; round++) improve_prior(s, c, model, prior);
    for (size_t bin = 0; bin < BINS; bin++)
        if (c->in_bin[bin] > 0)
            c->estimates[bin] = (tv_estimate){quantile(s, prior, bin, 0.5), quantile(s, prior, bin, TAIL),
                                              quantile(s, prior, bin, 1 - TAIL)};
}

tv_status tv_shrinker_fit(tv_scope *scope, tv_evidence evidence, const tv_shrinker **shrinker) {
    tv_shrinker *s;
    TV_ALLOC(scope, s, 1);
    s->evidence = evidence;
    s->per_class_unit = (float)(1 / fmax(evidence.deviation, 0.25));
    s->bins_per_count = BINS_PER_DEVIATION / evidence.deviation;
    lay_points(s);
    for (size_t cell = 0; cell < evidence.count; cell++) {
        cell_class *c = &s->classes[class_of(s, cell)];
        c->cells++;
        c->expected += evidence.expected[cell];
        c->noisy += evidence.noisy[cell];
        c->in_bin[bin_of(s, cell)]++;
    }
    for (cell_class *c = s->classes; c < s->classes + CLASSES; c++)
        if (c->cells > 0) fit_class(s, c);
    *shrinker = s;
    return TV_OK;
}

tv_estimate tv_shrink(const tv_shrinker *s, size_t cell) {
    size_t bin = bin_of(s, cell);
    if (bin < BINS) return s->classes[class_of(s, cell)].estimates[bin];
    double noisy = s->evidence.noisy[cell];
    double reach = s->evidence.deviation * (s->evidence.gaussian ? 1.96 : -log(2 * TAIL) / M_SQRT2);
    return (tv_estimate){noisy, noisy - reach, noisy + reach};
}
