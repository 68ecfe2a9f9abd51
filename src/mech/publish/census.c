#include "mech/publish/study.h"

enum { PEOPLE, PRESENT, MOVES, LOTS, STATISTICS };
enum { LOT_COUNT = 32 };
enum { COMPLETE, PARTIAL };

static const double MOVE_METRES = 300;
/* In deviations: the fewest people for a release, and what a group must reach to be believed. */
static const double ENOUGH_PEOPLE = 4, BELIEVED = 3.5;
/* Chance and noise make the variance of the lots this many times its mean about once in 100 times. */
static const double LOTS_ALLOWANCE = 2, LOTS_SHARE = 0.01;

/* Amounts are tallied on the knots 1, 2, 4..., split between two so that their mean is kept. */
static void add_amount(tv_bins *bins, size_t amount) {
    amount = TV_MAX(amount, 1);
    size_t knot = (size_t)(63 - __builtin_clzll(amount));
    double beyond = (double)amount / (double)((size_t)1 << knot) - 1;
    tv_add(bins, knot, 1 - beyond);
    tv_add(bins, knot + 1, beyond);
}

static tv_status add_day(const void *plan, const tv_day *day, tv_bins *bins) {
    const tv_day_rules *rules = plan;
    size_t moves = 0;
    for (const tv_sighting *at = day->at + 1; at < day->at + day->count; at++)
        moves += at->timestamp == at[-1].timestamp + 1 &&
                 tv_square(at->x - at[-1].x) + tv_square(at->y - at[-1].y) > tv_square(MOVE_METRES);
    tv_add(&bins[PEOPLE], day->count == rules->times.count ? COMPLETE : PARTIAL, 1);
    add_amount(&bins[PRESENT], day->count);
    add_amount(&bins[MOVES], moves);
    return TV_OK;
}

static tv_status add_unit(const void *plan, const tv_unit *unit, tv_bins *bins) {
    TV_TRY(tv_tally_days(plan, unit, add_day, bins, LOTS));
    if (bins[PEOPLE].touched_count) tv_add(&bins[LOTS], tv_lot_of(unit->track, LOT_COUNT), 1);
    return TV_OK;
}

const tv_tally tv_publish_census_tally = {"publish census", add_unit, .needs_timeline = true};

/* The mean amount, or that of the highest knot with a real part of the people. Where noise hides every knot,
 * both are `most`. */
static double amount_of(const tv_noisy *knots, double people, double most, bool highest) {
    double weight = 0, sum = 0, top = most;
    for (size_t knot = 0; knot < knots->count; knot++) {
        double value = knots->values[knot], amount = exp2((double)knot);
        if (value < 2 * knots->deviation) continue;
        weight += value, sum += value * amount;
        if (value > 0.05 * people) top = amount;
    }
    return weight > 0 ? fmin(most, highest ? fmax(top, sum / weight) : sum / weight) : most;
}

/* People with equal tracks, as in data that was rounded to zones and hours, enter a sample all or none. That
 * shows as lots that differ by more than chance and the noise explain. */
static double independent_of(const tv_noisy *lots, double people) {
    double mean = 0, variance = 0;
    if (!lots->count) return 0;
    for (size_t lot = 0; lot < LOT_COUNT; lot++) mean += lots->values[lot] / LOT_COUNT;
    for (size_t lot = 0; lot < LOT_COUNT; lot++)
        variance += tv_square(lots->values[lot] - mean) / (LOT_COUNT - 1);
    double explained = LOTS_ALLOWANCE * (people / LOT_COUNT + tv_square(lots->deviation));
    return variance <= explained ? people : tv_square(people) / (LOT_COUNT * variance);
}

static tv_census census_of(const tv_noisy *noisy, double timestamps) {
    double complete = noisy[PEOPLE].values[COMPLETE], partial = noisy[PEOPLE].values[PARTIAL];
    tv_census census = {complete, noisy[PEOPLE].deviation, complete, timestamps, timestamps};
    if (partial > fmin(BELIEVED * census.deviation, complete / 2)) {
        census.people = complete + partial;
        census.complete = fmax(complete, 0);
        census.deviation *= M_SQRT2;
        census.mean_present = amount_of(&noisy[PRESENT], census.people, timestamps, false);
        census.most_present = amount_of(&noisy[PRESENT], census.people, timestamps, true);
    }
    census.most_moves = amount_of(&noisy[MOVES], census.people, fmax(1, census.most_present - 1), true);
    census.independent = independent_of(&noisy[LOTS], census.people);
    return census;
}

tv_status tv_take_census(tv_study *study) {
    TV_SCOPE(scratch, study->scope->ctx);
    size_t timestamps = study->rules.times.count, knots = 1;
    while ((size_t)1 << (knots - 1) < timestamps) knots++;
    double strength = study->location.units * tv_session_privacy(study->session).epsilon;
    double people_share = TV_CLAMP(300 / strength, 0.005, 0.045),
           share = TV_CLAMP(50 / strength, 0.002, 0.025);
    bool may_sample = fmin(study->location.units, strength) >= 2 * TV_AMPLE_PEOPLE;
    tv_statistic statistics[STATISTICS] = {
        [PEOPLE] = {"present always or at times", people_share, 1, TV_CLIP, 2},
        [PRESENT] = {"timestamps present in a day", share, 1, TV_CLIP, knots},
        [MOVES] = {"moves in a day", share, 1, TV_CLIP, knots},
        [LOTS] = {"people in each lot of a sample", may_sample ? LOTS_SHARE : 0, 1, TV_CLIP, LOT_COUNT},
    };
    tv_query query = {&tv_publish_census_tally, &study->rules, sizeof study->rules, statistics, STATISTICS};
    tv_noisy noisy[STATISTICS];
    TV_TRY(tv_measure(scratch, study->session, &query, noisy));
    study->census = census_of(noisy, (double)timestamps);
    if (study->census.people >= fmax(1, ENOUGH_PEOPLE * study->census.deviation)) return TV_OK;
    return tv_refuse_too_few(
        scratch->ctx, study->session, &study->location,
        "hardly any are present at the timestamps asked for (see --from, --to and --tz)");
}
