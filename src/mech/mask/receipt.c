#include "mech/mask/receipt.h"

#include "mech/mask/lattice.h"
#include "release/receipt.h"

static const char *const NOT_PROTECTED[] = {
    "Who someone is. A few known visits can single out a person's record, so this is still personal data. "
    "For open release use synth or publish.",
    "The number, order and hours of each person's visits, which of them are to one place, and who shares "
    "what. Someone who knows where one guest of a shared place was, as a friend does, learns it of the "
    "others.",
    "A wide place as a whole. One much wider than 100 m can count as several, each with its own draw.",
    "The neighbourhood. Places a few kilometres apart are easy to tell apart.",
    "Many places together. The guarantee holds for each place. It adds up over a person's places, over "
    "strangers who draw for the same one, and over friends whose place was not yet shared when each of them "
    "was first masked there.",
    "That two releases are about the same person. Pseudonyms are the same in all from one state folder.",
    "Releases made with another state folder. Their draws are independent of these, and can be averaged with "
    "them.",
    NULL,
};

static void describe_guarantee(tv_text *text, const tv_mask_settings *settings, double narrower_scale) {
    tv_text_printf(text,
                   "Given which visits count as one place, in this run and earlier ones, moving one place by "
                   "d metres, together with the friends' visits to it, changes the probability of any output "
                   "by a factor of at most exp(%g × (d + %g) / %g). For a move of %g m that is %.3g. A place "
                   "keeps its draw in every later release, and friends who share it have one obfuscated "
                   "centre, so averaging over visits, releases or friends reveals no more than that.",
                   settings->epsilon, TV_LATTICE_SLACK, settings->radius, settings->radius,
                   exp(settings->epsilon * (settings->radius + TV_LATTICE_SLACK) / settings->radius));
    if (settings->shared_by != 1)
        tv_text_put(text,
                    " That holds for friends only where enough of them visit a place to make it shared. "
                    "Where fewer do, each draws alone, as strangers do, and their draws can be averaged.");
    if (narrower_scale > 0)
        tv_text_printf(
            text,
            " Some of these places were masked before with less noise, on which this release builds. To "
            "someone who also holds another release of them, the factor is exp((d + %g) / %.4g).",
            TV_LATTICE_SLACK, narrower_scale);
}

static json_t *settings_json(const tv_mask_settings *settings, bool tracks) {
    json_t *shared_by = settings->shared_by == TV_SHARED_BY_ALL
                            ? json_string("all")
                            : json_integer((json_int_t)settings->shared_by);
    return json_pack("{ss sf sf ss so sb si}", "input", tracks ? "tracks" : "check-ins", "epsilon",
                     settings->epsilon, "radius_m", settings->radius, "friends",
                     settings->friends ? "listed" : "everyone", "shared_by", shared_by,
                     "moved_to_public_places", settings->public_places != NULL, "same_place_within_m",
                     TV_SAME_PLACE_METRES);
}

static json_t *results_json(const tv_mask_settings *settings, const tv_masked_visits *masked) {
    return json_pack(
        "{sI sI sI sf ss}", "people", (json_int_t)masked->person_count, "places",
        (json_int_t)masked->place_count, "visits", (json_int_t)masked->count, "mean_shift_m",
        round(TV_LATTICE_MEAN_SHIFT * settings->radius / settings->epsilon), "reading",
        "Each row is one visit, with its times rounded down to the hour in UTC. The mean shift is that of a "
        "place that nobody shares; a shared place moves about half as far again, and one first masked with "
        "other settings may move further. Travel between places is not released.");
}

tv_status tv_mask_receipt(tv_scope *scope, const tv_mask_settings *settings, bool tracks,
                          const tv_masked_visits *masked, json_t **receipt) {
    tv_text text = tv_text_new(scope);
    describe_guarantee(&text, settings, masked->narrower_scale);
    TV_TRY(tv_text_status(&text));
    tv_promise promise = {"mask", "place", true, text.bytes, NOT_PROTECTED};
    promise.guarantee_figures =
        json_pack("{ss sf sf sf}", "kind", "geo-indistinguishability", "epsilon", settings->epsilon,
                  "radius_m", settings->radius, "lattice_diagonal_m", TV_LATTICE_SLACK);
    TV_TRY(tv_json_own(scope, promise.guarantee_figures));
    if (masked->narrower_scale > 0)
        TV_JSON_SET(scope->ctx, promise.guarantee_figures, "epsilon_with_other_releases",
                    json_real(settings->radius / masked->narrower_scale));
    promise.settings = settings_json(settings, tracks);
    TV_TRY(tv_json_own(scope, promise.settings));
    promise.results = results_json(settings, masked);
    TV_TRY(tv_json_own(scope, promise.results));
    return tv_receipt_new(scope, &promise, receipt);
}
