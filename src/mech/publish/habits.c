#include "mech/publish/habits.h"

enum { VISITS, PRESENCE, ACTIONS, BANDS, LINKS, DRIFT, SWAY, KINDS, TAKEN, STATISTICS };

/* Of the budget. */
static const double PARTS[STATISTICS] = {
    [VISITS] = 0.11, [PRESENCE] = 0.08, [ACTIONS] = 0.06, [BANDS] = 0.05, [LINKS] = 0.05,
    [DRIFT] = 0.03,  [SWAY] = 0.09,     [KINDS] = 0.06,   [TAKEN] = 0.04};
/* Each distinct route is held until the noise is drawn, so past this many bytes a sample has to do. */
static const double MOST_ROUTE_BYTES = 64e6, BYTES_BESIDE_A_ROUTE = 32;
/* From here on, districts are as many as they get.
 */
static const double AMPLE_STRENGTH = TV_MOST_DISTRICTS * TV_MOST_DISTRICTS / 4.0;

typedef struct {
    tv_day_rules rules;
    tv_clusters clusters;
    double stress[TV_BANDS]; /* the weight of a move; long ones are rare, and matter most */
    bool lists_routes;
    uint64_t one_in; /* of the units, whose routes are looked at for that */
} habits_plan;

static void add_all(tv_bins *bins, const double *weights) {
    for (size_t cell = 0; cell < bins->cell_count; cell++)
        if (weights[cell]) tv_add(bins, cell, weights[cell]);
}

/* Also fills in the day's route. */
static void add_habits(const habits_plan *plan, const tv_day *day, uint8_t *route, tv_bins *bins) {
    const tv_clusters *clusters = &plan->clusters;
    size_t timestamps = clusters->timestamp_count, districts = clusters->district_count;
    size_t end = TV_MIN(day->at[day->count - 1].timestamp + 2, timestamps);
    tv_route_of_day(clusters, day, route);
    tv_walker walker = TV_NEW_WALKER;
    for (size_t t = day->at[0].timestamp; t < end; t++) {
        size_t from = walker.cluster, to = route[t], mood = walker.mood;
        if (from == TV_ABSENT && to == TV_ABSENT) continue;
        tv_action action = tv_walk_to(&walker, route[t]);
        if (t) tv_add(&bins[ACTIONS], (mood * TV_ACTIONS + action) * timestamps + t, 1);
        if (to == TV_ABSENT) continue;
        tv_add(&bins[VISITS], 2 * to + (action == TV_STAY), 1);
        tv_add(&bins[PRESENCE], t * districts + clusters->district[to], 1);
        if (from == TV_ABSENT || from == to) continue;
        tv_add(&bins[BANDS], clusters->band[from][to], plan->stress[clusters->band[from][to]]);
        if (action == TV_MOVE)
            tv_add(&bins[LINKS], clusters->district[from] * districts + clusters->district[to], 1);
    }
    tv_day_shape shape = tv_day_shape_of(clusters, day);
    add_all(&bins[DRIFT], shape.drift);
    add_all(&bins[SWAY], shape.sway);
    add_all(&bins[KINDS], shape.kind);
}

static tv_status add_day(const void *plan, const tv_day *day, tv_bins *bins) {
    uint8_t route[TV_MOST_TIMESTAMPS];
    add_habits(plan, day, route, bins);
    return TV_OK;
}

static tv_status add_day_and_route(const void *plan, const tv_day *day, tv_bins *bins) {
    uint8_t route[TV_MOST_TIMESTAMPS];
    add_habits(plan, day, route, bins);
    return tv_add_key(&bins[TAKEN], route, 1);
}

static tv_status add_unit(const void *data, const tv_unit *unit, tv_bins *bins) {
    const habits_plan *plan = data;
    bool with_route = plan->lists_routes && tv_is_one_in(plan->one_in, unit->track);
    return tv_tally_days(plan, unit, with_route ? add_day_and_route : add_day, bins, TAKEN + with_route);
}

const tv_tally tv_publish_habits_tally = {"publish habits", add_unit, .needs_timeline = true};

/* The norm of `amount` entries that each lie in a cell of their own. */
static double apart(const tv_study *study, double amount) {
    return tv_is_gaussian(study) ? sqrt(amount) : amount;
}

/* The norm of entries that share a few cells. */
static double scattered(const tv_study *study, double amount) {
    return tv_is_gaussian(study) ? pow(amount, 0.75) : amount;
}

/* How many deviations of noise in one district's presence all who are present at a timestamp make. */
static double strength_of_presence(const tv_study *study) {
    const tv_census *census = &study->census;
    double present = census->people * census->mean_present / (double)study->rules.times.count;
    return present / (tv_study_deviation(study, PARTS[PRESENCE]) * apart(study, census->most_present));
}

uint64_t tv_habits_one_in(const tv_study *study) {
    double worth = study->census.independent * fmin(tv_session_privacy(study->session).epsilon, 1);
    return (uint64_t)fmax(1, fmin(worth / TV_AMPLE_PEOPLE, strength_of_presence(study) / AMPLE_STRENGTH));
}

void tv_habits_resolution(const tv_study *study, size_t *clusters, size_t *districts) {
    const tv_census *census = &study->census;
    *clusters =
        (size_t)fmin(3.2 * sqrt(census->people / tv_study_deviation(study, PARTS[VISITS])), TV_MOST_CLUSTERS);
    *districts = (size_t)TV_CLAMP(2 * sqrt(strength_of_presence(study)), 4, TV_MOST_DISTRICTS);
}

tv_status tv_measure_habits(const tv_study *study, const tv_clusters *clusters, tv_habits *habits) {
    habits_plan *plan;
    TV_ALLOC(study->scope, plan, 1);
    plan->rules = study->rules;
    plan->clusters = *clusters;
    for (size_t b = 0; b < TV_BANDS; b++) plan->stress[b] = sqrt(tv_band_metres(b) / clusters->spread);
    size_t timestamps = clusters->timestamp_count, districts = clusters->district_count;
    double present = study->census.most_present, moves = scattered(study, study->census.most_moves);
    /* Leaving is an action too, where there are absences. */
    double actions = fmax(1, fmin(1.5 * present, (double)timestamps - 1));
    tv_statistic statistics[STATISTICS] = {
        [VISITS] = {"visits to each cluster", 0, present, TV_CLIP, 2 * clusters->count},
        [PRESENCE] = {"presence at each timestamp", 0, apart(study, present), TV_CLIP,
                      timestamps * districts},
        [ACTIONS] = {"staying, moving and returning", 0, apart(study, actions), TV_CLIP,
                     timestamps * TV_MOODS * TV_ACTIONS},
        [BANDS] = {"lengths of moves", 0, moves, TV_CLIP, TV_BANDS},
        [LINKS] = {"moves between districts", 0, moves, TV_CLIP, districts * districts},
        [DRIFT] = {"distance covered over several steps", 0, 1, TV_CLIP, TV_LAGS},
        [SWAY] = {"slow swings of position", 0, 1, TV_CLIP, TV_SWAYS},
        [KINDS] = {"range and remoteness of days", 0, 1, TV_CLIP, TV_KINDS},
        [TAKEN] = {"routes that many took", 0, 1, TV_CLIP, .key_size = timestamps,
                   .most_keys = study->rules.most_days, .delta_share = 0.5},
    };
    for (size_t s = 0; s < STATISTICS; s++) statistics[s].share = PARTS[s] * study->budget;
    plan->lists_routes = isfinite(tv_session_threshold(study->session, &statistics[TAKEN]));
    double days = study->census.people * (double)study->rules.most_days;
    plan->one_in = (uint64_t)ceil(days * ((double)timestamps + BYTES_BESIDE_A_ROUTE) / MOST_ROUTE_BYTES);
    plan->one_in = TV_MAX(plan->one_in, study->rules.one_in);
    tv_noisy noisy[STATISTICS] = {0};
    tv_query query = {&tv_publish_habits_tally, plan, sizeof *plan, statistics, TAKEN + plan->lists_routes};
    TV_TRY(tv_measure(study->scope, study->session, &query, noisy));
    for (size_t b = 0; b < TV_BANDS; b++) noisy[BANDS].values[b] /= plan->stress[b];
    for (size_t s = 0; s < STATISTICS; s++)
        tv_scale_up(&noisy[s], s == TAKEN ? plan->one_in : study->rules.one_in);
    *habits = (tv_habits){noisy[VISITS], noisy[PRESENCE], noisy[ACTIONS], noisy[BANDS], noisy[LINKS],
                          noisy[DRIFT],  noisy[SWAY],     noisy[KINDS],   noisy[TAKEN]};
    return TV_OK;
}
