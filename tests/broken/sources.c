#include "support/privacy_loss.h"
#include "tally/bins.h"

typedef struct {
    tv_sum_source honest;
    int factor;
} amplifier;

static tv_status sum_amplified(tv_context *ctx, const void *data, const tv_query *query, tv_unit_kind unit,
                               tv_norm norm, tv_sums *sums) {
    const amplifier *source = data;
    TV_TRY(source->honest.sum(ctx, source->honest.data, query, unit, norm, sums));
    for (size_t s = 0; s < query->statistic_count; s++)
        for (size_t i = 0; i < sums[s].ticks.count; i++) sums[s].ticks.items[i] *= source->factor;
    return TV_OK;
}

tv_sum_source test_source_with_less_noise(tv_scope *scope, const tv_table *table, int factor) {
    amplifier *source = test_array(scope, 1, sizeof *source);
    *source = (amplifier){tv_table_source(table), factor};
    return (tv_sum_source){sum_amplified, source};
}

/* Raises every bound so far that none binds, and scales the sums back. */
static tv_status sum_uncapped(tv_context *ctx, const void *table, const tv_query *query, tv_unit_kind unit,
                              tv_norm norm, tv_sums *sums) {
    enum { LOOSENING = 1 << 14 };
    TV_SCOPE(scope, ctx);
    tv_statistic *loose = test_array(scope, query->statistic_count, sizeof *loose);
    for (size_t s = 0; s < query->statistic_count; s++) {
        loose[s] = query->statistics[s];
        loose[s].bound *= LOOSENING;
        loose[s].scaling = TV_CLIP;
        loose[s].key_cap = 0;
        loose[s].most_keys = SIZE_MAX;
    }
    tv_query loosened = *query;
    loosened.statistics = loose;
    return sum_amplified(ctx, &(amplifier){tv_table_source(table), LOOSENING}, &loosened, unit, norm, sums);
}

tv_sum_source test_source_without_cap(const tv_table *table) {
    return (tv_sum_source){sum_uncapped, table};
}
