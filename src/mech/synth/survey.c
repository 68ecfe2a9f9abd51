#include "mech/synth/survey.h"

enum { SIDE = 64, MOST_ROUNDS = 6, LEAST_CELLS = 64, MOST_CELLS = 512 };

/* A question gets the part of the budget that buys this clarity, within these limits. */
typedef struct {
    double clarity, least, most;
} aim;
static const aim LENGTHS = {40, 0.003, 0.04}, TRIP_COUNTS = {60, 0.003, 0.04}, MAP = {100, 0.005, 0.03};

static const double MAP_FOCUS = 0.6;
/* Trips that fill no more cells than this are still a dot on the map. */
static const double DOT_CELLS = 6;
/* A ruler is a little wider than the quartiles say, so that its tails have room. */
static const double RULER_MARGIN = 1.1, SPAN_OF_LENGTH = 0.8;
/* Up to this clarity, this share of the people have their full weight. With more there is less noise to fear,
 * and more from giving a heavy traveller the weight of a light one. */
static const double SCANT_CLARITY = 100, FULL_SHARE = 0.7, FULL_SHARE_DECAY = 0.3;

tv_ruler tv_ruler_of(const tv_answer *answer, double least) {
    double shares[TV_OCTAVES];
    size_t count = answer->noisy.count;
    tv_clear_shares(answer, shares);
    /* The quartiles of a logistic distribution are 2 ln 3 spreads apart. */
    double spread = RULER_MARGIN * M_LN2 *
                    (tv_quantile(shares, count, 0.75) - tv_quantile(shares, count, 0.25)) / (2 * log(3));
    return (tv_ruler){least * exp2(tv_quantile(shares, count, 0.5)), TV_CLAMP(spread, 0.25, 1.2)};
}

/* Units that make no trip were counted with the rest. In L2, one that makes trips weighs at least 1. */
static void discount_the_idle(tv_inquiry *work) {
    const tv_answer *answer = &work->evidence->latest[TV_PROBE_OCTAVES].answer;
    work->units = fmin(work->units, tv_answer_total(answer) + 3 * answer->noisy.deviation * sqrt(TV_OCTAVES));
}

static void learn_rulers(tv_evidence *evidence) {
    tv_scales *scales = &evidence->plan.scales;
    scales->length = tv_ruler_of(&evidence->latest[TV_PROBE_OCTAVES].answer, 1);
    scales->span = (tv_ruler){scales->length.median * SPAN_OF_LENGTH, scales->length.spread};
}

/* Noise in an empty high octave would count as a host of trips, so the octaves above the last clear one are
 * left out. */
static void learn_trip_count(tv_inquiry *work) {
    tv_evidence *evidence = work->evidence;
    const tv_answer *answer = &evidence->latest[TV_PROBE_TRIP_COUNT].answer;
    double shares[TV_OCTAVES], trips = 0, kept = 0;
    tv_clear_shares(answer, shares);
    size_t top = (size_t)tv_quantile(shares, TV_OCTAVES - 1, 0.75);
    while (top + 1 < TV_OCTAVES && answer->noisy.values[top + 1] > 2 * answer->noisy.deviation) top++;
    for (size_t octave = 0; octave <= top; octave++) {
        kept += shares[octave];
        trips += shares[octave] * sqrt(exp2((double)octave) * (exp2((double)octave + 1) - 1));
    }
    double rank = 1 - FULL_SHARE * pow(fmin(1, SCANT_CLARITY / tv_clarity(work, 1)), FULL_SHARE_DECAY);
    evidence->trip_count = work->units * trips / kept;
    evidence->plan.full_trips = fmax(1, exp2(tv_quantile(shares, top + 1, rank * kept)) - 0.5);
}

/* Whether the last survey's trips fell in so few cells that another is needed to see a city. */
static bool is_a_dot(const tv_answer *answer) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < answer->noisy.count; i++)
        if (answer->noisy.values[i] > 2.5 * answer->noisy.deviation) {
            sum += answer->noisy.values[i];
            squares += answer->noisy.values[i] * answer->noisy.values[i];
        }
    return sum * sum <= DOT_CELLS * squares;
}

static double part_for(const tv_inquiry *work, aim wanted) {
    double short_by = wanted.clarity / tv_clarity(work, wanted.least);
    double part = wanted.least * (tv_session_norm(work->session) == TV_L1 ? short_by : short_by * short_by);
    return TV_CLAMP(part, wanted.least, wanted.most);
}

static tv_status map_travel(tv_inquiry *work) {
    double part = part_for(work, MAP);
    size_t cells = (size_t)TV_CLAMP(tv_clarity(work, part) / 2, LEAST_CELLS, MOST_CELLS);
    TV_TRY(tv_ask_map(work, TV_PROBE_TRAVEL, part, (tv_cut){cells, 1, MAP_FOCUS, 1}));
    TV_TRY(tv_finish_round(work));
    return tv_refocus(work, SIDE);
}

tv_status tv_survey_trips(tv_inquiry *inquiry) {
    tv_evidence *evidence = inquiry->evidence;
    tv_scales *scales = &evidence->plan.scales;
    evidence->plan.full_trips = 1;
    scales->length = (tv_ruler){5000, 1};
    tv_canvas_even(&scales->canvas, tv_region_size(&evidence->plan.region), SIDE);
    TV_TRY(tv_field_new(inquiry->scope, &scales->canvas, TV_HEADINGS, &evidence->travel));
    TV_TRY(tv_field_new(inquiry->scope, &scales->canvas, TV_TRIP_ENDS, &evidence->ends));

    bool by_person = tv_session_privacy(inquiry->session).unit == TV_UNIT_PERSON;
    tv_ask(inquiry, TV_PROBE_OCTAVES, part_for(inquiry, LENGTHS), TV_OCTAVES);
    if (by_person) tv_ask(inquiry, TV_PROBE_TRIP_COUNT, part_for(inquiry, TRIP_COUNTS), TV_OCTAVES);
    TV_TRY(tv_finish_round(inquiry));
    learn_rulers(evidence);
    discount_the_idle(inquiry);
    if (by_person) learn_trip_count(inquiry);

    int rounds = 0;
    do TV_TRY(map_travel(inquiry));
    while (++rounds < MOST_ROUNDS && is_a_dot(&evidence->latest[TV_PROBE_TRAVEL].answer));
    inquiry->surveyed = true;
    return TV_OK;
}
