/* The rounds of measurement. Each is planned from the noisy answers before it: surveys find the city within
 * the region, then a middling and a fine round measure it, with as many cells as the noise allows. */
#include "mech/synth/evidence.h"

#include "base/sort.h"

enum { SURVEY_SIDE = 96, MOST_SURVEYS = 5, MOST_CELLS = 24000, MOST_ZONES = 96 };

/* Gaussian noise makes paths and persons so much cheaper that it wins unless it is this many times wider. */
static const double GAUSSIAN_ALLOWANCE = 2.5, TYPICAL_SHARE = 0.1;
/* In deviations of a count that had the whole budget to itself. */
static const double LEAST_UNITS = 16;

static const double K_GROWTH = 0.3;
static const double K_ZFOCUS = 0.8;
static const double K_KNOTS = 1.2;
static const double K_RULER = 1.1;
static const double K_FULL = 0.3;
static const double K_DOT = 4;
static const double K_SAIM = 100;
static const double K_SMOST = 0.03;
static const double K_SCELLS = 0.5;
static const double K_SLEAST = 64;
static const double K_SFOCUS = 0.7;
static const double K_CT1 = 4;
static const double K_GT1 = 1;
static const double K_F1 = 0.8;
static const double K_SIDE = 0;
static const double K_CT2 = 3;
static const double K_GT2 = 2;
static const double K_F2 = 0.85;
static const double K_ST2 = 2;
static const double K_CE2 = 4;
static const double K_GE2 = 1;
static const double K_FE2 = 0.85;
static const double K_CT3 = 2.5;
static const double K_GT3 = 4;
static const double K_F3 = 0.9;
static const double K_ST3 = 3;
static const double K_CE3 = 2.5;
static const double K_GE3 = 1;
static const double K_FE3 = 0.9;
static const double K_COD = 2.5;
static const double K_CST = 6;
static const double P_CROW = 2;

typedef struct {
    tv_scope *scope;
    tv_session *session;
    tv_evidence *evidence;
    double units;
    tv_rng rng;
    /* The round being planned. Its parts of the budget are relative, and become shares when it is asked. */
    tv_statistic statistics[TV_MOST_PROBES];
    tv_finding asked[TV_MOST_PROBES];
    size_t asked_count;
    double budget; /* the share that a part of 1 stands for */
} inquiry;

static const char *const NAMES[TV_PROBE_KINDS] = {
    [TV_PROBE_TRAVEL] = "travel by place and heading",
    [TV_PROBE_ENDS] = "trip ends by place",
    [TV_PROBE_PAIRS] = "origin by destination",
    [TV_PROBE_OCTAVES] = "length, roughly",
    [TV_PROBE_LENGTH] = "length",
    [TV_PROBE_SPAN] = "span",
    [TV_PROBE_CROW] = "distance from end to end",
    [TV_PROBE_DIRECTNESS] = "directness",
    [TV_PROBE_START] = "start hour by origin",
    [TV_PROBE_SPEED] = "speed by length",
    [TV_PROBE_PACE] = "speed by time of day",
    [TV_PROBE_TRIP_COUNT] = "trips of each person",
};

static tv_finding *ask(inquiry *work, tv_probe_kind kind, double part, size_t cells) {
    work->statistics[work->asked_count] = (tv_statistic){NAMES[kind], part * work->budget, 1, TV_CLIP, cells};
    work->asked[work->asked_count] = (tv_finding){{kind, (uint32_t)cells}};
    return &work->asked[work->asked_count++];
}

/* How many deviations all units together would weigh in one cell. */
static double clarity(const inquiry *work, double part) {
    return work->units / tv_session_deviation(work->session, part * work->budget);
}

/* The number of cells at which each holds about `deviations`. In L2 the sum grows as units spread over more
 * cells, so it is carried forward from the last answer of the kind. */
static size_t affordable_cells(const inquiry *work, tv_probe_kind kind, double part, double deviations) {
    double cells = clarity(work, part) / deviations, growth = K_GROWTH;
    const tv_answer *last = &work->evidence->latest[kind].answer;
    if (last->norm == TV_L2) {
        double gain = fmax(1, tv_answer_total(last) / work->units), known = (double)last->noisy.count;
        gain = fmin(gain, sqrt(known));
        cells *= gain;
        if (cells > known) cells *= pow(cells / known, growth);
    }
    return (size_t)TV_CLAMP(cells, 8, MOST_CELLS);
}

static tv_status ask_field(inquiry *work, tv_probe_kind kind, double part, double deviations, tv_cut cut) {
    tv_partition partition;
    if (!cut.cell_count) cut.cell_count = affordable_cells(work, kind, part, deviations);
    tv_field *field = kind == TV_PROBE_TRAVEL ? &work->evidence->travel : &work->evidence->ends;
    TV_TRY(tv_field_cut(work->scope, field, cut, &work->rng, &partition));
    ask(work, kind, part, partition.count)->partition = partition;
    return TV_OK;
}

static tv_status ask_zones(inquiry *work, tv_probe_kind kind, double part, double zones) {
    tv_partition partition;
    tv_cut cut = {(size_t)TV_CLAMP(zones, 1, MOST_ZONES), 1, K_ZFOCUS, 1};
    TV_TRY(tv_field_cut(work->scope, &work->evidence->ends, cut, &work->rng, &partition));
    tv_finding *finding =
        ask(work, kind, part, partition.count * (kind == TV_PROBE_PAIRS ? partition.count : TV_START_HOURS));
    finding->partition = partition;
    finding->probe.zone_count = (uint32_t)partition.count;
    return TV_OK;
}

static void ask_curve(inquiry *work, tv_probe_kind kind, double part) {
    double knots = K_KNOTS * cbrt(clarity(work, part));
    ask(work, kind, part, (size_t)TV_CLAMP(knots, 4, TV_MOST_KNOTS));
}

static tv_status write_plan(const inquiry *work, tv_text *bytes) {
    tv_synth_plan *plan = &work->evidence->plan;
    tv_plan_append(bytes, plan, sizeof *plan);
    plan->probe_count = work->asked_count;
    for (size_t p = 0; p < work->asked_count; p++) {
        const tv_finding *finding = &work->asked[p];
        const tv_field *field =
            finding->probe.kind == TV_PROBE_TRAVEL ? &work->evidence->travel : &work->evidence->ends;
        plan->probes[p] = finding->probe;
        plan->cell_of[p] = finding->partition.count ? tv_plan_append(bytes, finding->partition.cell_of,
                                                                     tv_field_size(field) * sizeof(uint16_t))
                                                    : 0;
    }
    TV_TRY(tv_text_status(bytes));
    memcpy(bytes->bytes, plan, sizeof *plan);
    return TV_OK;
}

/* Measures what was asked, and lets the fields absorb it. */
static tv_status finish_round(inquiry *work) {
    tv_context *ctx = work->scope->ctx;
    TV_SCOPE(scratch, ctx);
    tv_evidence *evidence = work->evidence;
    tv_text plan = tv_text_new(scratch);
    tv_noisy noisy[TV_MOST_PROBES];
    TV_TRY(write_plan(work, &plan));
    TV_TRY(tv_measure(
        work->scope, work->session,
        &(tv_query){&tv_synth_tally, plan.bytes, plan.size, work->statistics, work->asked_count}, noisy));
    for (size_t p = 0; p < work->asked_count; p++) {
        tv_finding *finding = &work->asked[p];
        tv_probe_kind kind = finding->probe.kind;
        finding->answer = (tv_answer){noisy[p], evidence->plan.scales.norm};
        evidence->latest[kind] = *finding;
        if (kind == TV_PROBE_TRAVEL || kind == TV_PROBE_ENDS)
            TV_TRY(tv_field_absorb(ctx, kind == TV_PROBE_TRAVEL ? &evidence->travel : &evidence->ends,
                                   &finding->partition, &finding->answer));
    }
    work->asked_count = 0;
    return TV_OK;
}

static tv_status refocus(inquiry *work, int side) {
    TV_SCOPE(scratch, work->scope->ctx);
    tv_evidence *evidence = work->evidence;
    tv_canvas *canvas = &evidence->plan.scales.canvas, *old;
    float *mass;
    TV_ALLOC(scratch, old, 1);
    TV_ALLOC(scratch, mass, tv_canvas_pixels(canvas));
    *old = *canvas;
    tv_field_flatten(&evidence->travel, mass);
    evidence->travel.canvas = evidence->ends.canvas = old;
    tv_canvas_following(canvas, old, mass, side);
    TV_TRY(tv_field_move(work->scope, &evidence->travel, canvas));
    return tv_field_move(work->scope, &evidence->ends, canvas);
}

static void learn_rulers(tv_evidence *evidence) {
    double shares[TV_OCTAVES];
    tv_denoise_shares(&evidence->latest[TV_PROBE_OCTAVES].answer, shares);
    double low = tv_quantile(shares, TV_OCTAVES, 0.25) * M_LN2,
           high = tv_quantile(shares, TV_OCTAVES, 0.75) * M_LN2;
    tv_scales *scales = &evidence->plan.scales;
    /* The quartiles of a logistic distribution are 2 ln 3 spreads apart. */
    double spread = K_RULER * (high - low) / (2 * log(3));
    scales->length = (tv_ruler){exp2(tv_quantile(shares, TV_OCTAVES, 0.5)), TV_CLAMP(spread, 0.3, 1.2)};
    scales->span = (tv_ruler){scales->length.median * 0.8, scales->length.spread};
}

/* Noise in an empty high octave would count as a host of trips, so the octaves above the last clear one are
 * left out. */
static void learn_trip_count(inquiry *work) {
    tv_evidence *evidence = work->evidence;
    const tv_answer *answer = &evidence->latest[TV_PROBE_TRIP_COUNT].answer;
    double shares[TV_OCTAVES], trips = 0, kept = 0;
    tv_denoise_shares(answer, shares);
    size_t top = (size_t)tv_quantile(shares, TV_OCTAVES - 1, 0.5);
    while (top + 1 < TV_OCTAVES && answer->noisy.values[top + 1] > 2 * answer->noisy.deviation) top++;
    for (size_t octave = 0; octave <= top; octave++) {
        kept += shares[octave];
        trips += shares[octave] * (1.5 * exp2((double)octave) - 0.5);
    }
    evidence->trip_count = work->units * trips / kept;
    evidence->plan.full_trips = fmax(1, exp2(tv_quantile(shares, top + 1, K_FULL * kept)) - 0.5);
}

static void learn_speeds(tv_evidence *evidence) {
    const tv_answer *answer = &evidence->latest[TV_PROBE_SPEED].answer;
    double pooled[TV_SPEED_STEPS] = {0}, shares[TV_SPEED_STEPS], *by_class = evidence->speed_shares;
    for (size_t i = 0; i < answer->noisy.count; i++) pooled[i % TV_SPEED_STEPS] += answer->noisy.values[i];
    tv_noisy all = {TV_SPEED_STEPS, pooled, .deviation = answer->noisy.deviation * sqrt(TV_LENGTH_CLASSES)};
    tv_denoise_shares(&(tv_answer){all, TV_L2}, shares);
    for (size_t i = 0; i < answer->noisy.count; i++)
        by_class[i] = shares[i % TV_SPEED_STEPS] * tv_answer_total(answer) / TV_LENGTH_CLASSES;
    tv_denoise(answer, by_class);
    for (size_t c = 0; c < TV_LENGTH_CLASSES; c++, by_class += TV_SPEED_STEPS) {
        tv_make_shares(by_class, TV_SPEED_STEPS);
        evidence->plan.scales.usual_speed[c] = tv_quantile(by_class, TV_SPEED_STEPS, 0.5);
    }
}

/* Whether most of the last survey's trips fell in so few cells that another is needed to see a city. */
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
static double part_for(const inquiry *work, double aim, double least, double most) {
    double short_by = aim / clarity(work, least);
    return TV_CLAMP(least * (tv_session_norm(work->session) == TV_L1 ? short_by : short_by * short_by), least,
                    most);
}

static tv_status survey(inquiry *work) {
    tv_evidence *evidence = work->evidence;
    bool by_person = tv_session_privacy(work->session).unit == TV_UNIT_PERSON;
    ask(work, TV_PROBE_OCTAVES, part_for(work, 50, 0.003, 0.02), TV_OCTAVES);
    if (by_person) ask(work, TV_PROBE_TRIP_COUNT, part_for(work, 100, 0.003, 0.02), TV_OCTAVES);
    for (int round = 0; round < MOST_SURVEYS; round++) {
        double part = part_for(work, K_SAIM, 0.005, K_SMOST);
        size_t cells = (size_t)TV_CLAMP(clarity(work, part) * K_SCELLS, K_SLEAST, 512);
        TV_TRY(ask_field(work, TV_PROBE_TRAVEL, part, 0, (tv_cut){cells, 1, K_SFOCUS, 1}));
        TV_TRY(finish_round(work));
        if (!round) learn_rulers(evidence);
        if (!round && by_person) learn_trip_count(work);
        TV_TRY(refocus(work, SURVEY_SIDE));
        if (!is_a_dot(&evidence->latest[TV_PROBE_TRAVEL].answer)) break;
    }
    return TV_OK;
}

/* Until ends are measured, the best guess is that they lie where the travel is. */
static void guess_ends(tv_evidence *evidence) {
    size_t pixels = tv_canvas_pixels(evidence->ends.canvas);
    float *mass = evidence->ends.mass;
    memset(mass, 0, pixels * sizeof *mass);
    tv_field_flatten(&evidence->travel, mass);
    for (size_t i = 0; i < pixels; i++) mass[pixels + i] = mass[i] /= TV_TRIP_ENDS;
}

static const double P_T1 = 4;
static const double P_T2 = 9;
static const double P_T3 = 19;
static const double P_E2 = 6;
static const double P_E3 = 12;
static const double P_OD = 10;
static const double P_LEN = 6;
static const double P_DIR = 1.5;
static const double P_ST = 3.5;
static const double P_SP = 1.5;
static const double P_PA = 0.5;

static tv_status coarse_round(inquiry *work) {
    TV_TRY(ask_field(work, TV_PROBE_TRAVEL, P_T1, K_CT1, (tv_cut){0, (int)K_GT1, K_F1, 1}));
    TV_TRY(finish_round(work));
    double cells = (double)affordable_cells(work, TV_PROBE_TRAVEL, P_T3, 3);
    double side = K_SIDE ? K_SIDE : 128 * pow(cells / 1500, 0.15);
    TV_TRY(refocus(work, (int)TV_CLAMP(side, 64, TV_CANVAS_MOST_SIDE)));
    guess_ends(work->evidence);
    return TV_OK;
}

static tv_status middling_round(inquiry *work) {
    TV_TRY(ask_field(work, TV_PROBE_TRAVEL, P_T2, K_CT2, (tv_cut){0, (int)K_GT2, K_F2, K_ST2}));
    TV_TRY(ask_field(work, TV_PROBE_ENDS, P_E2, K_CE2, (tv_cut){0, (int)K_GE2, K_FE2, 1}));
    ask(work, TV_PROBE_SPEED, P_SP, (size_t)TV_LENGTH_CLASSES * TV_SPEED_STEPS);
    TV_TRY(finish_round(work));
    learn_speeds(work->evidence);
    return TV_OK;
}

static tv_status fine_round(inquiry *work) {
    TV_TRY(ask_field(work, TV_PROBE_TRAVEL, P_T3, K_CT3, (tv_cut){0, (int)K_GT3, K_F3, K_ST3}));
    TV_TRY(ask_field(work, TV_PROBE_ENDS, P_E3, K_CE3, (tv_cut){0, (int)K_GE3, K_FE3, 1}));
    TV_TRY(ask_zones(work, TV_PROBE_PAIRS, P_OD, sqrt(clarity(work, P_OD) / K_COD)));
    TV_TRY(ask_zones(work, TV_PROBE_START, P_ST, clarity(work, P_ST) / (TV_START_HOURS * K_CST)));
    ask_curve(work, TV_PROBE_LENGTH, P_LEN);
    ask_curve(work, TV_PROBE_SPAN, P_LEN);
    ask_curve(work, TV_PROBE_CROW, P_CROW);
    ask_curve(work, TV_PROBE_DIRECTNESS, P_DIR);
    ask(work, TV_PROBE_PACE, P_PA, (size_t)2 * TV_DAY_PARTS);
    return finish_round(work);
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
    plan->scales.length = plan->scales.span = (tv_ruler){5000, 1};
    evidence->trip_count = location->units;
    tv_canvas_even(&plan->scales.canvas, tv_region_size(&location->region), SURVEY_SIDE);
    TV_TRY(tv_field_new(scope, &plan->scales.canvas, TV_HEADINGS, &evidence->travel));
    return tv_field_new(scope, &plan->scales.canvas, TV_TRIP_ENDS, &evidence->ends);
}

tv_status tv_gather_evidence(tv_scope *scope, tv_session *session, const tv_location *location,
                             const tv_zone *zone, tv_evidence *evidence) {
    TV_TRY(choose_noise(session));
    evidence->plan.zone = *zone;
    evidence->plan.scales.norm = tv_session_norm(session);
    inquiry work = {scope,
                    session,
                    evidence,
                    location->units,
                    tv_rng_new(tv_key_of_double(location->units), 0),
                    .budget = tv_session_share_left(session)};
    if (clarity(&work, 1) < LEAST_UNITS)
        return tv_refuse_too_few(scope->ctx, session, location, "their trips would be lost in the noise");
    TV_TRY(begin(scope, location, evidence));
    TV_TRY(survey(&work));
    work.budget = tv_session_share_left(session) /
                  (P_T1 + P_T2 + P_T3 + P_E2 + P_E3 + P_OD + 2 * P_LEN + P_CROW + P_DIR + P_ST + P_SP + P_PA);
    TV_TRY(coarse_round(&work));
    TV_TRY(middling_round(&work));
    return fine_round(&work);
}
