/* What is asked, and in which order. Each round is planned from the noisy answers before it: surveys find the
 * city within the region, and then ever finer rounds measure it, with as many cells as the noise allows. */
#include "base/sort.h"
#include "mech/synth/inquiry.h"

enum { SURVEY_SIDE = 64, MOST_SURVEYS = 6, MOST_CELLS = 24000 };

/* Gaussian noise makes paths and persons so much cheaper that it wins unless it is this many times wider. */
static const double GAUSSIAN_ALLOWANCE = 2.5, TYPICAL_SHARE = 0.1;
/* In deviations of a count that had the whole budget to itself. */
static const double LEAST_UNITS = 16;
/* In deviations of the sum of the last map. */
static const double LEAST_TRAVEL = 6;
static const double K_RULER = 1.1, K_FULL = 0.7, K_FULL_POWER = 0.3, K_DOT = 5, K_SAIM = 100, K_SMOST = 0.03, K_SCELLS = 0.5,
                    K_SLEAST = 64, K_SFOCUS = 0.6;
static const double K_ENTRIES = 30, PRUNE_T = 0.5, PRUNE_E = 0.5, P_SO = 0.6, K_GROWTH = 0.3, K_KNOTS = 2,
                    K_SIDE = 136, K_ZFOCUS = 0.8, K_COD = 2.5, K_CST = 6, K_CB = 5, K_BFOCUS = 0.8;
static const double P_T1 = 4, P_T2 = 9, P_T3 = 19, P_E1 = 3, P_E2 = 5, P_E3 = 11, P_OD = 8, P_LEN = 8.5,
                    P_CROW = 1.5, P_DIR = 1.5, P_ST = 2.5, P_SP = 0.8, P_DU = 1.2, P_PA = 0.5, P_B = 3;
static const double CT1 = 3, CT2 = 2.2, CT3 = 1.7, F1 = 0.6, F2 = 0.75, F3 = 0.8, GT2 = 1, GT3 = 2, ST2 = 1,
                    ST3 = 2;
static const double CE1 = 3, CE2 = 3, CE3 = 2.5, FE1 = 0.5, FE2 = 0.75, FE3 = 0.9;

/* Bin i of the answer begins at `least` times 2 to the i. */
static tv_ruler learn_ruler(const tv_answer *answer, double least) {
    double shares[TV_OCTAVES];
    size_t count = answer->noisy.count;
    tv_denoise_shares(answer, shares);
    /* The quartiles of a logistic distribution are 2 ln 3 spreads apart. */
    double spread = K_RULER * M_LN2 * (tv_quantile(shares, count, 0.75) - tv_quantile(shares, count, 0.25)) /
                    (2 * log(3));
    return (tv_ruler){least * exp2(tv_quantile(shares, count, 0.5)), TV_CLAMP(spread, 0.25, 1.2)};
}

/* Units that make no trip were counted with the rest. In L2, one that makes trips weighs at least 1. */
static void discount_the_idle(tv_inquiry *work) {
    const tv_answer *answer = &work->evidence->latest[TV_PROBE_OCTAVES].answer;
    work->units = fmin(work->units, tv_answer_total(answer) + 3 * answer->noisy.deviation * sqrt(TV_OCTAVES));
}

static void learn_rulers(tv_evidence *evidence) {
    tv_scales *scales = &evidence->plan.scales;
    scales->length = learn_ruler(&evidence->latest[TV_PROBE_OCTAVES].answer, 1);
    scales->span = (tv_ruler){scales->length.median * 0.8, scales->length.spread};
}

/* Noise in an empty high octave would count as a host of trips, so the octaves above the last clear one are
 * left out. */
static void learn_trip_count(tv_inquiry *work) {
    tv_evidence *evidence = work->evidence;
    const tv_answer *answer = &evidence->latest[TV_PROBE_TRIP_COUNT].answer;
    double shares[TV_OCTAVES], trips = 0, kept = 0;
    tv_denoise_shares(answer, shares);
    size_t top = (size_t)tv_quantile(shares, TV_OCTAVES - 1, 0.5);
    while (top + 1 < TV_OCTAVES && answer->noisy.values[top + 1] > 2 * answer->noisy.deviation) top++;
    for (size_t octave = 0; octave <= top; octave++) {
        kept += shares[octave];
        trips += shares[octave] * sqrt(exp2((double)octave) * (exp2((double)octave + 1) - 1));
    }
    double rank = 1 - K_FULL * pow(fmin(1, 100 / tv_clarity(work, 1)), K_FULL_POWER);
    evidence->trip_count = work->units * trips / kept;
    evidence->plan.full_trips = fmax(1, exp2(tv_quantile(shares, top + 1, rank * kept)) - 0.5);
}

/* The number of cells at which each holds about `deviations`. In L2 a unit weighs more as it spreads over
 * more cells, which the last map of travel shows, and which cannot go past one cell for each of its entries.
 */
static size_t affordable_cells(const tv_inquiry *work, tv_probe_kind kind, double part, double deviations) {
    double cells = tv_clarity(work, part) / deviations;
    const tv_answer *last = &work->evidence->latest[TV_PROBE_TRAVEL].answer;
    if (last->norm == TV_L2) {
        double entries = work->evidence->plan.full_trips * (tv_probe_follows_steps(kind) ? K_ENTRIES
                                                            : kind == TV_PROBE_ENDS      ? TV_TRIP_ENDS
                                                                                         : 1);
        double gain = fmax(1, tv_answer_total(last) / work->units);
        gain *= pow(cells * gain / (double)last->noisy.count, K_GROWTH);
        cells *= TV_CLAMP(gain, 1, sqrt(entries));
    }
    return (size_t)TV_CLAMP(cells, 8, MOST_CELLS);
}

typedef struct {
    double part, deviations;
    tv_cut cut;
} map_question;

static tv_status ask_field(tv_inquiry *work, tv_probe_kind kind, map_question question) {
    question.cut.cell_count = affordable_cells(work, kind, question.part, question.deviations);
    return tv_ask_map(work, kind, question.part, question.cut);
}

static tv_status ask_zones(tv_inquiry *work, tv_probe_kind kind, double part, double zones) {
    return tv_ask_map(work, kind, part,
                      (tv_cut){(size_t)TV_CLAMP(zones + 0.5, 1, TV_MOST_ZONES), 1,
                               kind == TV_PROBE_BEARINGS ? K_BFOCUS : K_ZFOCUS, 1});
}

static size_t knots_for(const tv_inquiry *work, double part) {
    double knots = K_KNOTS * cbrt(2.5 * (double)affordable_cells(work, TV_PROBE_LENGTH, part, 2.5));
    return (size_t)TV_CLAMP(knots, 4, TV_MOST_KNOTS);
}

/* Whether the last survey's trips fell in so few cells that another is needed to see a city. */
static bool is_a_dot(const tv_answer *answer) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < answer->noisy.count; i++)
        if (answer->noisy.values[i] > 2.5 * answer->noisy.deviation) {
            sum += answer->noisy.values[i];
            squares += answer->noisy.values[i] * answer->noisy.values[i];
        }
    return sum * sum <= K_DOT * squares;
}

/* The part that gives a clarity of `aim`, within limits. */
static double part_for(const tv_inquiry *work, double aim, double least, double most) {
    double short_by = aim / tv_clarity(work, least);
    double part = least * (tv_session_norm(work->session) == TV_L1 ? short_by : short_by * short_by);
    return TV_CLAMP(part, least, most);
}

static tv_status survey(tv_inquiry *work) {
    tv_evidence *evidence = work->evidence;
    bool by_person = tv_session_privacy(work->session).unit == TV_UNIT_PERSON;
    tv_ask(work, TV_PROBE_OCTAVES, part_for(work, 50, 0.003, 0.02), TV_OCTAVES);
    if (by_person) tv_ask(work, TV_PROBE_TRIP_COUNT, part_for(work, 100, 0.003, 0.02), TV_OCTAVES);
    for (int round = 0; round < MOST_SURVEYS; round++) {
        double part = part_for(work, K_SAIM, 0.005, K_SMOST);
        size_t cells = (size_t)TV_CLAMP(tv_clarity(work, part) * K_SCELLS, K_SLEAST, 512);
        TV_TRY(tv_ask_map(work, TV_PROBE_TRAVEL, part, (tv_cut){cells, 1, K_SFOCUS, 1}));
        TV_TRY(tv_finish_round(work));
        if (!round) learn_rulers(evidence);
        if (!round) discount_the_idle(work);
        if (!round && by_person) learn_trip_count(work);
        TV_TRY(tv_refocus(work, SURVEY_SIDE));
        if (!is_a_dot(&evidence->latest[TV_PROBE_TRAVEL].answer)) break;
    }
    return TV_OK;
}

static tv_status coarse_round(tv_inquiry *work) {
    TV_TRY(ask_field(work, TV_PROBE_TRAVEL, (map_question){P_T1, CT1, {0, 1, F1, 1}}));
    TV_TRY(tv_finish_round(work));
    double side = K_SIDE * pow((double)affordable_cells(work, TV_PROBE_TRAVEL, P_T3, 3) / 1500, 0.15);
    TV_TRY(tv_refocus(work, (int)TV_CLAMP(side, 96, TV_CANVAS_MOST_SIDE)));
    TV_TRY(ask_field(work, TV_PROBE_ENDS, (map_question){P_E1, CE1, {0, 1, FE1, 1}}));
    return tv_finish_round(work);
}

static tv_status middling_round(tv_inquiry *work) {
    TV_TRY(ask_field(work, TV_PROBE_TRAVEL, (map_question){P_T2, CT2, {0, (int)GT2, F2, ST2}}));
    TV_TRY(ask_field(work, TV_PROBE_ENDS, (map_question){P_E2, CE2, {0, TV_TRIP_ENDS, FE2, 1}}));
    tv_ask(work, TV_PROBE_SPEED_OCTAVES, P_SO, TV_SPEED_OCTAVES);
    TV_TRY(tv_finish_round(work));
    tv_scales *scales = &work->evidence->plan.scales;
    scales->speed = learn_ruler(&work->evidence->latest[TV_PROBE_SPEED_OCTAVES].answer, TV_LEAST_SPEED);
    scales->duration = (tv_ruler){scales->length.median / scales->speed.median, scales->length.spread};
    return TV_OK;
}

static tv_status fine_round(tv_inquiry *work) {
    TV_TRY(ask_field(work, TV_PROBE_TRAVEL, (map_question){P_T3, CT3, {0, (int)GT3, F3, ST3}}));
    TV_TRY(ask_field(work, TV_PROBE_ENDS, (map_question){P_E3, CE3, {0, 1, FE3, 1}}));
    TV_TRY(ask_zones(work, TV_PROBE_BEARINGS, P_B,
                     (double)affordable_cells(work, TV_PROBE_TRAVEL, P_B, K_CB) / TV_BEARINGS));
    TV_TRY(ask_zones(work, TV_PROBE_PAIRS, P_OD,
                     sqrt((double)affordable_cells(work, TV_PROBE_PAIRS, P_OD, K_COD))));
    TV_TRY(ask_zones(work, TV_PROBE_START, P_ST,
                     (double)affordable_cells(work, TV_PROBE_START, P_ST, K_CST) / TV_START_HOURS));
    tv_ask(work, TV_PROBE_LENGTH, P_LEN, knots_for(work, P_LEN));
    tv_ask(work, TV_PROBE_SPAN, P_LEN, knots_for(work, P_LEN));
    tv_ask(work, TV_PROBE_CROW, P_CROW, knots_for(work, P_CROW));
    tv_ask(work, TV_PROBE_DIRECTNESS, P_DIR, knots_for(work, P_DIR));
    tv_ask(work, TV_PROBE_SPEED, P_SP,
           TV_SPEED_STEPS * TV_CLAMP(knots_for(work, P_SP) * 2 / 3, 2, TV_MOST_LENGTH_CLASSES));
    tv_ask(work, TV_PROBE_DURATION, P_DU, knots_for(work, P_DU));
    tv_ask(work, TV_PROBE_PACE, P_PA, (size_t)2 * TV_DAY_PARTS);
    return tv_finish_round(work);
}

static bool shows_travel(const tv_answer *answer) {
    return tv_answer_total(answer) >= LEAST_TRAVEL * answer->noisy.deviation * sqrt((double)answer->noisy.count);
}

static tv_status choose_noise(tv_session *session) {
    double gaussian = tv_session_concentrated_deviation(session, TYPICAL_SHARE, 1);
    return gaussian < GAUSSIAN_ALLOWANCE * tv_session_deviation(session, TYPICAL_SHARE)
               ? tv_session_concentrate(session, 1)
               : TV_OK;
}

static tv_status begin(tv_scope *scope, const tv_location *location, tv_evidence *evidence) {
    tv_synth_plan *plan = &evidence->plan;
    plan->region = location->region;
    plan->plane = tv_region_plane(&location->region);
    plan->full_trips = 1;
    plan->scales.length = (tv_ruler){5000, 1};
    tv_canvas_even(&plan->scales.canvas, tv_region_size(&location->region), SURVEY_SIDE);
    TV_TRY(tv_field_new(scope, &plan->scales.canvas, TV_HEADINGS, &evidence->travel));
    return tv_field_new(scope, &plan->scales.canvas, TV_TRIP_ENDS, &evidence->ends);
}

tv_status tv_gather_evidence(tv_scope *scope, tv_session *session, const tv_location *location,
                             const tv_zone *zone, tv_evidence *evidence) {
    TV_TRY(choose_noise(session));
    evidence->plan.zone = *zone;
    evidence->plan.scales.norm = tv_session_norm(session);
    tv_inquiry work = {scope,
                       session,
                       evidence,
                       location->units,
                       tv_session_share_left(session),
                       tv_rng_new(tv_key_of_double(location->units), 0)};
    if (tv_clarity(&work, 1) < LEAST_UNITS)
        return tv_refuse_too_few(scope->ctx, session, location, "their trips would be lost in the noise");
    TV_TRY(begin(scope, location, evidence));
    TV_TRY(survey(&work));
    work.budget =
        tv_session_share_left(session) / (P_T1 + P_T2 + P_T3 + P_E1 + P_E2 + P_E3 + P_OD + 2 * P_LEN +
                                          P_CROW + P_DIR + P_ST + P_DU + P_SO + P_SP + P_PA + P_B);
    TV_TRY(coarse_round(&work));
    TV_TRY(middling_round(&work));
    TV_TRY(fine_round(&work));
    if (!shows_travel(&evidence->latest[TV_PROBE_TRAVEL].answer))
        return tv_refuse_too_few(scope->ctx, session, location, "no travel stands out from the noise, so few of them make trips here");
    if (tv_session_privacy(session).unit == TV_UNIT_TRIP) evidence->trip_count = tv_answer_total(&evidence->latest[TV_PROBE_LENGTH].answer);
    tv_prune(evidence, TV_PROBE_TRAVEL, PRUNE_T);
    tv_prune(evidence, TV_PROBE_ENDS, PRUNE_E);
    return TV_OK;
}
