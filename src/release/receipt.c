#include "release/receipt.h"

static tv_status add_sentences(tv_context *ctx, json_t *receipt, const char *const *sentences) {
    for (; sentences && *sentences; sentences++)
        TV_JSON_PUSH(ctx, json_object_get(receipt, "not_protected"), json_string(*sentences));
    return TV_OK;
}

static tv_status merge(tv_context *ctx, json_t *receipt, const char *key, json_t *members) {
    return !members || json_object_update(json_object_get(receipt, key), members) == 0
               ? TV_OK
               : tv_out_of_memory(ctx);
}

tv_status tv_receipt_new(tv_scope *scope, const tv_promise *promise, json_t **receipt) {
    const char *notice =
        promise->personal_data
            ? "This is still personal data. It is meant for one recipient, and must not be published."
            : "This release is differentially private, and fit for open release.";
    *receipt = json_pack("{ss sb ss ss ss s{ss} s[] s{} s{}}", "notice", notice, "personal_data",
                         promise->personal_data, "mechanism", promise->mechanism, "version", tv_version(),
                         "unit", promise->unit, "guarantee", "text", promise->guarantee_text, "not_protected",
                         "settings", "results");
    TV_TRY(tv_json_own(scope, *receipt));
    TV_TRY(merge(scope->ctx, *receipt, "guarantee", promise->guarantee_figures));
    TV_TRY(merge(scope->ctx, *receipt, "settings", promise->settings));
    TV_TRY(merge(scope->ctx, *receipt, "results", promise->results));
    return add_sentences(scope->ctx, *receipt, promise->not_protected);
}

/* Rounded up, since it is promised as a bound. */
static void put_factor(tv_text *text, double epsilon) {
    double step = epsilon < 0.1 ? 1e-4 : epsilon < 3 ? 0.01 : 1;
    if (epsilon > 10)
        tv_text_printf(text, "e to the power %.10g", epsilon);
    else
        tv_text_printf(text, "%g", ceil(exp(epsilon) / step) * step);
}

static void describe_guarantee(tv_text *text, tv_privacy privacy) {
    const char *unit = privacy.unit == TV_UNIT_TRIP ? "trip" : "person";
    tv_text_printf(
        text, "This release would have been about as likely with any one %s left out of the data set%s. ",
        unit, privacy.unit == TV_UNIT_TRIP ? "" : ", with all of their days, trips and rows");
    tv_text_printf(
        text,
        "Whatever else someone knows, adding or removing that %s changes the chance of any conclusion "
        "that they draw by a factor of at most ",
        unit);
    put_factor(text, privacy.epsilon);
    tv_text_printf(text, " (epsilon %.10g)", privacy.epsilon);
    if (privacy.delta > 0) tv_text_printf(text, ", plus a chance of %g (delta)", privacy.delta);
    tv_text_put(text,
                ". Every figure, position and map view in it is either noisy or was public beforehand.");
    if (privacy.epsilon > 10) tv_text_put(text, " A factor this large promises next to nothing.");
    if (privacy.unit == TV_UNIT_TRIP)
        tv_text_put(text,
                    " It protects trips, not people: someone with n trips is covered only at n times "
                    "this epsilon, so a journey that they make often, such as from their home, can show.");
}

static const char *const SHARED_LIMITS[] = {
    "What many people have in common. Showing that is the purpose, and it may also be true of any one of "
    "them.",
    "Other releases. The guarantee is within this data set and for this release; epsilons add up over "
    "releases, and over data sets that hold the same person.",
    NULL,
};
static const char *const PERSON_LIMITS[] = {"Someone who is recorded under several ids, or a group that "
                                            "travels together: n ids are covered at n times this epsilon.",
                                            NULL};
static const char *const TRIP_LIMITS[] = {"A person's habits, which many trips repeat.",
                                          "Where trips were cut from raw tracks, a trip is one piece as cut; "
                                          "removing its rows could cut its neighbours otherwise.",
                                          NULL};

tv_status tv_receipt_of_session(tv_scope *scope, const tv_session *session, const tv_location *location,
                                const tv_promise *promise, json_t **receipt) {
    tv_context *ctx = scope->ctx;
    tv_privacy privacy = tv_session_privacy(session);
    tv_text text = tv_text_new(scope);
    describe_guarantee(&text, privacy);
    TV_TRY(tv_text_status(&text));
    tv_promise whole = *promise;
    whole.unit = privacy.unit == TV_UNIT_TRIP ? "trip" : "person";
    whole.guarantee_text = text.bytes;
    whole.guarantee_figures =
        json_pack("{ss sf sf sO}", "kind", "differential privacy", "epsilon", privacy.epsilon, "delta",
                  privacy.delta, "spending", tv_session_spending(session));
    TV_TRY(tv_json_own(scope, whole.guarantee_figures));
    TV_TRY(tv_receipt_new(scope, &whole, receipt));
    TV_TRY(add_sentences(ctx, *receipt, privacy.unit == TV_UNIT_TRIP ? TRIP_LIMITS : PERSON_LIMITS));
    TV_TRY(add_sentences(ctx, *receipt, SHARED_LIMITS));
    if (!location) return TV_OK;

    json_t *settings = json_object_get(*receipt, "settings");
    TV_JSON_SET(ctx, settings, "region", tv_region_json(&location->region));
    TV_JSON_SET(ctx, settings, "region_source",
                json_string(location->region_was_given ? "given" : "found privately"));
    if (tv_location_leaves_many_out(location))
        TV_JSON_SET(
            ctx, json_object_get(*receipt, "results"), "elsewhere",
            json_sprintf("About %.0f%% of the %ss lie wholly outside this region, and are left out.",
                         100 * location->units_elsewhere / (location->units + location->units_elsewhere),
                         whole.unit));
    return TV_OK;
}
