/* What is asked, and in which order. After a survey, ever finer rounds measure the city. Each is planned from
 * the noisy answers before it, with as many cells as the noise allows. */
#include "base/sort.h"
#include "mech/synth/survey.h"

typedef enum { OUTLINE, HUBS, MIDDLING, FINE } round_name;

typedef struct {
    round_name round;
    tv_probe_kind kind;
    double part;       /* of what the survey leaves, relative to the others */
    double deviations; /* of noise that an average cell should hold; a histogram has none */
    tv_cut cut;        /* of a map, but for its number of cells */
} question;

static const question QUESTIONS[] = {
    {OUTLINE, TV_PROBE_TRAVEL, 4, 3, {0, 1, 0.6, 1}},
    {HUBS, TV_PROBE_ENDS, 3, 3, {0, 1, 0.5, 1}},
    {MIDDLING, TV_PROBE_TRAVEL, 9, 2.2, {0, 1, 0.75, 1}},
    {MIDDLING, TV_PROBE_ENDS, 5, 3, {0, TV_TRIP_ENDS, 0.75, 1}},
    {MIDDLING, TV_PROBE_SPEED_OCTAVES, 0.5},
    {FINE, TV_PROBE_TRAVEL, 25, 1.5, {0, 2, 0.78, 1.4}},
    {FINE, TV_PROBE_ENDS, 10, 2.5, {0, 1, 0.9, 1}},
    {FINE, TV_PROBE_BEARINGS, 2, 5, {0, 1, 0.8, 1}},
    {FINE, TV_PROBE_PAIRS, 5.5, 2.2, {0, 1, 0.8, 1}},
    {FINE, TV_PROBE_LENGTH, 9.5},
    {FINE, TV_PROBE_SPAN, 9.5},
    {FINE, TV_PROBE_CROW, 2},
    {FINE, TV_PROBE_DIRECTNESS, 1.5},
    {FINE, TV_PROBE_START, 2.5, 6, {0, 1, 0.8, 1}},
    {FINE, TV_PROBE_SPEED, 0.8},
    {FINE, TV_PROBE_DURATION, 1.2},
    {FINE, TV_PROBE_PACE, 0.5},
};

enum { LEAST_CELLS = 8, MOST_CELLS = 24000, LEAST_KNOTS = 4, LEAST_SIDE = 96 };

/* Gaussian noise makes paths and persons so much cheaper that it wins unless it is this many times wider. */
static const double GAUSSIAN_ALLOWANCE = 2.5, TYPICAL_SHARE = 0.1;
/* Less than these is refused. In deviations of a count that had the whole budget, and of the last map's sum.
 */
static const double LEAST_UNITS = 16, LEAST_TRAVEL = 6;
/* In L2 a unit's weight grows with this power of the number of cells. A path has at most about this many. */
static const double GROWTH = 0.3, CELLS_OF_A_PATH = 30;
/* A histogram's knots go with the cube root of its clarity, and the canvas's side more slowly still. */
static const double KNOTS = 2.2, SIDE = 58, SIDE_GROWTH = 0.15;
static const double TRAVEL_PRUNING = 0.35, ENDS_PRUNING = 0.5;

/* The number of cells at which each holds about `deviations`. In L2 a unit weighs more as it spreads over
 * more cells, which the last map of travel shows, and which cannot go past one cell for each of its entries.
 */
static double affordable_cells(const tv_inquiry *work, const question *asked, double deviations) {
    double cells = tv_clarity(work, asked->part) / deviations;
    const tv_answer *last = &work->evidence->latest[TV_PROBE_TRAVEL].answer;
    if (last->norm == TV_L1) return cells;
    double entries = asked->kind == TV_PROBE_ENDS ? TV_TRIP_ENDS : 1;
    if (tv_probe_follows_steps(asked->kind)) entries = CELLS_OF_A_PATH;
    double gain = fmax(1, tv_answer_total(last) / work->units);
    gain *= pow(cells * gain / (double)last->noisy.count, GROWTH);
    return cells * TV_CLAMP(gain, 1, sqrt(entries * work->evidence->plan.full_trips));
}

static size_t pieces_of_map(tv_probe_kind kind, double cells) {
    if (kind == TV_PROBE_TRAVEL || kind == TV_PROBE_ENDS)
        return (size_t)TV_CLAMP(cells, LEAST_CELLS, MOST_CELLS);
    double zones =
        kind == TV_PROBE_PAIRS ? sqrt(fmax(cells, LEAST_CELLS)) : cells / (double)tv_cells_per_zone(kind, 0);
    return (size_t)TV_CLAMP(zones + 0.5, 1, TV_MOST_ZONES);
}

static size_t cells_of_histogram(tv_probe_kind kind, double clarity) {
    size_t knots = (size_t)TV_CLAMP(KNOTS * cbrt(clarity), LEAST_KNOTS, TV_MOST_KNOTS);
    switch (kind) {
    case TV_PROBE_SPEED_OCTAVES:
        return TV_SPEED_OCTAVES;
    case TV_PROBE_SPEED:
        return TV_SPEED_STEPS * TV_MIN(knots / 2, (size_t)TV_MOST_LENGTH_CLASSES);
    case TV_PROBE_PACE:
        return (size_t)2 * TV_DAY_PARTS;
    default:
        return knots;
    }
}

static tv_status ask_round(tv_inquiry *work, round_name round) {
    for (const question *asked = QUESTIONS; asked < QUESTIONS + TV_COUNT(QUESTIONS); asked++) {
        if (asked->round != round) continue;
        if (asked->deviations) {
            tv_cut cut = asked->cut;
            cut.cell_count = pieces_of_map(asked->kind, affordable_cells(work, asked, asked->deviations));
            TV_TRY(tv_ask_map(work, asked->kind, asked->part, cut));
        } else {
            tv_ask(work, asked->kind, asked->part,
                   cells_of_histogram(asked->kind, affordable_cells(work, asked, 1)));
        }
    }
    return tv_finish_round(work);
}

static tv_status ask_all(tv_inquiry *work) {
    tv_scales *scales = &work->evidence->plan.scales;
    const tv_finding *latest = work->evidence->latest;
    double parts = 0;
    for (size_t q = 0; q < TV_COUNT(QUESTIONS); q++) parts += QUESTIONS[q].part;
    work->budget = tv_session_share_left(work->session) / parts;

    TV_TRY(ask_round(work, OUTLINE));
    double side = SIDE * pow((double)latest[TV_PROBE_TRAVEL].probe.cell_count, SIDE_GROWTH);
    TV_TRY(tv_refocus(work, (int)TV_CLAMP(side, LEAST_SIDE, TV_CANVAS_MOST_SIDE)));
    TV_TRY(ask_round(work, HUBS));
    TV_TRY(ask_round(work, MIDDLING));
    scales->speed = tv_ruler_of(&latest[TV_PROBE_SPEED_OCTAVES].answer, TV_LEAST_SPEED);
    scales->duration = (tv_ruler){scales->length.median / scales->speed.median, scales->length.spread};
    return ask_round(work, FINE);
}

static bool shows_travel(const tv_answer *answer) {
    return tv_answer_total(answer) >=
           LEAST_TRAVEL * answer->noisy.deviation * sqrt((double)answer->noisy.count);
}

static tv_status choose_noise(tv_session *session) {
    double gaussian = tv_session_concentrated_deviation(session, TYPICAL_SHARE, 1);
    return gaussian < GAUSSIAN_ALLOWANCE * tv_session_deviation(session, TYPICAL_SHARE)
               ? tv_session_concentrate(session, 1)
               : TV_OK;
}

tv_status tv_gather_evidence(tv_scope *scope, tv_session *session, const tv_location *location,
                             const tv_zone *zone, tv_evidence *evidence) {
    TV_TRY(choose_noise(session));
    evidence->plan.region = location->region;
    evidence->plan.plane = tv_region_plane(&location->region);
    evidence->plan.zone = *zone;
    evidence->plan.scales.norm = tv_session_norm(session);
    tv_inquiry work = {scope, session, evidence, location->units, .budget = tv_session_share_left(session)};
    work.rng = tv_rng_new(tv_key_of_double(location->units), 0);
    if (tv_clarity(&work, 1) < LEAST_UNITS)
        return tv_refuse_too_few(scope->ctx, session, location, "their trips would be lost in the noise");
    TV_TRY(tv_survey_trips(&work));
    TV_TRY(ask_all(&work));
    if (!shows_travel(&evidence->latest[TV_PROBE_TRAVEL].answer))
        return tv_refuse_too_few(scope->ctx, session, location,
                                 "no travel stands out from the noise, so few of them make trips here");
    if (tv_session_privacy(session).unit == TV_UNIT_TRIP)
        evidence->trip_count = tv_answer_total(&evidence->latest[TV_PROBE_LENGTH].answer);
    tv_prune(evidence, TV_PROBE_TRAVEL, TRAVEL_PRUNING);
    tv_prune(evidence, TV_PROBE_ENDS, ENDS_PRUNING);
    return TV_OK;
}
