#include "mech/synth/tally.h"

enum { SHORT_TRIP = 256 };

/* Of the trip's points in the region. Gives false where these do not make a trip. */
static bool trace_trip(const tv_synth_plan *plan, tv_track trip, tv_xy *points, tv_trace *trace) {
    size_t count = 0;
    int64_t start = 0, end = 0;
    for (size_t i = 0; i < trip.count; i++) {
        if (!tv_region_contains(&plan->region, trip.position[i])) continue;
        if (!count) start = trip.time[i];
        end = trip.time[i];
        points[count++] = tv_project(&plan->plane, trip.position[i]);
    }
    if (count < 2) return false;
    tv_trace_outline(&plan->scales, (tv_line){points, count}, trace);
    if (plan->follows_steps) tv_trace_steps(&plan->scales, (tv_line){points, count}, trace);
    trace->start_hour = tv_start_hour(tv_to_local(&plan->zone, start));
    trace->seconds = fmax((double)(end - start) / TV_SECOND, 1);
    return true;
}

/* Also counts the trip in `sizes`, as a part of one where it has less than its full weight. */
static void add_trace(const tv_synth_plan *plan, const tv_trace *trace, tv_bins *bins, double *sizes) {
    for (size_t q = 0; q < plan->question_count; q++) {
        const tv_question *question = &plan->questions[q];
        tv_entry entries[TV_MOST_STEPS];
        size_t count = tv_probe_trace(&plan->scales, &question->probe, tv_plan_part(plan, question->cell_of),
                                      trace, entries);
        for (size_t i = 0; i < count; i++) tv_add(&bins[q], entries[i].cell, entries[i].weight);
        sizes[q] += tv_probe_follows_steps(question->probe.kind)
                        ? tv_travel_fullness(&plan->scales, trace->length)
                        : 1;
    }
}

/* People with many trips, such as drivers, mostly repeat what is already known. Without that part, the same
 * bound holds several times as much news. */
static void subtract_expected(const tv_synth_plan *plan, const tv_question *question, tv_bins *bins) {
    const double *expected = tv_plan_part(plan, question->expected);
    double weight = question->subtracted * tv_bins_norm(bins, TV_L1);
    for (size_t c = 0; c < bins->cell_count; c++) tv_add(bins, c, -weight * expected[c]);
}

/* Someone with the usual number of trips uses the whole bound, however those trips are spread. That makes
 * one noisy figure serve as the cap of every statistic. */
static void fill_bound(tv_norm norm, double fullness, tv_bins *bins) {
    double size = tv_bins_norm(bins, norm);
    if (!(size > 0)) return;
    double scale = (norm == TV_L1 ? fullness : sqrt(fullness)) / size;
    for (size_t i = 0; i < bins->touched_count; i++) bins->weight[bins->touched[i]] *= scale;
}

static tv_status add_unit(const void *plan_bytes, const tv_unit *unit, tv_bins *bins) {
    const tv_synth_plan *plan = plan_bytes;
    size_t trips = 0;
    double sizes[TV_MOST_PROBES] = {0};
    tv_xy short_trip[SHORT_TRIP];
    TV_VECTOR(tv_xy) long_trip = {0};
    for (size_t t = 0; t < unit->trip_count; t++) {
        tv_track trip = tv_unit_trip(unit, t);
        if (trip.count > SHORT_TRIP) TV_RESERVE(unit->scratch, long_trip, trip.count);
        tv_trace trace;
        if (!trace_trip(plan, trip, trip.count > SHORT_TRIP ? long_trip.items : short_trip, &trace)) continue;
        add_trace(plan, &trace, bins, sizes);
        trips++;
    }
    for (size_t q = 0; trips && q < plan->question_count; q++) {
        const tv_question *question = &plan->questions[q];
        if (question->probe.kind == TV_PROBE_TRIP_COUNT) {
            tv_add(&bins[q], (size_t)TV_MIN(ilogb((double)trips), TV_OCTAVES - 1), 1);
        } else if (trips > 1 || plan->full_trips > 1) {
            if (question->subtracted) subtract_expected(plan, question, &bins[q]);
            fill_bound(plan->scales.norm, fmin(1, sizes[q] / plan->full_trips), &bins[q]);
        }
    }
    return TV_OK;
}

const tv_tally tv_synth_tally = {"synth", add_unit};
