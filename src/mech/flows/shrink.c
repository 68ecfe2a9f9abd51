#include "mech/flows/shrink.h"

#include <math.h>
#include <string.h>

#include "base/parallel.h"

/* Noisy values are binned from LOWEST to HIGHEST deviations. Above that they speak for themselves. */
enum { LOWEST = -6, HIGHEST = 16, BINS_PER_DEVIATION = 8, BINS = (HIGHEST - LOWEST) * BINS_PER_DEVIATION };
enum { MOST_POINTS = 160, CLASSES = 80, LOWEST_OCTAVE = -14, ROUNDS = 15 };

/* The model's own word counts as much as this many cells of a class. */
static const double MODEL_CELLS = 20;
/* A few cells that noise threw far must not vouch for each other, so each is judged without this many like
 * it. */
static const double LEFT_OUT = 4;
/* The ways in which true counts may scatter around the model: by these spreads, and with these shares of
 * empty cells. */
static const double SPREADS[] = {0.13, 0.22, 0.33, 0.48, 0.66}, EMPTY_SHARES[] = {0, 0.15, 0.5, 0.85};
enum { SHAPES = TV_COUNT(SPREADS) * TV_COUNT(EMPTY_SHARES) };
/* What a class's fit to a shape says about the next class. */
static const double KINSHIP = 0.85;
/* In deviations: about 80% of either noise lies within this. */
static const double NOISE_REACH = 1.25;
static const double WILD_SHARE = 0.01, TAIL = 0.025;

typedef struct {
    double cells, expected, noisy; /* sums */
    double in_bin[BINS + 1];
    double shapes[SHAPES][MOST_POINTS], fit[SHAPES]; /* a prior of each shape, and its log-likelihood */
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

/* Zero or else log-logistic, with a small wild part so that no count is ruled out. */
static void shape_prior(const tv_shrinker *s, double mean, size_t shape, double *prior) {
    double spread = SPREADS[shape % TV_COUNT(SPREADS)], filled = 1 - EMPTY_SHARES[shape / TV_COUNT(SPREADS)];
    double some = -filled * expm1(-mean / filled / 1.5);
    double median = mean / some * sin(M_PI * spread) / (M_PI * spread), below = 0;
    for (size_t p = 0; p < s->points; p++) {
        double ratio = median / s->edges[p + 1];
        double up_to = (1 - WILD_SHARE) / (1 + pow(ratio, 1 / spread)) + WILD_SHARE / (1 + ratio);
        if (p == s->points - 1) up_to = 1;
        prior[p] = some * (up_to - below) + (p ? 0 : 1 - some) + 1e-30;
        below = up_to;
    }
}

static inline double chance_of_bin(const tv_shrinker *s, const double *prior, size_t bin) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t p = 0; p < s->points; p++) sum += prior[p] * s->likelihood[bin][p];
    return sum;
}

TV_VECTORISED static void try_shapes(const tv_shrinker *s, cell_class *c) {
    for (size_t shape = 0; shape < SHAPES; shape++) {
        shape_prior(s, class_mean(s, c), shape, c->shapes[shape]);
        for (size_t bin = 0; bin <= BINS; bin++)
            if (c->in_bin[bin] > 0)
                c->fit[shape] += c->in_bin[bin] * log(chance_of_bin(s, c->shapes[shape], bin) + 1e-200);
    }
}

/* Averages the shapes by how they fit this class and those near it, which tell where its own cells are too
 * faint. */
static void model_prior(const tv_shrinker *s, const cell_class *c, double *prior) {
    double odds[SHAPES] = {0}, best = -INFINITY, total = 0;
    for (const cell_class *other = s->classes; other < s->classes + CLASSES; other++) {
        double kinship = pow(KINSHIP, fabs((double)(other - c)));
        for (size_t shape = 0; shape < SHAPES; shape++) odds[shape] += kinship * other->fit[shape];
    }
    for (size_t shape = 0; shape < SHAPES; shape++) best = fmax(best, odds[shape]);
    for (size_t shape = 0; shape < SHAPES; shape++) total += odds[shape] = exp(odds[shape] - best);
    for (size_t shape = 0; shape < SHAPES; shape++)
        for (size_t p = 0; p < s->points; p++) prior[p] += odds[shape] / total * c->shapes[shape][p];
}

/* Shares a cell of the bin out over the points, by the model and by where the other cells of the class are
 * thought to lie. */
TV_VECTORISED static void reassign(const tv_shrinker *s, size_t bin, double cells, const double *model,
                                   double *crowd, double *shares) {
    double fresh[MOST_POINTS], total = 1e-200;
#pragma omp simd reduction(+ : total)
    for (size_t p = 0; p < s->points; p++)
        total += fresh[p] =
            (MODEL_CELLS * model[p] + TV_MAX(crowd[p] - LEFT_OUT * shares[p], 0)) * s->likelihood[bin][p];
    for (size_t p = 0; p < s->points; p++) {
        crowd[p] += cells * (fresh[p] * (1 / total) - shares[p]);
        shares[p] = fresh[p] * (1 / total);
    }
}

static double quantile(const tv_shrinker *s, const double *shares, double left) {
    for (size_t p = 0; p < s->points; p++) {
        double width = s->edges[p + 1] - s->edges[p];
        if (left < shares[p]) return s->edges[p] + width * (width > 1 ? left / shares[p] : 0.5);
        left -= shares[p];
    }
    return 0;
}

/* `shares` is room for where a cell of each bin is thought to lie. */
static void fit_class(const tv_shrinker *s, cell_class *c, double (*shares)[MOST_POINTS]) {
    double model[MOST_POINTS] = {0}, crowd[MOST_POINTS] = {0};
    model_prior(s, c, model);
    for (size_t bin = 0; bin <= BINS; bin++) {
        if (c->in_bin[bin] == 0) continue;
        double chance = chance_of_bin(s, model, bin) + 1e-200;
        for (size_t p = 0; p < s->points; p++) {
            shares[bin][p] = model[p] * s->likelihood[bin][p] / chance;
            crowd[p] += c->in_bin[bin] * shares[bin][p];
        }
    }
    for (int round = 0; round < ROUNDS; round++)
        for (size_t bin = 0; bin <= BINS; bin++)
            if (c->in_bin[bin] > 0) reassign(s, bin, c->in_bin[bin], model, crowd, shares[bin]);
    for (size_t bin = 0; bin < BINS; bin++)
        if (c->in_bin[bin] > 0)
            c->estimates[bin] = (tv_estimate){quantile(s, shares[bin], 0.5), quantile(s, shares[bin], TAIL),
                                              quantile(s, shares[bin], 1 - TAIL)};
}

static tv_status try_classes(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    tv_shrinker *s = data;
    for (cell_class *c = s->classes + begin; c < s->classes + end; c++)
        if (c->cells > 0) try_shapes(s, c);
    return TV_OK;
}

typedef struct {
    tv_shrinker *shrinker;
    double (*shares)[BINS + 1][MOST_POINTS]; /* for each worker */
} fitting;

static tv_status fit_classes(void *data, size_t begin, size_t end, int worker) {
    const fitting *work = data;
    for (cell_class *c = work->shrinker->classes + begin; c < work->shrinker->classes + end; c++)
        if (c->cells > 0) fit_class(work->shrinker, c, work->shares[worker]);
    return TV_OK;
}

/* The factor that brings the model's total in line with the noisy counts, where those are clear enough. */
TV_VECTORISED static double model_scale(const tv_evidence *e) {
    double variance = e->deviation * e->deviation, along = 1 / (e->doubt * e->doubt), length = along;
#pragma omp simd reduction(+ : along, length)
    for (size_t cell = 0; cell < e->count; cell++) {
        double expected = e->expected[cell],
               weight = expected / (variance + expected + 0.5 * expected * expected);
        along += weight * e->noisy[cell], length += weight * expected;
    }
    return TV_CLAMP(along / length, 0.5, 2);
}

tv_status tv_shrinker_fit(tv_scope *scope, tv_evidence evidence, const tv_shrinker **shrinker) {
    tv_shrinker *s;
    TV_ALLOC(scope, s, 1);
    s->evidence = evidence;
    s->per_class_unit = (float)(1 / fmax(evidence.deviation, 0.25));
    s->bins_per_count = BINS_PER_DEVIATION / evidence.deviation;
    lay_points(s);
    double scale = model_scale(&evidence);
    for (size_t cell = 0; cell < evidence.count; cell++) {
        cell_class *c = &s->classes[class_of(s, cell)];
        c->cells++;
        c->expected += scale * evidence.expected[cell];
        c->noisy += evidence.noisy[cell];
        c->in_bin[bin_of(s, cell)]++;
    }
    *shrinker = s;
    TV_SCOPE(scratch, scope->ctx);
    fitting work = {s};
    TV_ALLOC(scratch, work.shares, (size_t)scope->ctx->threads);
    TV_TRY(tv_parallel(scope->ctx, CLASSES, 1, try_classes, s));
    return tv_parallel(scope->ctx, CLASSES, 1, fit_classes, &work);
}

/* The interval also takes in most of what the noise alone allows, which holds however wrong the model is. */
tv_estimate tv_shrink(const tv_shrinker *s, size_t cell) {
    size_t bin = bin_of(s, cell);
    double noisy = s->evidence.noisy[cell], deviation = s->evidence.deviation;
    if (bin == BINS) {
        double reach = deviation * (s->evidence.gaussian ? 1.96 : -log(2 * TAIL) / M_SQRT2);
        return (tv_estimate){noisy, noisy - reach, noisy + reach};
    }
    tv_estimate e = s->classes[class_of(s, cell)].estimates[bin];
    return (tv_estimate){e.value, TV_CLAMP(noisy - NOISE_REACH * deviation, 0, e.low),
                         TV_MAX(noisy + NOISE_REACH * deviation, e.high)};
}
