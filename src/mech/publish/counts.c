/* Step 4. Noise on the Haar coefficients is good for sums over ranges of the list, and noise on each count is
 * good for single routes. Both are bought, and combined coefficient by coefficient. */
#include "mech/publish/counts.h"

#include "mech/publish/nearest.h"
#include "mech/publish/series.h"

enum { EACH, HAAR, NEARNESS, STATISTICS };
enum { NEAR, FAR };
enum { FEWEST_ROUTES = 24 };

/* Of what is left. */
static const double HAAR_PART = 0.15, NEARNESS_PART = 0.12;
/* On an average route: at least this many people, and this many for each deviation of the noise. */
static const double PEOPLE_PER_ROUTE = 5, PEOPLE_PER_DEVIATION = 0.6;

typedef struct {
    tv_day_rules rules;
    size_t padded, finder;
} counts_plan;

static tv_status add_day(const void *data, const tv_day *day, tv_bins *bins) {
    const counts_plan *plan = data;
    const tv_route_finder *finder = tv_plan_part(plan, plan->finder);
    size_t route = tv_nearest_route(finder, day);
    tv_add(&bins[EACH], route, 1);
    tv_add(&bins[HAAR], 0, 1);
    for (size_t node = plan->padded + route; node > 1; node /= 2)
        tv_add(&bins[HAAR], node / 2, 1 - 2 * (int)(node % 2));
    /* The root keeps a few far days from setting the typical distance. */
    double spreads = tv_route_distance(finder, route, day) / finder->spread,
           farness = sqrt(TV_MIN(spreads, 1));
    tv_add(&bins[NEARNESS], FAR, farness);
    tv_add(&bins[NEARNESS], NEAR, 1 - farness);
    return TV_OK;
}

static tv_status add_unit(const void *plan, const tv_unit *unit, tv_bins *bins) {
    return tv_tally_days(plan, unit, add_day, bins, STATISTICS);
}

const tv_tally tv_publish_counts_tally = {"publish counts", add_unit, .needs_timeline = true};

static double share_of_each(const tv_study *study) {
    return tv_session_share_left(study->session) * (1 - HAAR_PART - NEARNESS_PART);
}

size_t tv_countable_routes(const tv_study *study) {
    double deviation = tv_session_deviation(study->session, share_of_each(study));
    return (size_t)TV_CLAMP(study->census.people / fmax(PEOPLE_PER_ROUTE, PEOPLE_PER_DEVIATION * deviation),
                            FEWEST_ROUTES, TV_MOST_ROUTES);
}

static tv_status combine(tv_scope *scope, const tv_noisy *each, const tv_noisy *haar,
                         tv_noisy_counts *noisy) {
    size_t size = haar->count;
    double *coefficients, variance = 0;
    TV_ALLOC(scope, coefficients, size);
    TV_ALLOC(scope, noisy->people, size);
    memcpy(noisy->people, each->values, each->count * sizeof(double));
    tv_haar(noisy->people, size, coefficients);
    for (size_t i = 0; i < size; i++) {
        double span = (double)tv_haar_span(i, size), own = span * tv_square(each->deviation);
        double trust = own / (own + tv_square(haar->deviation));
        coefficients[i] += trust * (haar->values[i] - coefficients[i]);
        variance += own * (1 - trust) / (span * (double)size);
        if (!i) noisy->total = coefficients[0], noisy->total_deviation = sqrt(own * (1 - trust));
    }
    tv_haar_inverse(coefficients, size, noisy->people);
    noisy->deviation = sqrt(variance);
    return TV_OK;
}

tv_status tv_measure_counts(const tv_study *study, const tv_clusters *clusters, tv_routes routes,
                            tv_noisy_counts *noisy) {
    TV_SCOPE(scratch, study->scope->ctx);
    counts_plan head = {study->rules, 1};
    double levels = 1;
    for (; head.padded < routes.count; head.padded *= 2) levels++;
    tv_route_finder *finder;
    TV_TRY(tv_route_finder_new(scratch, clusters, routes, &finder));
    tv_text plan = tv_text_new(scratch);
    tv_plan_append(&plan, &head, sizeof head);
    size_t offset = tv_plan_append(&plan, finder, finder->size);
    TV_TRY(tv_text_status(&plan));
    ((counts_plan *)plan.bytes)->finder = offset;

    double left = tv_session_share_left(study->session) * (1 - 1e-9);
    tv_statistic statistics[STATISTICS] = {
        [EACH] = {"count of each route", share_of_each(study), 1, TV_CLIP, routes.count},
        [HAAR] = {"Haar coefficients of the counts", left * HAAR_PART,
                  tv_is_gaussian(study) ? sqrt(levels) : levels, TV_CLIP, head.padded},
        [NEARNESS] = {"distance to the nearest route", left * NEARNESS_PART, 1, TV_CLIP, 2},
    };
    tv_noisy measured[STATISTICS];
    tv_query query = {&tv_publish_counts_tally, plan.bytes, plan.size, statistics, STATISTICS};
    TV_TRY(tv_measure(scratch, study->session, &query, measured));
    TV_TRY(combine(study->scope, &measured[EACH], &measured[HAAR], noisy));
    noisy->margin = noisy->deviation * (tv_is_gaussian(study) ? 1.96 : 2.12);
    const double *nearness = measured[NEARNESS].values;
    tv_revise(&noisy->total, &noisy->total_deviation, nearness[NEAR] + nearness[FAR],
              M_SQRT2 * measured[NEARNESS].deviation);
    double farness = ((nearness[FAR] - nearness[NEAR]) / study->census.people + 1) / 2;
    noisy->typical_distance = clusters->spread * tv_square(TV_CLAMP(farness, 0, 1));
    return TV_OK;
}
