/* The error of the plainest private table: each person, or trip, spreads one unit over the rows, each row
 * gets Laplace noise, and rows that the noise drowns are dropped. It is worked out, so no noise is drawn. */
#include "audit/use.h"

static const double EPSILONS[] = {0.1, 0.3, 1, 3, 10};
static const double USUAL_DELTA = 1e-8;

/* The expected sum of the rows' errors, as a share of the total. */
static json_t *table_error(const double *rows, size_t count, size_t units, double epsilon) {
    double total = 0, error = 0;
    for (size_t i = 0; i < count; i++) total += rows[i];
    if (total <= 0) return json_null();
    for (size_t i = 0; i < count; i++) error += fmin(rows[i] / total, 1 / epsilon / (double)units);
    return json_real(fmin(error, 1));
}

static json_t *errors_json(const tv_use *real, size_t units, double epsilon) {
    return json_pack("{so so}", "density",
                     table_error(real->density, TV_COUNT(real->density), units, epsilon), "flows",
                     table_error(real->flows, TV_COUNT(real->flows), units, epsilon));
}

json_t *tv_outlook_json(const tv_dataset *input, const tv_use *real) {
    json_t *rows = json_array();
    for (size_t i = 0; i < TV_COUNT(EPSILONS); i++) {
        double epsilon = EPSILONS[i];
        json_t *row =
            json_pack("{sf sf sf sf so so}", "epsilon", epsilon, "odds_factor", exp(epsilon), "count_error",
                      ceil(log(20) / epsilon), "smallest_group", ceil(1 + log(0.5 / USUAL_DELTA) / epsilon),
                      "by_person", errors_json(real, input->people, epsilon), "by_trip",
                      errors_json(real, input->trips.count, epsilon));
        if (json_array_append_new(rows, row)) return json_decref(rows), NULL;
    }
    return json_pack(
        "{ss sf sf so}", "warning",
        "These figures come from the true data, so choosing epsilon or other settings by them is itself not "
        "private. Use them to see whether there is enough data, and tune on simulated or public data.",
        "cell_m", round(real->frame->cell), "zone_m",
        round(real->frame->cell * TV_USE_SIDE / TV_USE_ZONE_SIDE), "rows", rows);
}
