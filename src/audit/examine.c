#include "audit/examine.h"

#include "audit/answers.h"
#include "audit/flows.h"
#include "audit/routes.h"

static const json_t *entry(const tv_examination *exam, const char *part, const char *key) {
    return json_object_get(json_object_get(exam->receipt, part), key);
}

static double figure(const tv_examination *exam, const char *key) {
    return json_number_value(entry(exam, "guarantee", key));
}

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static bool is_promised(const tv_examination *exam, const char *mechanism) {
    return json_is_true(json_object_get(exam->receipt, "personal_data")) &&
           is_text(json_object_get(exam->receipt, "mechanism"), mechanism);
}

/* For this file's findings of these kinds, which are bits. */
static void concede(tv_examination *exam, unsigned kinds, double share) {
    tv_findings *findings = &exam->evidence.findings;
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].file == exam->evidence.file && kinds >> findings->items[i].kind & 1)
            findings->items[i].conceded = share;
}

enum {
    LINKS = 1 << TV_FOUND_FIXES | 1 << TV_FOUND_RECORDS | 1 << TV_FOUND_JOURNEYS | 1 << TV_FOUND_SHAPES |
            1 << TV_FOUND_HOMES | 1 << TV_FOUND_LONE_PEOPLE
};

/* Only the first table's are kept. */
static tv_status new_uses(tv_examination *exam, bool ends_only, tv_use **real, tv_use **released) {
    TV_TRY(tv_use_new(exam->evidence.scope, exam->frame, ends_only, real));
    TV_TRY(tv_use_new(exam->evidence.scope, exam->frame, ends_only, released));
    if (!exam->real) exam->real = *real, exam->released = *released;
    return TV_OK;
}

static tv_status compare_trips(tv_examination *exam, const tv_dataset *release) {
    tv_use *real, *released;
    TV_TRY(new_uses(exam, release->moves_only || exam->evidence.input->moves_only, &real, &released));
    TV_TRY(tv_use_add_all(exam->evidence.scope->ctx, real, &exam->evidence.input->trips));
    return tv_use_add_all(exam->evidence.scope->ctx, released, &release->trips);
}

static tv_status attack_tracks(tv_evidence *evidence, const tv_dataset *release,
                               const tv_mask_promise *mask) {
    TV_TRY(tv_attack_ids(evidence, release));
    TV_TRY(tv_attack_copies(evidence, release));
    TV_TRY(tv_attack_by_linking(evidence, release, mask));
    return tv_attack_shapes(evidence, release);
}

static tv_status read_own(tv_scope *scope, const char *path, const char *columns, tv_table *table) {
    return tv_read_table(scope, &(tv_read_settings){.columns = columns}, &(tv_paths){&path, 1}, table, NULL);
}

/* Someone else's file is most likely laid out as the input is, and else says for itself how. */
static tv_status read_other(tv_scope *scope, const tv_examination *exam, const char *path, tv_table *table) {
    tv_read_settings like_input = *exam->read, plain = {.tz = like_input.tz, .zone = like_input.zone};
    like_input.format = like_input.query = NULL;
    if (like_input.columns || like_input.time_format || like_input.encoding || like_input.crs) {
        tv_scope *owner;
        TV_TRY(tv_scope_on_trial(scope, &owner));
        if (tv_read_table(owner, &like_input, &(tv_paths){&path, 1}, table, NULL) == TV_OK) return TV_OK;
        like_input = plain;
    }
    return tv_read_table(scope, &like_input, &(tv_paths){&path, 1}, table, NULL);
}

static tv_status examine_points(tv_scope *scope, tv_examination *exam, const tv_table *table,
                                const tv_mask_promise *mask) {
    tv_dataset release;
    TV_TRY(tv_dataset_of(scope, table, exam->frame->zone, &release));
    TV_TRY(attack_tracks(&exam->evidence, &release, mask));
    TV_TRY(tv_attack_fixes(&exam->evidence, &release));
    TV_TRY(tv_attack_homes(&exam->evidence, &release));
    TV_TRY(tv_attack_lone_people(&exam->evidence, &release, true));
    return compare_trips(exam, &release);
}

static tv_status examine_visits(tv_scope *scope, tv_examination *exam, const char *path) {
    double epsilon = figure(exam, "epsilon"), radius = figure(exam, "radius_m");
    bool promised = is_promised(exam, "mask") && epsilon > 0 && radius > 0;
    tv_mask_promise promise = {promised ? radius / epsilon : 0,
                               json_is_true(entry(exam, "settings", "moved_to_public_places")) ? radius : 0,
                               is_text(entry(exam, "settings", "friends"), "everyone")};
    tv_table table;
    TV_TRY(read_own(scope, path, "user=user,time=time", &table));
    TV_TRY(examine_points(scope, exam, &table, promised ? &promise : NULL));
    exam->has_use_for_answers = true;
    if (!promised) return TV_OK;
    concede(exam, LINKS, 1);
    concede(exam, 1 << TV_FOUND_COPIES, tv_mask_chance(&promise, 0));
    if (!exam->answers) return TV_OK;
    tv_masked_rows rows = {0};
    TV_TRY(tv_load_mask_answers(scope, exam->answers, path, &exam->evidence.input->table, &rows));
    return tv_attack_mask(&exam->evidence, rows.items, rows.count, &promise);
}

/* The same points, with each member as a record of its own. */
static tv_status members_of(tv_scope *scope, const tv_table *sets, tv_table *members) {
    *members = *sets;
    members->people_unknown = true;
    members->person_count = sets->trip_count, members->person_start = sets->trip_start,
    members->person_id = sets->trip_id;
    TV_ALLOC(scope, members->person_trips, sets->trip_count + 1);
    for (size_t i = 0; i <= sets->trip_count; i++) members->person_trips[i] = i;
    return TV_OK;
}

static tv_status examine_sets(tv_scope *scope, tv_examination *exam, const char *path, bool regions) {
    tv_evidence *evidence = &exam->evidence;
    bool promised = is_promised(exam, regions ? "partners" : "decoy") && figure(exam, "k") >= 2;
    tv_table sets, members;
    tv_dataset release;
    TV_TRY(read_own(scope, path, "user=set,trip=member", &sets));
    TV_TRY(members_of(scope, &sets, &members));
    TV_TRY(tv_dataset_of(scope, &members, exam->frame->zone, &release));
    TV_TRY(tv_attack_positions(evidence, &release));
    /* A bundle owns up to the cells of real people, so there is nothing to learn from linking them. */
    if (!regions || !promised) TV_TRY(attack_tracks(evidence, &release, NULL));
    if (!regions) TV_TRY(compare_trips(exam, &release));
    tv_set_promise promise = {&sets};
    if (promised) {
        promise.k = (size_t)fmin(figure(exam, "k"), (double)sets.trip_count + 1);
        promise.chance = figure(exam, "typical_chance");
        /* Whoever holds a trip can find the member that stands for it, and some that stand for others. */
        concede(exam, LINKS, 1 / (double)promise.k + 0.4);
        TV_TRY(tv_attack_set_sizes(evidence, &promise));
    }
    exam->has_use_for_answers = true;
    if (!exam->answers) return TV_OK;
    tv_answers answers = {0};
    TV_TRY(tv_load_set_answers(scope, exam->answers, &evidence->input->table, &sets, &answers));
    if (regions) TV_TRY(tv_load_region_sizes(scope, path, &sets, &promise.sizes));
    return tv_attack_sets(evidence, &promise, answers.items, answers.count);
}

static tv_status examine_routes(tv_scope *scope, tv_examination *exam, const char *path) {
    tv_routes routes;
    tv_dataset release;
    tv_use *real, *released;
    tv_zone zone = exam->read->zone;
    const char *zone_name = json_string_value(entry(exam, "settings", "time_zone"));
    if (zone_name) TV_TRY(tv_zone_load(scope->ctx, zone_name, &zone));
    TV_TRY(tv_load_routes(scope, path, &routes));
    if (!routes.table.point_count) return tv_fail(scope->ctx, TV_FAILED, "%s holds no positions", path);
    TV_TRY(tv_dataset_of(scope, &routes.table, exam->frame->zone, &release));
    TV_TRY(attack_tracks(&exam->evidence, &release, NULL));
    TV_TRY(tv_attack_lone_people(&exam->evidence, &release, false));
    TV_TRY(new_uses(exam, true, &real, &released));
    return tv_use_of_routes(scope->ctx, &routes, exam->evidence.input, &zone, real, released);
}

static tv_status examine_flows(tv_examination *exam, const char *path) {
    tv_use *real, *released;
    TV_TRY(new_uses(exam, true, &real, &released));
    return tv_attack_flows(&exam->evidence, path, figure(exam, "epsilon"), real, released);
}

tv_status tv_examine_file(tv_examination *exam, const char *path, tv_contents contents) {
    TV_SCOPE(scope, exam->evidence.scope->ctx);
    tv_table table;
    switch (contents) {
    case TV_HOLDS_ROUTES:
        return examine_routes(scope, exam, path);
    case TV_HOLDS_FLOWS:
        return examine_flows(exam, path);
    case TV_HOLDS_DECOYS:
    case TV_HOLDS_PARTNERS:
        return examine_sets(scope, exam, path, contents == TV_HOLDS_PARTNERS);
    case TV_HOLDS_VISITS:
        return examine_visits(scope, exam, path);
    case TV_HOLDS_SET_ANSWERS:
    case TV_HOLDS_MASK_ANSWERS:
        return tv_note_finding(&exam->evidence, (tv_finding){TV_FOUND_ANSWERS, {1, 1}, 0, true});
    case TV_HOLDS_TRIPS:
        TV_TRY(read_own(scope, path, NULL, &table));
        break;
    case TV_HOLDS_OTHER:
        TV_TRY(read_other(scope, exam, path, &table));
    }
    return examine_points(scope, exam, &table, NULL);
}
