/* Links records to people by where they are when. Whole records are found through heavy noise, and short
 * stretches even where records were cut up and mixed. The control is a like stretch of the input, matched
 * without its owner. */
#include "audit/attacks.h"
#include "audit/probes.h"
#include "base/rng.h"

enum { MOST_PROBES = 4000, FEWEST_PROBES = 100, FEWEST_CONTROLS = 2000, STRETCH_FIXES = 24 };
/* Probes times people, which keeps the work from growing with the square of the input. */
static const double MOST_PAIRS = 2.5e6;
static const double GPS_ERROR = 10, STANDS_OUT = 2.5, CLEARLY_STANDS_OUT = 4, CLOSE = 150, JOURNEY = 500;

typedef struct {
    tv_scope *scope;
    const tv_dataset *input, *release;
    TV_VECTOR(tv_probe) probes; /* whole records, then stretches, then a control for each in turn */
    size_t *records;            /* of the whole ones */
    size_t whole, released;
    bool whole_sampled, stretches_sampled;
} linking;

/* The coarsest step to which all times are rounded, or 0. */
static int64_t time_step(const tv_table *table) {
    static const int64_t STEPS[] = {TV_DAY,         TV_HOUR,       30 * TV_MINUTE, 15 * TV_MINUTE,
                                    10 * TV_MINUTE, 5 * TV_MINUTE, TV_MINUTE};
    for (size_t s = 0; s < TV_COUNT(STEPS); s++) {
        size_t i = 0;
        while (i < table->point_count && table->time[i] % STEPS[s] == 0) i++;
        if (i == table->point_count) return STEPS[s];
    }
    return 0;
}

static size_t affordable_probes(const tv_dataset *input, int64_t slack) {
    double cost = 0;
    for (const tv_track *track = input->tracks; track < input->tracks + input->people; track++) {
        double span = (double)(track->time[track->count - 1] - track->time[0]) + 1;
        cost += 1 + (double)track->count * fmin(1, (double)slack / span);
    }
    return (size_t)TV_CLAMP(MOST_PAIRS / cost, FEWEST_PROBES, MOST_PROBES);
}

static tv_status probe_records(linking *work, size_t wanted) {
    size_t count = work->release->people;
    TV_ALLOC(work->scope, work->records, wanted);
    work->whole = tv_draw_sample(count, wanted, work->records);
    work->whole_sampled = work->whole < count;
    for (const size_t *at = work->records; at < work->records + work->whole; at++)
        TV_PUSH(work->scope, work->probes, tv_probe_of(work->release->tracks[*at], TV_PROBE_FIXES));
    return TV_OK;
}

static tv_status probe_stretches(linking *work, size_t wanted) {
    const tv_table *table = &work->release->table;
    if (table->trip_count == table->person_count) return TV_OK;
    size_t *drawn, all = table->trip_start ? table->trip_count : table->point_count / STRETCH_FIXES;
    TV_ALLOC(work->scope, drawn, wanted);
    size_t count = tv_draw_sample(all, wanted, drawn);
    work->stretches_sampled = count < all;
    for (size_t i = 0, person = 0; i < count; i++) {
        size_t begin = table->trip_start ? table->trip_start[drawn[i]] : drawn[i] * STRETCH_FIXES;
        while (table->person_start[person + 1] <= begin) person++;
        size_t end = table->trip_start ? table->trip_start[drawn[i] + 1]
                                       : TV_MIN(begin + STRETCH_FIXES, table->person_start[person + 1]);
        TV_PUSH(work->scope, work->probes, tv_probe_of(tv_table_points(table, begin, end), TV_PROBE_FIXES));
    }
    return TV_OK;
}

static int64_t duration_of(const tv_probe *probe) {
    return probe->time[probe->count - 1] - probe->time[0];
}

static tv_probe control_like(const tv_probe *model, const tv_dataset *input, tv_rng *rng) {
    size_t person = tv_rng_below(rng, input->people);
    tv_track track = input->tracks[person];
    size_t starts = tv_fixes_before(track, track.time[track.count - 1] - duration_of(model) + 1);
    size_t begin = tv_rng_below(rng, TV_MAX(starts, 1));
    size_t end = tv_fixes_before(track, track.time[begin] + duration_of(model) + 1);
    tv_probe control = tv_probe_of(tv_track_slice(track, begin, end), model->count);
    control.left_out = (uint32_t)person;
    return control;
}

static tv_status add_controls(linking *work, size_t wanted) {
    tv_rng rng = tv_rng_new(0, 0);
    work->released = work->probes.count;
    for (size_t i = 0;
         work->released && i < TV_MAX(work->released, TV_MIN(2 * wanted, (size_t)FEWEST_CONTROLS)); i++)
        TV_PUSH(work->scope, work->probes,
                control_like(&work->probes.items[i % work->released], work->input, &rng));
    return TV_OK;
}

static bool is_linked(const tv_probe *probe, double ratio) {
    return (probe->best + GPS_ERROR) * ratio < probe->second;
}

/* Whether the probe goes through enough places that a close match is no accident. */
static bool is_journey(const tv_probe *probe) {
    size_t places = 0;
    bool goes_far = false;
    for (size_t i = 0; i < probe->count; i++) {
        size_t first = 0;
        while (!tv_within(probe->at[first], probe->at[i], CLOSE / 2)) first++;
        places += first == i;
        goes_far |= !tv_within(probe->at[0], probe->at[i], JOURNEY);
    }
    return places >= 4 && goes_far;
}

static bool follows_closely(const tv_probe *probe) {
    return is_linked(probe, CLEARLY_STANDS_OUT) && (probe->best < CLOSE || duration_of(probe) > TV_DAY);
}

static tv_status note_journeys(tv_evidence *evidence, const linking *work) {
    tv_share found = {.sampled = work->whole_sampled || work->stretches_sampled}, control = {0};
    tv_interner people = tv_interner_new(work->scope);
    for (size_t i = 0; i < work->probes.count; i++) {
        const tv_probe *probe = &work->probes.items[i];
        if (!is_journey(probe)) continue;
        tv_share_count(i < work->released ? &found : &control, follows_closely(probe));
        if (i < work->released && follows_closely(probe))
            TV_TRY(tv_intern(&people, &probe->closest, sizeof probe->closest, &(uint32_t){0}));
    }
    return tv_note_finding(evidence, tv_rare_finding(TV_FOUND_JOURNEYS, found, people.count, control));
}

static tv_status note_records(tv_evidence *evidence, const linking *work, const tv_mask_promise *mask) {
    const tv_table *input = &work->input->table, *release = &work->release->table;
    tv_share found = {.sampled = work->whole_sampled}, close = found, kept = found, control = {0};
    for (size_t i = work->released; i < work->probes.count; i++)
        if (i % work->released < work->whole)
            tv_share_count(&control, is_linked(&work->probes.items[i], STANDS_OUT));
    for (size_t i = 0; i < work->whole; i++) {
        const tv_probe *probe = &work->probes.items[i];
        bool linked = is_linked(probe, STANDS_OUT);
        tv_share_count(&found, linked);
        if (mask) tv_share_count(&close, linked && probe->best < mask->scale);
        if (linked && !input->people_unknown && !release->people_unknown)
            tv_share_count(&kept, tv_spans_equal(input->person_id[probe->closest],
                                                 release->person_id[work->records[i]]));
    }
    TV_TRY(tv_note_finding(evidence, tv_loose_finding(TV_FOUND_RECORDS, found, control)));
    TV_TRY(tv_note_finding(
        evidence, tv_finding_by_chance(TV_FOUND_NUMBERS, kept, 1 / (double)input->person_count, 0.25)));
    if (!mask) return TV_OK;
    return tv_note_finding(evidence, tv_finding_by_chance(TV_FOUND_CLOSE_RECORDS, close,
                                                          tv_mask_chance(mask, mask->scale), 0.15));
}

tv_status tv_attack_by_linking(tv_evidence *evidence, const tv_dataset *release,
                               const tv_mask_promise *mask) {
    TV_SCOPE(scope, evidence->scope->ctx);
    linking work = {scope, evidence->input, release};
    int64_t step = time_step(&release->table), slack = step > time_step(&work.input->table) ? step : 0;
    size_t wanted = affordable_probes(work.input, slack);
    TV_TRY(probe_records(&work, wanted));
    TV_TRY(probe_stretches(&work, wanted));
    TV_TRY(add_controls(&work, wanted));
    TV_TRY(tv_match_probes(scope->ctx, work.input, slack, work.probes.items, work.probes.count));
    TV_TRY(note_records(evidence, &work, mask));
    return note_journeys(evidence, &work);
}
