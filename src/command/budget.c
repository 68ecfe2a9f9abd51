#include "command/command.h"
#include "state/ledger.h"

typedef struct {
    double limit;
} budget_settings;

static const tv_option options[] = {
    {{"limit", "EPS", NULL, "set the data set's limit, which starts at 10"},
     TV_OPTION_NUMBER,
     offsetof(budget_settings, limit),
     1e-3,
     1e9},
    {0},
};

static double figure(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static void describe_unit(tv_text *text, const json_t *statement, const char *unit) {
    const json_t *spent = json_object_get(json_object_get(statement, "units"), unit);
    tv_text_printf(text, "  by %-7s epsilon %.10g of %.10g, delta %g, in %.0f release%s\n", unit,
                   figure(spent, "epsilon"), figure(statement, "epsilon_limit"), figure(spent, "delta"),
                   figure(spent, "releases"), figure(spent, "releases") == 1 ? "" : "s");
}

static void describe(tv_text *text, const json_t *statement) {
    tv_text_printf(text, "Spent from the data set '%s':\n",
                   json_string_value(json_object_get(statement, "dataset")));
    describe_unit(text, statement, "person");
    describe_unit(text, statement, "trip");
    if (json_is_false(json_object_get(statement, "persons_bounded")))
        tv_text_put(
            text,
            "Persons are no longer bounded: a release by trip reveals more of someone with many trips.\n");
    size_t masks = json_array_size(json_object_get(statement, "masks"));
    if (masks)
        tv_text_printf(
            text, "Apart from these: %zu run%s of mask, which has no limit because it repeats its draws.\n",
            masks, masks == 1 ? "" : "s");
    size_t i;
    json_t *name;
    json_array_foreach (json_object_get(statement, "other_datasets"), i, name) {
        tv_text_printf(text, "Another data set: --dataset %s\n", json_string_value(name));
    }
}

static tv_status run(tv_request *request, tv_result *result) {
    const budget_settings *settings = request->settings;
    if (settings->limit)
        TV_TRY(tv_ledger_set_limit(request->ctx, request->state, request->dataset, settings->limit));
    TV_TRY(tv_ledger_statement(request->scope, request->state, request->dataset, &result->json));
    describe(&result->text, result->json);
    return TV_OK;
}

const tv_command tv_budget_command = {
    .info =
        {.name = "budget",
         .summary = "show what has been spent, or change the limit",
         .arguments = "[--json] [--limit EPS]",
         .example = "trajveil budget --dataset fares-2026",
         .details =
             "Each release of publish, synth or flows is charged to a data set. Epsilons add up, separately\n"
             "for persons and for trips, and a release that would pass the limit is refused."},
    .takes = TV_TAKES_DATASET | TV_TAKES_JSON,
    .options = options,
    .settings_size = sizeof(budget_settings),
    .run = run,
};
