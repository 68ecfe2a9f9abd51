#include "mech/synth/goals.h"

/* With the measured cells and the bearings, these must stay within the 16 bits of a place. */
enum { MOST_FINE_CELLS = 36000 };

/* The price of a cell that holds twice what it should. A path of median length through such cells pays it
 * once. */
static const double TRAVEL_FIRMNESS = 0.6, FINE_FIRMNESS = 0.6, BEARING_FIRMNESS = 0.4, LENGTH_FIRMNESS = 10;
static const double DIRECTNESS_FIRMNESS = 0.3, ENDS_FIRMNESS = 0.6, PAIRS_FIRMNESS = 0.25;
/* No length is worth a way across country, so what a path can earn by its outline stays below this. */
static const double MOST_PRICE = 4;
/* The goals of fine travel and of ends cut their field into this many times the measured cells, to keep what
 * the inference adds. */
static const double FINER = 3.5, FINER_FOCUS = 0.8, FINER_STRETCH = 2;
static const double TOLL = 0.3, TOLL_POWER = 0.22;
/* With each sweep, this much of a cell's excess is added to its pressure, and this much of that is forgotten.
 */
static const double PRESSURE = 0.27, LEAK = 0.07;

/* Goals are set in the order of their numbers. */
static tv_status set_goal(tv_scope *scope, tv_goals *goals, int number, tv_probe probe,
                          const uint16_t *cell_of, double firmness) {
    tv_goal *goal = &goals->items[number];
    *goal = (tv_goal){probe, cell_of, goals->cell_count, NULL, firmness};
    goals->cell_count += probe.cell_count;
    TV_ALLOC(scope, goal->shares, probe.cell_count);
    return TV_OK;
}

static tv_status set_field(tv_scope *scope, tv_goals *goals, int number, const tv_partition *partition,
                           double firmness) {
    bool of_ends = number == TV_GOAL_ENDS;
    tv_probe probe = {of_ends ? TV_PROBE_ENDS : TV_PROBE_TRAVEL, (uint32_t)partition->count};
    TV_TRY(set_goal(scope, goals, number, probe, partition->cell_of, firmness));
    tv_field_sum(of_ends ? &goals->evidence->ends : &goals->evidence->travel, partition,
                 goals->items[number].shares);
    return TV_OK;
}

static tv_status set_curve(tv_scope *scope, tv_goals *goals, int number, tv_probe_kind kind,
                           double firmness) {
    const tv_finding *finding = &goals->evidence->latest[kind];
    TV_TRY(set_goal(scope, goals, number, finding->probe, NULL, firmness));
    tv_denoise_shares(&finding->answer, goals->items[number].shares);
    return TV_OK;
}

/* Only the shares within each zone are taken from the answer. */
static tv_status set_bearings(tv_scope *scope, tv_goals *goals) {
    const tv_finding *finding = &goals->evidence->latest[TV_PROBE_BEARINGS];
    const tv_noisy *noisy = &finding->answer.noisy;
    double *in_zone, pooled[TV_BEARINGS] = {0}, usual[TV_BEARINGS], total = tv_answer_total(&finding->answer);
    TV_TRY(set_goal(scope, goals, TV_GOAL_BEARINGS, finding->probe, finding->partition.cell_of,
                    BEARING_FIRMNESS));
    double *shares = goals->items[TV_GOAL_BEARINGS].shares;
    TV_ALLOC(scope, in_zone, finding->partition.count);
    tv_field_sum(&goals->evidence->travel, &finding->partition, in_zone);
    for (size_t c = 0; c < noisy->count; c++) pooled[c % TV_BEARINGS] += noisy->values[c];
    double deviation = noisy->deviation * sqrt((double)finding->partition.count);
    tv_denoise_shares(&(tv_answer){{TV_BEARINGS, pooled, .deviation = deviation}, TV_L2}, usual);
    for (size_t c = 0; c < noisy->count; c++)
        shares[c] = total * in_zone[c / TV_BEARINGS] * usual[c % TV_BEARINGS];
    tv_denoise(&finding->answer, shares);
    for (size_t zone = 0; zone < finding->partition.count; zone++)
        tv_make_shares(shares + zone * TV_BEARINGS, TV_BEARINGS);
    for (size_t c = 0; c < noisy->count; c++) shares[c] *= in_zone[c / TV_BEARINGS];
    return TV_OK;
}

/* The paths as drawn already follow the best estimate of the table. */
static tv_status set_pairs(tv_scope *scope, tv_goals *goals, const tv_path *paths, size_t count) {
    const tv_finding *pairs = &goals->evidence->latest[TV_PROBE_PAIRS];
    const tv_scales *scales = &goals->evidence->plan.scales;
    TV_TRY(set_goal(scope, goals, TV_GOAL_PAIRS, pairs->probe, pairs->partition.cell_of, PAIRS_FIRMNESS));
    for (size_t i = 0; i < count; i++) {
        tv_trace trace;
        tv_entry entry;
        tv_trace_ends(scales, tv_path_line(&paths[i]), &trace);
        tv_probe_trace(scales, &pairs->probe, pairs->partition.cell_of, &trace, &entry);
        goals->items[TV_GOAL_PAIRS].shares[entry.cell] += 1 / (double)count;
    }
    return TV_OK;
}

/* The toll rises as a place is quieter than those where most travel is. */
static tv_status list_places(tv_scope *scope, tv_goals *goals) {
    const tv_field *travel = &goals->evidence->travel;
    const tv_goal *fine = &goals->items[TV_GOAL_FINE_TRAVEL], *bearings = &goals->items[TV_GOAL_BEARINGS];
    size_t size = tv_field_size(travel);
    TV_ALLOC(scope, goals->places, size);
    double usual = 0;
    for (size_t i = 0; i < size; i++) usual += travel->mass[i] * logf(tv_field_density(travel, i));
    usual = exp(usual);
    for (size_t i = 0; i < size; i++) {
        double toll = TOLL * (powf(1 + (float)usual / tv_field_density(travel, i), (float)TOLL_POWER) - 1) /
                      TV_TOLL_UNIT;
        goals->places[i] = (tv_fit_place){
            goals->items[TV_GOAL_TRAVEL].cell_of[i], (uint16_t)(fine->first + fine->cell_of[i]),
            (uint16_t)(bearings->first + (size_t)bearings->cell_of[i] * TV_BEARINGS),
            (uint16_t)fmin(toll, UINT16_MAX)};
    }
    return TV_OK;
}

tv_status tv_goals_new(tv_scope *scope, const tv_evidence *evidence, const tv_path *paths, size_t count,
                       tv_rng *rng, tv_goals *goals) {
    *goals = (tv_goals){evidence};
    const tv_partition *measured = &evidence->latest[TV_PROBE_TRAVEL].partition;
    tv_partition finer;
    tv_cut cut = {(size_t)fmin(FINER * (double)measured->count, MOST_FINE_CELLS), TV_HEADINGS, FINER_FOCUS,
                  FINER_STRETCH};
    TV_TRY(tv_field_cut(scope, &evidence->travel, cut, rng, &finer));
    TV_TRY(set_field(scope, goals, TV_GOAL_TRAVEL, measured, TRAVEL_FIRMNESS));
    TV_TRY(set_field(scope, goals, TV_GOAL_FINE_TRAVEL, &finer, FINE_FIRMNESS));
    TV_TRY(set_bearings(scope, goals));
    TV_TRY(set_curve(scope, goals, TV_GOAL_LENGTH, TV_PROBE_LENGTH, LENGTH_FIRMNESS));
    TV_TRY(set_curve(scope, goals, TV_GOAL_SPAN, TV_PROBE_SPAN, LENGTH_FIRMNESS));
    TV_TRY(set_curve(scope, goals, TV_GOAL_DIRECTNESS, TV_PROBE_DIRECTNESS, DIRECTNESS_FIRMNESS));
    cut = (tv_cut){
        (size_t)fmin(FINER * (double)evidence->latest[TV_PROBE_ENDS].partition.count, MOST_FINE_CELLS),
        TV_TRIP_ENDS, FINER_FOCUS, 1};
    TV_TRY(tv_field_cut(scope, &evidence->ends, cut, rng, &finer));
    TV_TRY(set_field(scope, goals, TV_GOAL_ENDS, &finer, ENDS_FIRMNESS));
    TV_TRY(set_pairs(scope, goals, paths, count));
    return list_places(scope, goals);
}

void tv_footprint_of(const tv_goals *goals, tv_line line, tv_footprint *footprint) {
    const tv_scales *scales = &goals->evidence->plan.scales;
    const tv_goal *travel = &goals->items[TV_GOAL_TRAVEL];
    tv_trace *trace = &footprint->trace;
    tv_trace_outline(scales, line, trace);
    tv_trace_steps(scales, line, trace);
    footprint->metre_weight = (float)tv_metre_weight(scales, &travel->probe, travel->cell_of, trace);
    footprint->count = 0;
    for (const tv_goal *goal = goals->items + TV_GOAL_LENGTH; goal < goals->items + TV_GOALS; goal++) {
        tv_entry *entries = footprint->entries + footprint->count;
        size_t count = tv_probe_trace(scales, &goal->probe, goal->cell_of, trace, entries);
        for (size_t i = 0; i < count; i++) entries[i].cell += (uint32_t)goal->first;
        footprint->count += count;
    }
}

void tv_footprint_add(const tv_goals *goals, const tv_footprint *footprint, float times,
                      tv_balance *balances) {
    const tv_trace *trace = &footprint->trace;
    float per_metre = times * footprint->metre_weight;
    for (size_t i = 0; i < trace->steps.count; i++) {
        tv_fit_place place = goals->places[trace->steps.place[i]];
        float weight = per_metre * trace->steps.metres[i];
        balances[place.cell].excess += weight;
        balances[place.fine_cell].excess += weight;
        balances[place.first_bearing_cell + trace->steps.bearing[i]].excess += weight;
    }
    for (size_t i = 0; i < footprint->count; i++)
        balances[footprint->entries[i].cell].excess += times * footprint->entries[i].weight;
}

TV_VECTORISED static void settle_goal(const tv_goal *goal, float *pressure, tv_balance *cells) {
    size_t count = goal->probe.cell_count;
    double total = 1e-9, dearest = 0;
#pragma omp simd reduction(+ : total)
    for (size_t c = 0; c < count; c++) total += cells[c].excess;
#pragma omp simd reduction(max : dearest)
    for (size_t c = 0; c < count; c++) {
        double over = cells[c].excess / total - goal->shares[c],
               stiffness = goal->firmness / (goal->shares[c] + 1 / (double)count);
        pressure[c] = (float)((1 - LEAK) * pressure[c] + PRESSURE * over);
        cells[c] = (tv_balance){(float)((over + pressure[c]) * total), (float)(stiffness / total)};
        dearest = TV_MAX(dearest, -(over + pressure[c]) * stiffness);
    }
    for (size_t c = 0; !goal->cell_of && dearest > MOST_PRICE && c < count; c++)
        cells[c].stiffness *= (float)(MOST_PRICE / dearest);
}

void tv_goals_settle(const tv_goals *goals, float *pressure, tv_balance *balances) {
    for (const tv_goal *goal = goals->items; goal < goals->items + TV_GOALS; goal++)
        settle_goal(goal, pressure + goal->first, balances + goal->first);
}
