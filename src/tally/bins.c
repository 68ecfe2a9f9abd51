#include "tally/bins.h"

#include "base/sort.h"

tv_status tv_bins_new(tv_scope *scope, const tv_statistic *statistic, tv_bins *bins) {
    *bins = (tv_bins){
        .cell_count = statistic->cell_count, .key_size = statistic->key_size, .keys = tv_text_new(scope)};
    TV_ALLOC(scope, bins->weight, bins->cell_count);
    TV_ALLOC(scope, bins->touched, bins->cell_count + 1); /* tv_add() writes one ahead */
    TV_ALLOC(scope, bins->is_touched, bins->cell_count);
    return TV_OK;
}

tv_status tv_add_key(tv_bins *bins, const void *key, double weight) {
    if (!(weight > 0)) return TV_OK;
    tv_text_append(&bins->keys, key, bins->key_size);
    TV_TRY(tv_text_status(&bins->keys));
    TV_PUSH(bins->keys.scope, bins->key_weights, weight);
    return TV_OK;
}

double tv_bins_norm(const tv_bins *bins, tv_norm norm) {
    double sum = 0;
    for (size_t i = 0; i < bins->touched_count; i++) {
        double weight = bins->weight[bins->touched[i]];
        sum += norm == TV_L1 ? fabs(weight) : weight * weight;
    }
    return norm == TV_L1 ? sum : sqrt(sum);
}

/* Ticks for each unit of weight. The margin exceeds what rounding can add to a norm over 2^32 cells, and
 * ticks are then cut toward zero, so their norm is at most TV_TICKS. Weights that are not ordinary numbers
 * give 0. */
static double ticks_at_norm(double size, const tv_statistic *statistic) {
    if (!(size > 1e-100 && size < 1e100)) return 0;
    return TV_TICKS * TV_DOOR_MARGIN /
           (statistic->scaling == TV_CLIP ? TV_MAX(size, statistic->bound) : size);
}

static double ticks_per_weight(const tv_bins *bins, const tv_statistic *statistic, tv_norm norm) {
    return ticks_at_norm(tv_bins_norm(bins, statistic->scaling == TV_SPREAD ? TV_L1 : norm), statistic);
}

static void drain_cells(tv_bins *bins, double scale, int64_t *restrict ticks) {
    double *weight = bins->weight;
    bool *is_touched = bins->is_touched;
    for (const uint32_t *at = bins->touched, *end = at + bins->touched_count; at < end; at++) {
        if (scale) ticks[*at] += (int64_t)(weight[*at] * scale);
        weight[*at] = 0;
        is_touched[*at] = false;
    }
    bins->touched_count = 0;
}

static void enqueue(tv_bins *bins, size_t cell, int64_t ticks, int64_t *sums) {
    size_t oldest = bins->queued++ % TV_COUNT(bins->queue);
    sums[bins->queue[oldest].cell] += bins->queue[oldest].ticks;
    bins->queue[oldest].cell = cell, bins->queue[oldest].ticks = ticks;
    __builtin_prefetch(sums + cell, 1);
}

void tv_bins_flush(tv_bins *bins, tv_sums *sums) {
    for (size_t i = 0; bins->queued && i < TV_COUNT(bins->queue); i++) enqueue(bins, 0, 0, sums->ticks.items);
}

/* Joins the held weight to the unit's others, or drains it if it is the only one. */
static void release_held(tv_bins *bins, const tv_statistic *statistic, int64_t *sums) {
    if (bins->touched_count) {
        tv_add(bins, bins->held_cell, bins->held_weight);
    } else if (statistic->share > 0) {
        double scale = ticks_at_norm(fabs(bins->held_weight), statistic);
        if (scale) enqueue(bins, bins->held_cell, (int64_t)(bins->held_weight * scale), sums);
    }
    bins->held_weight = 0;
}

static double key_cap(const tv_statistic *statistic) {
    return statistic->key_cap > 0 ? fmin(statistic->key_cap, statistic->bound) : statistic->bound;
}

int64_t tv_key_cap_ticks(const tv_statistic *statistic) {
    return statistic->scaling == TV_CLIP ? (int64_t)ceil(TV_TICKS * key_cap(statistic) / statistic->bound)
                                         : TV_TICKS;
}

/* Leaves the unit's heaviest distinct keys as the touched cells of `kept`, each numbered by its first entry.
 */
static tv_status keep_heaviest(const tv_bins *bins, const tv_statistic *statistic, tv_scope *scratch,
                               tv_bins *kept) {
    size_t count = bins->key_weights.count;
    tv_interner distinct = tv_interner_new(scratch);
    tv_pair *order;
    TV_ALLOC(scratch, order, count);
    TV_ALLOC(scratch, kept->touched, count);
    for (size_t entry = 0; entry < count; entry++) {
        size_t before = distinct.count;
        uint32_t number;
        TV_TRY(tv_intern(&distinct, bins->keys.bytes + entry * bins->key_size, bins->key_size, &number));
        if (distinct.count > before)
            order[number].value = entry;
        else
            kept->weight[order[number].value] += kept->weight[entry];
    }
    if (distinct.count > statistic->most_keys) {
        for (size_t i = 0; i < distinct.count; i++)
            order[i].key = tv_key_of_double(-kept->weight[order[i].value]);
        TV_TRY(tv_sort_pairs(scratch->ctx, order, distinct.count));
    }
    kept->touched_count = TV_MIN(distinct.count, statistic->most_keys);
    for (size_t i = 0; i < kept->touched_count; i++) kept->touched[i] = (uint32_t)order[i].value;
    return TV_OK;
}

/* Kept out of line, or its set-up would slow every dense statistic. */
__attribute__((noinline)) static tv_status drain_keys(tv_bins *bins, const tv_statistic *statistic,
                                                      tv_norm norm, tv_scope *scratch, tv_sums *sums) {
    uint32_t only = 0;
    tv_bins kept = {
        .weight = bins->key_weights.items, .touched = &only, .touched_count = bins->key_weights.count};
    if (kept.touched_count > 1) TV_TRY(keep_heaviest(bins, statistic, scratch, &kept));
    for (size_t i = 0; statistic->scaling == TV_CLIP && i < kept.touched_count; i++)
        kept.weight[kept.touched[i]] = fmin(kept.weight[kept.touched[i]], key_cap(statistic));
    double scale = ticks_per_weight(&kept, statistic, norm);
    for (size_t i = 0; scale && i < kept.touched_count; i++) {
        int64_t ticks = (int64_t)(kept.weight[kept.touched[i]] * scale);
        if (ticks)
            TV_TRY(tv_sums_add_key(sums, bins->keys.bytes + kept.touched[i] * bins->key_size, bins->key_size,
                                   ticks));
    }
    return TV_OK;
}

tv_status tv_bins_drain(tv_bins *bins, const tv_statistic *statistic, tv_norm norm, tv_scope *scratch,
                        tv_sums *sums) {
    bool measured = statistic->share > 0;
    if (bins->held_weight != 0) release_held(bins, statistic, sums->ticks.items);
    if (bins->touched_count)
        drain_cells(bins, measured ? ticks_per_weight(bins, statistic, norm) : 0, sums->ticks.items);
    if (bins->key_weights.count && bins->key_size && measured)
        TV_TRY(drain_keys(bins, statistic, norm, scratch, sums));
    bins->key_weights.count = bins->keys.size = 0;
    return TV_OK;
}
