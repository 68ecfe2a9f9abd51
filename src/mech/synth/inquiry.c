#include "mech/synth/inquiry.h"

/* The least part of the expected answer that is left in a unit's weights; see subtract_expected() in tally.c.
 */
static const double LEAST_LEFT = 0.2, LEFT_AT_ONE_TRIP = 2.5;
/* Subtracting touches every cell, so it is done only where a unit's trips touch a good part of them anyway.
 */
static const double CELLS_PER_TRIP = 30;
/* Before they are measured, ends are taken to follow this power of the density of travel. */
static const double ENDS_FOLLOW = 0.7;
/* Each inference starts from this power of the last one, which lets empty places get ever emptier. */
static const double MEMORY = 0.35;

static const char *const NAMES[TV_PROBE_KINDS] = {
    [TV_PROBE_TRAVEL] = "travel by place and heading",
    [TV_PROBE_BEARINGS] = "the bearing of streets by place",
    [TV_PROBE_ENDS] = "trip ends by place",
    [TV_PROBE_PAIRS] = "origin by destination",
    [TV_PROBE_OCTAVES] = "length, roughly",
    [TV_PROBE_LENGTH] = "length",
    [TV_PROBE_SPAN] = "span",
    [TV_PROBE_CROW] = "distance from end to end",
    [TV_PROBE_DIRECTNESS] = "directness",
    [TV_PROBE_START] = "start hour by origin",
    [TV_PROBE_SPEED_OCTAVES] = "speed, roughly",
    [TV_PROBE_SPEED] = "speed by length",
    [TV_PROBE_DURATION] = "duration",
    [TV_PROBE_PACE] = "speed by time of day",
    [TV_PROBE_TRIP_COUNT] = "trips of each person",
};

static tv_field *field_for(tv_evidence *evidence, tv_probe_kind kind) {
    return tv_probe_follows_steps(kind) ? &evidence->travel : &evidence->ends;
}

double tv_clarity(const tv_inquiry *inquiry, double part) {
    return inquiry->units / tv_session_deviation(inquiry->session, part * inquiry->budget);
}

void tv_ask(tv_inquiry *inquiry, tv_probe_kind kind, double part, size_t cells) {
    inquiry->statistics[inquiry->asked_count] =
        (tv_statistic){NAMES[kind], part * inquiry->budget, 1, TV_CLIP, cells};
    inquiry->asked[inquiry->asked_count++] = (tv_finding){{kind, (uint32_t)cells}};
}

tv_status tv_ask_map(tv_inquiry *inquiry, tv_probe_kind kind, double part, tv_cut cut) {
    tv_partition pieces;
    TV_TRY(tv_field_cut(inquiry->scope, field_for(inquiry->evidence, kind), cut, &inquiry->rng, &pieces));
    tv_finding *finding = &inquiry->asked[inquiry->asked_count];
    tv_ask(inquiry, kind, part, pieces.count * tv_cells_per_zone(kind, pieces.count));
    finding->partition = pieces;
    finding->probe.zone_count = (uint32_t)pieces.count;
    return TV_OK;
}

/* The shares that earlier answers lead us to expect in the cells of a question. */
static tv_status expect(tv_scope *scope, tv_evidence *evidence, const tv_finding *finding, double **shares) {
    size_t cells = finding->probe.cell_count, zones = finding->partition.count;
    double *in_zone;
    TV_ALLOC(scope, *shares, cells);
    TV_ALLOC(scope, in_zone, zones + 1);
    if (zones) tv_field_sum(field_for(evidence, finding->probe.kind), &finding->partition, in_zone);
    tv_probe_kind kind = finding->probe.kind;
    for (size_t zone = 0, each = tv_cells_per_zone(kind, zones); zone < zones; zone++)
        for (size_t c = 0; c < each; c++)
            (*shares)[zone * each + c] = in_zone[zone] * (kind == TV_PROBE_PAIRS ? in_zone[c] : 1);
    /* A curve's first and last knots have a neighbour on one side only. */
    bool is_curve = kind >= TV_PROBE_LENGTH && kind <= TV_PROBE_DIRECTNESS;
    for (size_t c = 0; !zones && c < cells; c++)
        (*shares)[c] = is_curve && (c == 0 || c + 1 == cells) ? 0.5 : 1;
    tv_make_shares(*shares, cells);
    return TV_OK;
}

static tv_status plan_question(tv_scope *scope, const tv_inquiry *inquiry, const tv_finding *finding,
                               tv_text *plan, tv_question *question) {
    tv_evidence *evidence = inquiry->evidence;
    *question = (tv_question){finding->probe};
    if (finding->partition.count)
        question->cell_of =
            tv_plan_append(plan, finding->partition.cell_of,
                           tv_field_size(field_for(evidence, finding->probe.kind)) * sizeof(uint16_t));
    double trips = evidence->plan.full_trips, left = fmax(LEAST_LEFT, LEFT_AT_ONE_TRIP / sqrt(trips));
    if (!inquiry->surveyed || left >= 1 || finding->probe.cell_count > CELLS_PER_TRIP * trips) return TV_OK;
    double *shares;
    TV_TRY(expect(scope, evidence, finding, &shares));
    question->subtracted = 1 - left;
    question->expected = tv_plan_append(plan, shares, finding->probe.cell_count * sizeof *shares);
    return TV_OK;
}

static tv_status write_plan(const tv_inquiry *inquiry, tv_text *bytes) {
    tv_synth_plan *plan = &inquiry->evidence->plan;
    tv_plan_append(bytes, plan, sizeof *plan);
    plan->question_count = inquiry->asked_count;
    plan->follows_steps = false;
    for (size_t q = 0; q < inquiry->asked_count; q++) {
        TV_TRY(plan_question(bytes->scope, inquiry, &inquiry->asked[q], bytes, &plan->questions[q]));
        plan->follows_steps |= tv_probe_follows_steps(inquiry->asked[q].probe.kind);
    }
    TV_TRY(tv_text_status(bytes));
    memcpy(bytes->bytes, plan, sizeof *plan);
    return TV_OK;
}

/* Puts back what the units subtracted. Their whole weight shows in the part that they left. */
static tv_answer restore(const tv_synth_plan *plan, const tv_question *question, tv_noisy noisy) {
    tv_answer answer = {noisy, plan->scales.norm};
    double total = tv_answer_total(&answer) / (1 - question->subtracted);
    const double *expected = tv_plan_part(plan, question->expected);
    for (size_t c = 0; question->subtracted && c < noisy.count; c++)
        noisy.values[c] += question->subtracted * total * expected[c];
    return answer;
}

static void add_map(tv_map_answers *maps, const tv_finding *finding) {
    if (maps->count) maps->items[maps->count - 1].superseded = true;
    maps->items[maps->count++] = (tv_map_answer){finding->partition, finding->answer};
}

/* The sums of the table's rows and columns tell origins from destinations. */
static tv_status add_margins(tv_inquiry *inquiry, const tv_finding *pairs) {
    size_t zones = pairs->partition.count, pixels = tv_canvas_pixels(inquiry->evidence->ends.canvas);
    tv_noisy margins = {TV_TRIP_ENDS * zones,
                        .deviation = pairs->answer.noisy.deviation * sqrt((double)zones)};
    tv_partition cells = {margins.count};
    TV_ALLOC(inquiry->scope, margins.values, margins.count);
    TV_ALLOC(inquiry->scope, cells.cell_of, TV_TRIP_ENDS * pixels);
    for (size_t i = 0; i < zones * zones; i++) {
        margins.values[i / zones] += pairs->answer.noisy.values[i];
        margins.values[zones + i % zones] += pairs->answer.noisy.values[i];
    }
    for (size_t i = 0; i < TV_TRIP_ENDS * pixels; i++)
        cells.cell_of[i] = (uint16_t)(pairs->partition.cell_of[i] + i / pixels * zones);
    inquiry->end_maps.items[inquiry->end_maps.count++] = (tv_map_answer){cells, {margins, TV_L2}};
    return TV_OK;
}

static void guess_ends(tv_evidence *evidence) {
    const tv_canvas *canvas = evidence->ends.canvas;
    size_t pixels = tv_canvas_pixels(canvas);
    float *mass = memset(evidence->ends.mass, 0, pixels * sizeof *mass);
    tv_field_flatten(&evidence->travel, mass);
    for (size_t i = 0; i < pixels; i++) {
        float area = (float)tv_canvas_area(canvas, i);
        mass[pixels + i] = mass[i] = area * powf(mass[i] / area, (float)ENDS_FOLLOW);
    }
    tv_field_taper(&evidence->ends);
}

static tv_status infer_fields(tv_inquiry *inquiry, bool travel_is_new) {
    tv_evidence *evidence = inquiry->evidence;
    tv_context *ctx = inquiry->scope->ctx;
    if (travel_is_new) {
        tv_field_temper(&evidence->travel, MEMORY);
        tv_field_taper(&evidence->travel);
        TV_TRY(
            tv_infer_field(ctx, inquiry->travel_maps.items, inquiry->travel_maps.count, &evidence->travel));
    }
    guess_ends(evidence);
    if (!inquiry->end_maps.count) return TV_OK;
    return tv_infer_field(ctx, inquiry->end_maps.items, inquiry->end_maps.count, &evidence->ends);
}

tv_status tv_finish_round(tv_inquiry *inquiry) {
    TV_SCOPE(scratch, inquiry->scope->ctx);
    tv_text bytes = tv_text_new(scratch);
    tv_noisy noisy[TV_MOST_PROBES];
    TV_TRY(write_plan(inquiry, &bytes));
    const tv_synth_plan *plan = (const void *)bytes.bytes;
    tv_query query = {&tv_synth_tally, plan, bytes.size, inquiry->statistics, inquiry->asked_count};
    TV_TRY(tv_measure(inquiry->scope, inquiry->session, &query, noisy));
    size_t travel_maps = inquiry->travel_maps.count, end_maps = inquiry->end_maps.count;
    for (size_t q = 0; q < inquiry->asked_count; q++) {
        tv_finding *finding = &inquiry->asked[q];
        tv_probe_kind kind = finding->probe.kind;
        finding->answer = restore(plan, &plan->questions[q], noisy[q]);
        inquiry->evidence->latest[kind] = *finding;
        if (kind == TV_PROBE_TRAVEL) add_map(&inquiry->travel_maps, finding);
        if (kind == TV_PROBE_ENDS) add_map(&inquiry->end_maps, finding);
        if (kind == TV_PROBE_PAIRS) TV_TRY(add_margins(inquiry, finding));
    }
    inquiry->asked_count = 0;
    bool travel_is_new = inquiry->travel_maps.count > travel_maps;
    return travel_is_new || inquiry->end_maps.count > end_maps ? infer_fields(inquiry, travel_is_new) : TV_OK;
}

void tv_prune(tv_evidence *evidence, tv_probe_kind kind, double strength) {
    const tv_answer *answer = &evidence->latest[kind].answer;
    tv_field_prune(field_for(evidence, kind),
                   strength * sqrt(answer->noisy.deviation / tv_answer_total(answer)));
}

tv_status tv_refocus(tv_inquiry *inquiry, int side) {
    TV_SCOPE(scratch, inquiry->scope->ctx);
    tv_evidence *evidence = inquiry->evidence;
    tv_canvas *canvas = &evidence->plan.scales.canvas, *old;
    float *mass;
    TV_ALLOC(scratch, old, 1);
    TV_ALLOC(scratch, mass, tv_canvas_pixels(canvas));
    *old = *canvas;
    tv_field_flatten(&evidence->travel, mass);
    evidence->travel.canvas = old;
    tv_canvas_following(canvas, old, mass, side);
    TV_TRY(tv_field_move(inquiry->scope, &evidence->travel, canvas));
    for (size_t m = 0; m < inquiry->travel_maps.count; m++)
        TV_TRY(tv_partition_move(inquiry->scope, &inquiry->travel_maps.items[m].partition, old,
                                 &evidence->travel));
    TV_TRY(tv_field_new(inquiry->scope, canvas, TV_TRIP_ENDS, &evidence->ends));
    guess_ends(evidence);
    return TV_OK;
}
