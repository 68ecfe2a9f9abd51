#include "mech/synth/tally.h"

enum { SATURDAY = 5, SHORT_TRIP = 256 };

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
    tv_trace_steps(&plan->scales, (tv_line){points, count}, trace);
    int64_t local = tv_to_local(&plan->zone, start);
    trace->start_hour = (int)(tv_time_of_day(local) / TV_HOUR) + (tv_weekday_of(local) >= SATURDAY ? 24 : 0);
    double seconds = fmax((double)(end - start) / TV_SECOND, 1);
    trace->speed = 2 * log2(fmax(trace->length / seconds / TV_LEAST_SPEED, 1));
    return true;
}

static void add_trace(const tv_synth_plan *plan, const tv_trace *trace, tv_bins *bins) {
    for (size_t p = 0; p < plan->probe_count; p++) {
        tv_entry entries[TV_TRACE_MOST_STEPS];
        size_t count = tv_probe_trace(&plan->scales, &plan->probes[p], tv_plan_part(plan, plan->cell_of[p]),
                                      trace, entries);
        for (size_t i = 0; i < count; i++) tv_add(&bins[p], entries[i].cell, entries[i].weight);
    }
}

/* Someone with the usual number of trips uses the whole bound, however those trips are spread. That makes
 * one noisy figure serve as the cap of every statistic. */
static void weigh_unit(const tv_synth_plan *plan, size_t trips, tv_bins *bins) {
    double full = fmin(1, (double)trips / plan->full_trips), norm = tv_bins_norm(bins, plan->scales.norm);
    if (!(norm > 0)) return;
    double scale = (plan->scales.norm == TV_L1 ? full : sqrt(full)) / norm;
    for (size_t i = 0; i < bins->touched_count; i++) bins->weight[bins->touched[i]] *= scale;
}

static tv_status add_unit(const void *plan_bytes, const tv_unit *unit, tv_bins *bins) {
    const tv_synth_plan *plan = plan_bytes;
    size_t trips = 0;
    tv_xy short_trip[SHORT_TRIP];
    TV_VECTOR(tv_xy) long_trip = {0};
    for (size_t t = 0; t < unit->trip_count; t++) {
        tv_track trip = tv_unit_trip(unit, t);
        if (trip.count > SHORT_TRIP) TV_RESERVE(unit->scratch, long_trip, trip.count);
        tv_trace trace;
        if (!trace_trip(plan, trip, trip.count > SHORT_TRIP ? long_trip.items : short_trip, &trace)) continue;
        add_trace(plan, &trace, bins);
        trips++;
    }
    for (size_t p = 0; trips && p < plan->probe_count; p++) {
        if (plan->probes[p].kind == TV_PROBE_TRIP_COUNT)
            tv_add(&bins[p], (size_t)TV_MIN(ilogb((double)trips), TV_OCTAVES - 1), 1);
        else if (trips > 1 || plan->full_trips > 1)
            weigh_unit(plan, trips, &bins[p]);
    }
    return TV_OK;
}

const tv_tally tv_synth_tally = {"synth", add_unit};
