#include "mech/flows/tallies.h"

#include "base/sort.h"
#include "geo/zone_index.h"

enum { PERIOD_BITS = 12, ZONE_BITS = 26, BATCH = 64, LOOK_AHEAD = 8 };

typedef struct {
    uint32_t origin, destination;
    const int64_t *start;
} journey;

static inline bool journey_of(const tv_flows_plan *plan, const tv_unit *unit, size_t trip, journey *j) {
    const tv_zone_index *index = tv_plan_part(plan, plan->zone_index);
    if (trip + LOOK_AHEAD < unit->trip_count)
        __builtin_prefetch(tv_unit_trip(unit, trip + LOOK_AHEAD).position);
    tv_track track = tv_unit_trip(unit, trip);
    tv_position from = track.position[0], to = track.position[track.count - 1];
    *j = (journey){tv_zone_at(index, from), tv_zone_at(index, to), track.time};
    return j->origin != TV_NONE && j->destination != TV_NONE && tv_region_contains(&plan->within, from) &&
           tv_region_contains(&plan->within, to);
}

static bool is_asked(const tv_flows_plan *plan, const tv_unit *unit) {
    return plan->one_in == 1 || !unit->trip_count || tv_is_one_in(plan->one_in, tv_unit_trip(unit, 0));
}

static uint32_t period_of(const tv_flows_plan *plan, journey j) {
    return plan->periods.count ? tv_period_at(&plan->periods, tv_to_local(&plan->clock, *j.start)) : 0;
}

static inline uint32_t pair_of(const tv_flows_plan *plan, journey j) {
    const uint32_t *ranks = tv_plan_part(plan, plan->ranks);
    if (ranks[j.origin] != TV_NONE && ranks[j.destination] != TV_NONE)
        return ranks[j.origin] * plan->paired_count + ranks[j.destination];
    const uint64_t *extras = tv_plan_part(plan, plan->extras), key = tv_pair_key(j.origin, j.destination);
    for (uint32_t low = 0, high = plan->extra_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (extras[middle] == key) return plan->paired_count * plan->paired_count + middle;
        if (extras[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return TV_NONE;
}

/* Of the counts of sorted keys, without their last `ignored_bits`. */
static double norm_of_runs(const tv_pair *sorted, size_t count, int ignored_bits) {
    double squares = 0;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && sorted[end].key >> ignored_bits == sorted[begin].key >> ignored_bits) end++;
        squares += (double)(end - begin) * (double)(end - begin);
    }
    return sqrt(squares);
}

static tv_status sizes_of(const tv_flows_plan *plan, const tv_unit *unit, double sizes[TV_SIZE_KINDS]) {
    tv_pair few[32], *keys = few;
    size_t count = 0;
    journey j;
    if (unit->trip_count > TV_COUNT(few)) TV_ALLOC(unit->scratch, keys, unit->trip_count);
    for (size_t trip = 0; trip < unit->trip_count; trip++)
        if (journey_of(plan, unit, trip, &j))
            keys[count++] = (tv_pair){((uint64_t)j.origin << ZONE_BITS | j.destination) << PERIOD_BITS |
                                      period_of(plan, j)};
    TV_TRY(tv_sort_pairs(unit->scratch->ctx, keys, count));
    sizes[TV_SIZE_IN_TRIPS] = (double)count;
    sizes[TV_SIZE_BY_PAIR] = norm_of_runs(keys, count, PERIOD_BITS);
    sizes[TV_SIZE_BY_PERIOD] = norm_of_runs(keys, count, 0);
    return TV_OK;
}

static tv_status add_to_census(const void *data, const tv_unit *unit, tv_bins *bins) {
    const tv_flows_plan *plan = data;
    if (!is_asked(plan, unit)) return TV_OK;
    if (unit->trip_count == 1) {
        tv_add(bins, journey_of(plan, unit, 0, &(journey){0}) ? TV_REPEATED_TRIPS : TV_NO_TRIPS, 1);
        return TV_OK;
    }
    double sizes[TV_SIZE_KINDS];
    TV_TRY(sizes_of(plan, unit, sizes));
    bool scattered = sizes[TV_SIZE_IN_TRIPS] > plan->scattered_from * sizes[TV_SIZE_BY_PERIOD];
    tv_add(bins,
           sizes[TV_SIZE_IN_TRIPS] == 0 ? TV_NO_TRIPS
           : scattered                  ? TV_SCATTERED_TRIPS
                                        : TV_REPEATED_TRIPS,
           1);
    return TV_OK;
}

static tv_status add_sizes(const void *plan, const tv_unit *unit, tv_bins *bins) {
    if (!is_asked(plan, unit)) return TV_OK;
    double sizes[TV_SIZE_KINDS];
    TV_TRY(sizes_of(plan, unit, sizes));
    for (size_t kind = 0; kind < TV_SIZE_KINDS && sizes[kind] > 0; kind++) {
        size_t step = 1;
        while (step < TV_SIZE_STEPS - 1 && tv_size_at_step(step) < sizes[kind]) step++;
        double below = tv_size_at_step(step - 1),
               upper = fmin(1, (sizes[kind] - below) / (tv_size_at_step(step) - below));
        tv_add(&bins[kind], step - 1, 1 - upper);
        tv_add(&bins[kind], step, upper);
    }
    return TV_OK;
}

static tv_status add_margins(const void *data, const tv_unit *unit, tv_bins *bins) {
    const tv_flows_plan *plan = data;
    if (!is_asked(plan, unit)) return TV_OK;
    const tv_xyz *centres = tv_plan_part(plan, plan->centres);
    const float *weights = tv_plan_part(plan, plan->zone_weights);
    journey j;
    for (size_t trip = 0; trip < unit->trip_count; trip++) {
        if (!journey_of(plan, unit, trip, &j)) continue;
        tv_add(&bins[TV_BY_ZONE], j.origin, weights[j.origin]);
        tv_add(&bins[TV_BY_ZONE], j.destination, weights[j.destination]);
        tv_add(&bins[TV_BY_DISTANCE], tv_distance_band(centres[j.origin], centres[j.destination]), 1);
        if (plan->periods.count) tv_add(&bins[TV_BY_PERIOD], period_of(plan, j), 1);
    }
    return TV_OK;
}

static tv_status add_extras(const void *plan, const tv_unit *unit, tv_bins *bins) {
    journey j;
    for (size_t trip = 0; trip < unit->trip_count; trip++)
        if (journey_of(plan, unit, trip, &j) && pair_of(plan, j) == TV_NONE)
            TV_TRY(tv_add_key(bins, &(uint64_t){tv_pair_key(j.origin, j.destination)}, 1));
    return TV_OK;
}

static inline uint32_t pair_cell(const tv_flows_plan *plan, const tv_unit *unit, size_t trip) {
    journey j;
    return journey_of(plan, unit, trip, &j) ? pair_of(plan, j) : TV_NONE;
}

static inline uint32_t period_cell(const tv_flows_plan *plan, const tv_unit *unit, size_t trip) {
    const tv_row_group *groups = tv_plan_part(plan, plan->rows);
    const uint32_t *columns = tv_plan_part(plan, plan->columns);
    journey j;
    uint32_t pair = journey_of(plan, unit, trip, &j) ? pair_of(plan, j) : TV_NONE;
    uint32_t bit = UINT32_C(1) << pair % 32;
    if (pair == TV_NONE || !(groups[pair / 32].has_row & bit)) return TV_NONE;
    uint32_t row =
        groups[pair / 32].first_row + (uint32_t)__builtin_popcount(groups[pair / 32].has_row & (bit - 1));
    uint32_t column = columns[period_of(plan, j)];
    return column == TV_NONE ? TV_NONE : row * plan->column_count + column;
}

/* Finding the cells first lets the processor wait for many of them at once. */
static inline tv_status add_cells(const tv_flows_plan *plan, const tv_unit *unit, tv_bins *bins,
                                  uint32_t (*cell_of)(const tv_flows_plan *, const tv_unit *, size_t)) {
    for (size_t first = 0; first < unit->trip_count; first += BATCH) {
        uint32_t cells[BATCH];
        size_t count = TV_MIN(unit->trip_count - first, (size_t)BATCH);
        for (size_t i = 0; i < count; i++) cells[i] = cell_of(plan, unit, first + i);
        for (size_t i = 0; i < count; i++) tv_add_held(bins, cells[i], 1);
    }
    return TV_OK;
}

static tv_status add_pairs(const void *plan, const tv_unit *unit, tv_bins *bins) {
    return add_cells(plan, unit, bins, pair_cell);
}

static tv_status add_periods(const void *plan, const tv_unit *unit, tv_bins *bins) {
    return add_cells(plan, unit, bins, period_cell);
}

const tv_tally tv_flows_census_tally = {"flows census", add_to_census};
const tv_tally tv_flows_sizes_tally = {"flows sizes", add_sizes};
const tv_tally tv_flows_margins_tally = {"flows margins", add_margins};
const tv_tally tv_flows_extras_tally = {"flows extras", add_extras};
const tv_tally tv_flows_pairs_tally = {"flows pairs", add_pairs};
const tv_tally tv_flows_periods_tally = {"flows periods", add_periods};
