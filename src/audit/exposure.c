#include "audit/exposure.h"

/* A table with more people or points than a small one is sampled. */
enum { SMALL_PEOPLE = 5000, SMALL_POINTS = 1000000, SAMPLED_PEOPLE = 1000 };

static const tv_resolution RESOLUTIONS[] = {
    {100, 15 * TV_MINUTE}, {500, TV_HOUR}, {2000, 3 * TV_HOUR}, {5000, TV_DAY}};

static const char *const RISK_NAMES[TV_RISK_COUNT] = {
    [TV_RISK_UNIQUE_LOCATION] = "unique_location",
    [TV_RISK_LOCATION] = "location",
    [TV_RISK_SEQUENCE] = "location_sequence",
    [TV_RISK_LOCATION_TIME] = "location_time",
    [TV_RISK_FREQUENCY] = "frequency",
    [TV_RISK_PROBABILITY] = "probability",
    [TV_RISK_PROPORTION] = "proportion",
    [TV_RISK_HOME_WORK] = "home_work",
};

static tv_status add_unicity(tv_context *ctx, const tv_dataset *input, json_t *list) {
    for (size_t r = 0; r < TV_COUNT(RESOLUTIONS); r++) {
        tv_share shares[TV_MOST_KNOWN];
        TV_TRY(tv_measure_unicity(ctx, input, RESOLUTIONS[r], shares));
        TV_JSON_PUSH(ctx, list,
                     json_pack("{sf sI s[]}", "cell_m", RESOLUTIONS[r].metres, "slot_s",
                               (json_int_t)(RESOLUTIONS[r].slot / TV_SECOND), "by_known_points"));
        for (size_t known = 0; known < TV_MOST_KNOWN; known++)
            TV_JSON_PUSH(ctx, json_object_get(json_array_get(list, r), "by_known_points"),
                         tv_share_json(shares[known]));
    }
    return TV_OK;
}

static json_t *attack_json(const tv_risks *risks, size_t count, bool sampled, tv_risk_kind kind) {
    tv_share alone = {.sampled = sampled};
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double risk = 1.0 / risks[i].fewest[kind];
        tv_share_count(&alone, risk == 1);
        sum += risk, squares += risk * risk;
    }
    double mean = sum / (double)count;
    double error = sampled ? 1.96 * sqrt(fmax(squares / (double)count - mean * mean, 0) / (double)count) : 0;
    return json_pack("{so sf sf sf}", "singled_out", tv_share_json(alone), "mean_risk", mean, "mean_low",
                     fmax(mean - error, 0), "mean_high", fmin(mean + error, 1));
}

static tv_status list_people(tv_scope *scope, const tv_dataset *input, const tv_risks *risks,
                             tv_sheet *sheet) {
    uint32_t *user;
    tv_position *home, *work;
    int64_t *exact;
    TV_ALLOC(scope, user, input->people);
    TV_ALLOC(scope, home, input->people);
    TV_ALLOC(scope, work, input->people);
    TV_ALLOC(scope, exact, input->people);
    for (uint32_t person = 0; person < input->people; person++) {
        user[person] = person, exact[person] = !risks[person].cut_short;
        home[person] = input->anchors[person].home, work[person] = input->anchors[person].work;
    }
    *sheet = TV_SHEET(input->people, {"user", TV_COLUMN_LABEL, user, input->table.person_id},
                      {"home_", TV_COLUMN_POSITION, home}, {"work_", TV_COLUMN_POSITION, work});
    for (tv_risk_kind kind = 0; kind < TV_RISK_COUNT; kind++) {
        double *risk;
        TV_ALLOC(scope, risk, input->people);
        for (size_t person = 0; person < input->people; person++)
            risk[person] = 1.0 / risks[person].fewest[kind];
        sheet->columns[sheet->column_count++] = (tv_column){RISK_NAMES[kind], TV_COLUMN_NUMBER, risk};
    }
    sheet->columns[sheet->column_count++] = (tv_column){"exact", TV_COLUMN_INTEGER, exact};
    return TV_OK;
}

static tv_status add_risks(tv_scope *scope, const tv_dataset *input, tv_risk_settings settings, json_t *json,
                           tv_sheet *per_person) {
    TV_SCOPE(scratch, scope->ctx);
    bool everyone = per_person || (input->people <= SMALL_PEOPLE && input->table.point_count <= SMALL_POINTS);
    size_t count = everyone ? input->people : TV_MIN(input->people, (size_t)SAMPLED_PEOPLE), *people,
           cut_short = 0;
    tv_risks *risks;
    TV_ALLOC(scratch, people, count);
    TV_ALLOC(scratch, risks, count);
    tv_draw_sample(input->people, count, people);
    TV_TRY(tv_assess_risks(scope->ctx, input, settings, people, count, risks));
    for (size_t i = 0; i < count; i++) cut_short += risks[i].cut_short;
    json_t *part = json_pack("{sI sf sf sI sb sI s{}}", "known", (json_int_t)settings.known, "cell_m",
                             settings.cell, "tolerance", settings.tolerance, "people", (json_int_t)count,
                             "sampled", count < input->people, "cut_short", (json_int_t)cut_short, "attacks");
    TV_JSON_SET(scope->ctx, json, "risks", part);
    for (tv_risk_kind kind = 0; kind < TV_RISK_COUNT; kind++)
        TV_JSON_SET(scope->ctx, json_object_get(part, "attacks"), RISK_NAMES[kind],
                    attack_json(risks, count, count < input->people, kind));
    return per_person ? list_people(scope, input, risks, per_person) : TV_OK;
}

tv_status tv_assess_exposure(tv_scope *scope, const tv_dataset *input, tv_risk_settings settings,
                             json_t **json, tv_sheet *per_person) {
    json_int_t homes = 0, workplaces = 0;
    for (const tv_anchors *anchors = input->anchors; anchors < input->anchors + input->people; anchors++)
        homes += !tv_is_nowhere(anchors->home), workplaces += !tv_is_nowhere(anchors->work);
    *json = json_pack("{sI sb sI sI sI s[]}", "people", (json_int_t)input->people, "people_known",
                      !input->table.people_unknown, "points", (json_int_t)input->table.point_count, "homes",
                      homes, "workplaces", workplaces, "singled_out");
    TV_TRY(tv_json_own(scope, *json));
    TV_TRY(add_unicity(scope->ctx, input, json_object_get(*json, "singled_out")));
    return add_risks(scope, input, settings, *json, per_person);
}
