/* Steps 5 and 6: from noisy counts to whole numbers that agree with everything else that was measured. */
#include "base/sort.h"
#include "mech/publish/counts.h"
#include "mech/publish/margins.h"
#include "mech/publish/series.h"

enum { SWEEPS = 25 };
/* Nearest counts err together, toward central routes, so each is trusted this many times less than its own
 * variance says. The second weighs the likeness to the model against the noise. */
static const double DOUBT = 8, LIKENESS = 5;

/* Isotonic regression of the counts, in the order that was expected before they were measured. */
static tv_status find_trend(tv_scope *scratch, const tv_route_list *list, const double *measured,
                            double *trend) {
    size_t count = list->routes.count;
    tv_pair *order;
    double *ordered;
    TV_ALLOC(scratch, order, count);
    TV_ALLOC(scratch, ordered, count);
    for (size_t r = 0; r < count; r++) order[r] = (tv_pair){tv_key_of_double(list->expected[r]), r};
    TV_TRY(tv_sort_pairs(scratch->ctx, order, count));
    for (size_t i = 0; i < count; i++) ordered[i] = measured[order[i].value];
    TV_TRY(tv_isotonic(scratch->ctx, ordered, count));
    for (size_t i = 0; i < count; i++) trend[order[i].value] = fmax(0, ordered[i]);
    return TV_OK;
}

/* Combines each count with the trend by inverse variance. The trend's is what the noise does not explain of
 * the scatter around it, and grows with the count. */
static void combine(const tv_noisy_counts *noisy, const double *trend, size_t count, tv_belief *beliefs) {
    double noise = tv_square(noisy->deviation), scatter = 0, size = 1e-9;
    for (size_t r = 0; r < count; r++)
        scatter += tv_square(noisy->people[r] - trend[r]) - noise, size += trend[r];
    for (size_t r = 0; r < count; r++) {
        double measured = noisy->people[r];
        double variance = fmax(1, scatter / size) * (trend[r] + 1), trust = variance / (variance + noise);
        beliefs[r] = (tv_belief){trend[r] + trust * (measured - trend[r]), trust * noise,
                                 fmax(0, measured - noisy->margin), fmax(0, measured) + noisy->margin};
    }
}

TV_VECTORISED static void add_row(float *sums, const float *row, float times, size_t count) {
    for (size_t i = 0; i < count; i++) sums[i] += times * row[i];
}

/* Least squares over the beliefs, the margins and the likeness to the model, one route at a time. */
static tv_status fit(tv_scope *scratch, const tv_model *model, const tv_route_list *list, double variance,
                     tv_belief *beliefs) {
    size_t count = list->routes.count;
    tv_margins margins;
    tv_footprint *prints;
    float *excess;
    TV_TRY(tv_margins_new(scratch, model, &margins));
    TV_TRY(tv_footprints_new(scratch, &margins, list->routes, &prints));
    TV_ALLOC(scratch, excess, count);
    for (size_t r = 0; r < count; r++) {
        beliefs[r].variance *= 1 + DOUBT * model->clarity;
        tv_margins_add(&margins, &prints[r], beliefs[r].people = beliefs[r].mean);
        add_row(excess, list->unlikeness + r * count, (float)beliefs[r].people, count);
    }
    double weight = LIKENESS * model->clarity / (variance * sqrt(model->census.mean_present));
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        /* What all routes have in common is a matter of the total, which the margins hold. */
        double common = 0, total = 1e-9;
        for (size_t r = 0; r < count; r++)
            common += beliefs[r].people * excess[r], total += beliefs[r].people;
        for (size_t r = 0; r < count; r++) {
            const float *row = list->unlikeness + r * count;
            double change = tv_margins_step(&margins, &prints[r], &beliefs[r],
                                            weight * (common / total - excess[r]), weight * row[r]);
            add_row(excess, row, (float)change, count);
        }
    }
    return TV_OK;
}

/* The total is known better than anything else, so it has the last word. */
static void scale_to(tv_belief *beliefs, size_t count, double people) {
    for (int round = 0; round < SWEEPS; round++) {
        double total = 0;
        for (tv_belief *b = beliefs; b < beliefs + count; b++) total += b->people;
        for (tv_belief *b = beliefs; total > 0 && b < beliefs + count; b++)
            b->people = TV_CLAMP(b->people * people / total, b->low, b->high);
    }
}

tv_status tv_settle_counts(tv_context *ctx, const tv_model *model, const tv_route_list *list,
                           const tv_noisy_counts *noisy, tv_route_count *counts) {
    TV_SCOPE(scratch, ctx);
    size_t count = list->routes.count;
    double *trend;
    tv_belief *beliefs;
    TV_ALLOC(scratch, trend, count);
    TV_ALLOC(scratch, beliefs, count);
    TV_TRY(find_trend(scratch, list, noisy->people, trend));
    combine(noisy, trend, count, beliefs);
    TV_TRY(fit(scratch, model, list, tv_square(noisy->deviation), beliefs));
    scale_to(beliefs, count, model->census.people);
    /* Each rounding's remainder is carried to the next route, so that ranges of the list keep their sums. */
    double carried = 0;
    for (size_t r = 0; r < count; r++) {
        const tv_belief *b = &beliefs[r];
        double whole = TV_CLAMP(round(b->people + carried), floor(b->people), ceil(b->people));
        carried += b->people - whole;
        counts[r] = (tv_route_count){(int64_t)whole, (int64_t)floor(b->low), (int64_t)ceil(b->high)};
    }
    return TV_OK;
}
