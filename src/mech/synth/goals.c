#include "mech/synth/goals.h"

static const double TRAVEL_FIRMNESS = 1, COARSE_FIRMNESS = 1, LENGTH_FIRMNESS = 1, DIRECTNESS_FIRMNESS = 0.2;
static const double ENDS_FIRMNESS = 0.5, PAIRS_FIRMNESS = 0.3;
static const double TOLERANCE = 0.3, FINER = 4, FINER_FOCUS = 0.8, FINER_STRETCH = 2;
static const double TOLL = 0.05, PRESSURE = 0.3, LEAK = 0.1;

static tv_status add_goal(tv_scope *scope, tv_goals *goals, tv_probe probe, const uint16_t *cell_of,
                          double firmness, double **shares) {
    TV_ALLOC(scope, *shares, probe.cell_count);
    goals->items[goals->count++] =
        (tv_goal){probe, cell_of, goals->cell_count, *shares, firmness, TOLERANCE / probe.cell_count};
    goals->cell_count += probe.cell_count;
    return TV_OK;
}

static tv_status add_field(tv_scope *scope, tv_goals *goals, tv_probe_kind kind,
                           const tv_partition *partition, double firmness) {
    double *shares;
    if (!firmness) return TV_OK;
    TV_TRY(add_goal(scope, goals, (tv_probe){kind, (uint32_t)partition->count}, partition->cell_of, firmness,
                    &shares));
    tv_field_sum(kind == TV_PROBE_TRAVEL ? &goals->evidence->travel : &goals->evidence->ends, partition,
                 shares);
    return TV_OK;
}

static tv_status add_curve(tv_scope *scope, tv_goals *goals, tv_probe_kind kind, double firmness) {
    const tv_finding *finding = &goals->evidence->latest[kind];
    double *shares;
    TV_TRY(add_goal(scope, goals, finding->probe, NULL, firmness, &shares));
    tv_denoise_shares(&finding->answer, shares);
    return TV_OK;
}

/* The paths as drawn already follow the best estimate of the table. */
static tv_status add_pairs(tv_scope *scope, tv_goals *goals, const tv_path *paths, size_t count) {
    const tv_finding *pairs = &goals->evidence->latest[TV_PROBE_PAIRS];
    const tv_scales *scales = &goals->evidence->plan.scales;
    double *shares;
    TV_TRY(add_goal(scope, goals, pairs->probe, pairs->partition.cell_of, PAIRS_FIRMNESS, &shares));
    for (size_t i = 0; i < count; i++) {
        tv_trace trace;
        tv_entry entry;
        tv_trace_outline(scales, tv_path_line(&paths[i]), &trace);
        tv_probe_trace(scales, &pairs->probe, pairs->partition.cell_of, &trace, &entry);
        shares[entry.cell] += 1 / (double)count;
    }
    return TV_OK;
}

/* The toll rises with the logarithm of how much quieter a place is than those where most travel is. */
static tv_status set_tolls(tv_scope *scope, tv_goals *goals) {
    const tv_field *travel = &goals->evidence->travel;
    size_t size = tv_field_size(travel), pixels = tv_canvas_pixels(travel->canvas);
    TV_ALLOC(scope, goals->toll, size);
    double usual = 0;
    for (size_t i = 0; i < size; i++) {
        goals->toll[i] = (float)log(travel->mass[i] / tv_canvas_area(travel->canvas, i % pixels));
        usual += travel->mass[i] * goals->toll[i];
    }
    for (size_t i = 0; i < size; i++) goals->toll[i] = (float)(TOLL * log1p(exp(usual - goals->toll[i])));
    return TV_OK;
}

tv_status tv_goals_new(tv_scope *scope, const tv_evidence *evidence, const tv_path *paths, size_t count,
                       tv_rng *rng, tv_goals *goals) {
    *goals = (tv_goals){evidence};
    const tv_partition *measured = &evidence->latest[TV_PROBE_TRAVEL].partition;
    tv_partition finer;
    tv_cut cut = {(size_t)fmin(FINER * (double)measured->count, 60000), TV_HEADINGS, FINER_FOCUS,
                  FINER_STRETCH};
    TV_TRY(tv_field_cut(scope, &evidence->travel, cut, rng, &finer));
    TV_TRY(add_field(scope, goals, TV_PROBE_TRAVEL, measured, COARSE_FIRMNESS));
    TV_TRY(add_field(scope, goals, TV_PROBE_TRAVEL, &finer, TRAVEL_FIRMNESS));
    goals->travel_end = goals->count;
    TV_TRY(add_curve(scope, goals, TV_PROBE_LENGTH, LENGTH_FIRMNESS));
    TV_TRY(add_curve(scope, goals, TV_PROBE_SPAN, LENGTH_FIRMNESS));
    TV_TRY(add_curve(scope, goals, TV_PROBE_DIRECTNESS, DIRECTNESS_FIRMNESS));
    goals->shape_end = goals->count;
    TV_TRY(add_field(scope, goals, TV_PROBE_ENDS, &evidence->latest[TV_PROBE_ENDS].partition, ENDS_FIRMNESS));
    TV_TRY(add_pairs(scope, goals, paths, count));
    return set_tolls(scope, goals);
}

void tv_footprint_of(const tv_goals *goals, tv_line line, tv_footprint *footprint) {
    const tv_scales *scales = &goals->evidence->plan.scales;
    tv_trace trace;
    tv_trace_outline(scales, line, &trace);
    tv_trace_steps(scales, line, &trace);
    footprint->count = 0;
    for (const tv_goal *goal = goals->items; goal < goals->items + goals->count; goal++) {
        tv_entry *entries = footprint->entries + footprint->count;
        size_t count = tv_probe_trace(scales, &goal->probe, goal->cell_of, &trace, entries);
        for (size_t i = 0; i < count; i++) entries[i].cell += (uint32_t)goal->first;
        footprint->count += count;
    }
}

void tv_goals_settle(const tv_goals *goals, float *pressure, tv_balance *balances) {
    for (const tv_goal *goal = goals->items; goal < goals->items + goals->count; goal++) {
        tv_balance *cells = balances + goal->first;
        double total = 1e-9;
        for (size_t c = 0; c < goal->probe.cell_count; c++) total += cells[c].excess;
        for (size_t c = 0; c < goal->probe.cell_count; c++) {
            double over = cells[c].excess / total - goal->shares[c];
            float *lasting = &pressure[goal->first + c];
            *lasting = (float)((1 - LEAK) * *lasting + PRESSURE * over);
            cells[c] = (tv_balance){(float)((over + *lasting) * total),
                                    (float)(goal->firmness / (total * (goal->shares[c] + goal->tolerance)))};
        }
    }
}
