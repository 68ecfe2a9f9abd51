/* Steps 4 to 6: how many people are nearest to each listed route. */
#pragma once

#include "mech/publish/list.h"

/* `low` and `high` hold the true number 19 times in 20. */
typedef struct {
    int64_t count, low, high;
} tv_route_count;

typedef struct {
    double *people;   /* for each route; unbiased, so some are negative */
    double deviation; /* of each */
    double margin;    /* what the noise stays within 19 times in 20 */
    double total, total_deviation;
    double typical_distance; /* between a person and their route, in metres */
} tv_noisy_counts;

/* How long a list the rest of the budget can count. */
size_t tv_countable_routes(const tv_study *study);

/* Spends the rest of the budget. */
tv_status tv_measure_counts(const tv_study *study, const tv_clusters *clusters, tv_routes routes,
                            tv_noisy_counts *noisy);

/* Fills one count for each route. */
tv_status tv_settle_counts(tv_context *ctx, const tv_model *model, const tv_route_list *list,
                           const tv_noisy_counts *noisy, tv_route_count *counts);

extern const tv_tally tv_publish_counts_tally;
