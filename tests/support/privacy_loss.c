#include "support/privacy_loss.h"

#include <stdlib.h>

static const double FALSE_ALARM = 1e-6;

static double divergence(double seen, double truth) {
    return (seen > 0 ? seen * log(seen / truth) : 0) +
           (seen < 1 ? (1 - seen) * log((1 - seen) / (1 - truth)) : 0);
}

/* The Chernoff confidence limit on a probability, toward `edge`, which is 0 or 1. */
static double limit_toward(double edge, size_t hits, size_t runs) {
    double seen = (double)hits / (double)runs, near = seen;
    for (int i = 0; i < 50; i++) {
        double middle = (near + edge) / 2;
        *((double)runs * divergence(seen, middle) < log(2 / FALSE_ALARM) ? &near : &edge) = middle;
    }
    return edge;
}

typedef struct {
    double cut;
    bool above, likelier_with;
} event;

static size_t hits_of(event happening, const double *outcomes, size_t runs) {
    size_t hits = 0;
    for (size_t i = 0; i < runs; i++)
        hits += happening.above ? outcomes[i] >= happening.cut : outcomes[i] <= happening.cut;
    return hits;
}

/* `stretch` judges the hits as if that many times the runs had been made. */
static double loss_of(event happening, double *const outcomes[2], size_t first, size_t runs, size_t stretch,
                      double delta) {
    double often = limit_toward(
        0, stretch * hits_of(happening, outcomes[happening.likelier_with] + first, runs), stretch * runs);
    double seldom = limit_toward(
        1, stretch * hits_of(happening, outcomes[!happening.likelier_with] + first, runs), stretch * runs);
    return often > delta ? log((often - delta) / seldom) : -INFINITY;
}

/* A cut at the very edge of one side's outcomes would miss many later ones, so it moves halfway to the next.
 */
static event with_margin(event happening, double *const outcomes[2], size_t runs) {
    double gap = INFINITY, outward = happening.above ? -1 : 1;
    for (size_t i = 0; i < 2 * runs; i++) {
        double beyond = outward * (outcomes[i % 2][i / 2] - happening.cut);
        if (beyond > 0) gap = fmin(gap, beyond);
    }
    if (isfinite(gap)) happening.cut += outward * gap / 2;
    return happening;
}

static event most_telling(double *const outcomes[2], size_t runs, size_t stretch, double delta) {
    enum { CUTS = 100 };
    event best = {0};
    double best_loss = -INFINITY;
    for (size_t i = 0; i < 8 * TV_MIN(runs, (size_t)CUTS); i++) {
        event candidate = {outcomes[i % 2][i / 8], i / 2 % 2, i / 4 % 2};
        double loss = loss_of(candidate, outcomes, 0, runs, stretch, delta);
        if (loss > best_loss) best = candidate, best_loss = loss;
    }
    return with_margin(best, outcomes, runs);
}

double test_loss_at_least(test_trial trial, void *data, size_t runs, double delta) {
    tv_context ctx = tv_context_new();
    TV_SCOPE(scope, &ctx);
    double *outcomes[2] = {test_array(scope, runs, sizeof(double)), test_array(scope, runs, sizeof(double))};
    for (size_t i = 0; i < 2 * runs; i++) outcomes[i % 2][i / 2] = trial(data, i % 2);

    /* The bold choice finds a leak in a rare event, but now and then falls for one that was only lucky. */
    size_t training = runs / 4;
    event cautious = most_telling(outcomes, training, 1, delta),
          bold = most_telling(outcomes, training, 2, delta);
    return fmax(0, fmax(loss_of(cautious, outcomes, training, runs - training, 1, delta),
                        loss_of(bold, outcomes, training, runs - training, 1, delta)));
}

static int64_t ticks_at(const tv_sums *sums, const tv_sums *of, size_t index) {
    if (!of->keys.count) return sums->ticks.items[index];
    tv_span key = tv_interner_key(&of->keys, index);
    uint32_t number = tv_interner_find(&sums->keys, key.bytes, key.size);
    return number == TV_NONE ? 0 : sums->ticks.items[number];
}

static double distance_between(tv_sums *without, const tv_sums *with, size_t key_size, tv_norm norm) {
    for (size_t i = 0; i < with->keys.count; i++)
        require(tv_sums_add_key(without, tv_interner_key(&with->keys, i).bytes, key_size, 0) == TV_OK,
                "out of memory");
    long double sum = 0;
    for (size_t i = 0; i < without->ticks.count; i++) {
        long double gap = llabs(ticks_at(with, without, i) - without->ticks.items[i]);
        sum += norm == TV_L1 ? gap : gap * gap;
    }
    return (double)((norm == TV_L1 ? sum : sqrtl(sum)) / TV_TICKS);
}

double test_sensitivity(tv_context *ctx, tv_sum_source without, tv_sum_source with, const tv_query *query,
                        tv_unit_kind unit, tv_norm norm) {
    TV_SCOPE(scope, ctx);
    tv_sums *before, *after;
    assert_ok(tv_sums_new(scope, query, &before));
    assert_ok(tv_sums_new(scope, query, &after));
    assert_ok(without.sum(ctx, without.data, query, unit, norm, before));
    assert_ok(with.sum(ctx, with.data, query, unit, norm, after));
    double worst = 0;
    for (size_t s = 0; s < query->statistic_count; s++)
        worst = fmax(worst, distance_between(&before[s], &after[s], query->statistics[s].key_size, norm));
    return worst;
}

typedef struct {
    tv_sum_source without, with;
    double *worst;
} comparison;

static tv_status sum_comparing(tv_context *ctx, const void *data, const tv_query *query, tv_unit_kind unit,
                               tv_norm norm, tv_sums *sums) {
    const comparison *pair = data;
    *pair->worst = fmax(*pair->worst, test_sensitivity(ctx, pair->without, pair->with, query, unit, norm));
    return pair->with.sum(ctx, pair->with.data, query, unit, norm, sums);
}

tv_sum_source test_source_comparing(tv_scope *scope, tv_sum_source without, tv_sum_source with,
                                    double *worst) {
    comparison *pair = test_array(scope, 1, sizeof *pair);
    *pair = (comparison){without, with, worst};
    return (tv_sum_source){sum_comparing, pair};
}
