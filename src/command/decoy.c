#include "command/command.h"
#include "command/decoy_release.h"
#include "mech/decoy/build.h"
#include "release/save.h"
#include "stay/stays.h"
#include "stay/trips.h"

enum { USUAL_K = 5, USUAL_SEPARATION = 200 };

typedef struct {
    tv_paths history;
    const char *answers, *withheld, *places, *wordnet;
    int64_t rounding;
    bool rebuild;
    tv_decoy_rules rules;
} decoy_settings;

#define AT(field) offsetof(decoy_settings, field)

static const tv_option options[] = {
    {{"history", "INPUT", NULL, "past trips to draw the sets from; only the first run reads it"},
     TV_OPTION_PATHS,
     AT(history)},
    {{"answers", "FILE", NULL, "write which member stands for which trip to this private file"},
     TV_OPTION_TEXT,
     AT(answers)},
    {{"withheld", "FILE", NULL, "write the trips that got no set, and why, to this private file"},
     TV_OPTION_TEXT,
     AT(withheld)},
    {{"k", "N", NULL, "members of a set; 5, or as frozen", 'k'},
     TV_OPTION_INTEGER,
     AT(rules.k),
     2,
     TV_MOST_MEMBERS},
    {{"places", "FILE", NULL, "public places with categories, for the filter of meaning"},
     TV_OPTION_TEXT,
     AT(places)},
    {{"wordnet", "DIR", NULL, "WordNet's files; else $WNSEARCHDIR, else /usr/share/wordnet"},
     TV_OPTION_TEXT,
     AT(wordnet)},
    {{"round", "DURATION", "15m", "starts are rounded down to this"},
     TV_OPTION_DURATION,
     AT(rounding),
     TV_MINUTE,
     TV_DAY},
    {{"rebuild", NULL, NULL,
      "replace the frozen sets; trips that were sent in the old ones are then withheld"},
     TV_OPTION_FLAG,
     AT(rebuild)},
    {{"crowd", "N", NULL, "trips behind each route; 16, or 32 where k is under 4"},
     TV_OPTION_INTEGER,
     AT(rules.crowd),
     8,
     10000},
    {{"separation", "DISTANCE", NULL, "the least mean distance between two members; 200m, or as frozen"},
     TV_OPTION_DISTANCE,
     AT(rules.separation),
     1,
     1e6},
    {{"candidates", "N", "8", "pieces drawn at random for each stretch of a route"},
     TV_OPTION_INTEGER,
     AT(rules.candidates),
     2,
     TV_MOST_CANDIDATES},
    {{"min-overlap", "SHARE", "0.25", "filter of time: overlap of the hours of the day"},
     TV_OPTION_NUMBER,
     AT(rules.thresholds.min_overlap),
     0,
     1},
    {{"min-common", "SHARE", "0.6", "filter of space: the longest common subsequence"},
     TV_OPTION_NUMBER,
     AT(rules.thresholds.min_common),
     0,
     1},
    {{"match", "DISTANCE", "50m", "filter of space: points this close are common"},
     TV_OPTION_DISTANCE,
     AT(rules.thresholds.match),
     1,
     1e6},
    {{"min-meaning", "SHARE", "0.6", "filter of meaning: Wu-Palmer similarity of the places passed"},
     TV_OPTION_NUMBER,
     AT(rules.thresholds.min_meaning),
     0,
     1},
    {{"max-width", "DISTANCE", "50m", "filter of area: the area between two pieces, over their length"},
     TV_OPTION_DISTANCE,
     AT(rules.thresholds.max_width),
     1,
     1e6},
    {0},
};

static tv_status check_settings(const tv_request *request, const decoy_settings *settings) {
    if (settings->answers) TV_TRY(tv_check_private_path(request, "answers", settings->answers));
    if (settings->withheld) TV_TRY(tv_check_private_path(request, "withheld", settings->withheld));
    bool same = false;
    if (settings->answers && settings->withheld)
        TV_TRY(tv_path_within(request->ctx, settings->withheld, settings->answers, &same));
    return same ? tv_fail(request->ctx, TV_BAD_USAGE, "--answers and --withheld need a file each") : TV_OK;
}

static bool same_paths(const tv_paths *a, const tv_paths *b) {
    size_t i = 0;
    while (i < a->count && i < b->count && strcmp(a->items[i], b->items[i]) == 0) i++;
    return i == a->count && i == b->count;
}

static tv_status freeze_sets(const tv_request *request, const tv_table *input, tv_frozen *frozen) {
    TV_SCOPE(scratch, request->ctx);
    const decoy_settings *settings = request->settings;
    if (!settings->history.count)
        return tv_fail(
            request->ctx, TV_BAD_USAGE,
            "sets for the data set '%s' have to be drawn first: give --history, with past trips of many "
            "people. It may be the input itself.",
            request->dataset);
    tv_table trips = *input;
    tv_places places;
    tv_decoy_history history = {&trips, &request->read.zone};
    if (settings->places) {
        TV_TRY(tv_wordnet_open(scratch, settings->wordnet, &history.wordnet));
        TV_TRY(tv_read_places(scratch, &request->read, settings->places, &places));
        history.places = &places;
    }
    if (!same_paths(&settings->history, &request->inputs)) {
        TV_TRY(tv_read_table(scratch, &request->read, &settings->history, &trips, NULL));
        TV_TRY(tv_cut_into_trips(scratch, &trips));
    }
    TV_TRY(tv_require_people(request, &trips));
    tv_decoy_rules rules = settings->rules;
    if (!rules.k) rules.k = USUAL_K;
    if (rules.separation == 0) rules.separation = USUAL_SEPARATION;
    if (!rules.crowd) rules.crowd = tv_usual_crowd(rules.k);
    TV_TRY(tv_frozen_discard(frozen));
    return tv_freeze_sets(frozen, &rules, &history);
}

static tv_status keep_sets(const tv_request *request, const tv_frozen_summary *summary) {
    const decoy_settings *settings = request->settings;
    const tv_decoy_rules *asked = &settings->rules, *kept = &summary->rules;
    if ((asked->k && asked->k != kept->k) || asked->crowd > kept->crowd ||
        asked->separation > kept->separation)
        return tv_fail(
            request->ctx, TV_REFUSED,
            "the sets of the data set '%s' are frozen at k = %d, --crowd %d and --separation %gm, since a "
            "trip that is hidden in two different sets is exposed.\nLeave out these options; or, for trips "
            "that were never sent, name another --dataset or use --rebuild.",
            request->dataset, (int)kept->k, (int)kept->crowd, kept->separation);
    if (settings->history.count)
        tv_notice(
            request->ctx,
            "Using the frozen sets of the data set '%s', so the history, places and thresholds are not read. "
            "For another area, name another --dataset.",
            request->dataset);
    return TV_OK;
}

static const char *const REASONS[TV_WITHHOLDING_REASONS] = {
    [TV_UNLIKE_HISTORY] = "unlike anything in the history",
    [TV_THIN_HISTORY] = "where the history is too thin for a set",
    [TV_SENT_BEFORE] = "sent before, in a set that no longer fits or is not among these",
    [TV_FEW_PEOPLE] = "by people who are not in the history, where few of its people go",
};

static tv_status tell_operator(const tv_request *request, const tv_selection *selection, int64_t k,
                               tv_text *outcome) {
    size_t withheld = selection->withheld.count, counts[TV_WITHHOLDING_REASONS] = {0};
    for (size_t i = 0; i < withheld; i++) counts[selection->withheld.items[i].reason]++;
    tv_text text = tv_text_new(request->scope);
    for (size_t reason = 0; reason < TV_COUNT(counts); reason++)
        if (counts[reason])
            tv_text_printf(&text, "%s%zu %s", text.size ? "; " : "", counts[reason], REASONS[reason]);
    TV_TRY(tv_text_status(&text));
    const char *reasons = text.bytes;
    if (!selection->count)
        return tv_fail(
            request->ctx, TV_REFUSED, "every trip is withheld: %s.\n%s", reasons,
            counts[TV_SENT_BEFORE]
                ? "A second set would expose a trip. To try other settings, use a throwaway --state."
                : "Sets drawn from a longer history of this area, with more people, would help.");
    if (withheld)
        tv_notice(request->ctx, "Withheld %zu trip%s (private): %s. --withheld FILE lists them.", withheld,
                  withheld == 1 ? "" : "s", reasons);
    tv_chance chance = tv_chance_of_release(selection->shown, selection->count);
    tv_text_printf(outcome,
                   "Hid %zu of %zu trips, each in a set of %d. An informed guess is right about %.0f%% "
                   "of the time.\n",
                   selection->count, selection->count + withheld, (int)k, 100 * chance.expected);
    return TV_OK;
}

static tv_status run(tv_request *request, tv_result *result) {
    TV_SCOPE(scratch, request->ctx);
    const decoy_settings *settings = request->settings;
    tv_table trips;
    TV_TRY(check_settings(request, settings));
    TV_TRY(tv_request_read(request->scope, request, &trips));
    /* Where raw tracks are cut depends on their jitter, but two such trips have a whole stay between them. */
    tv_start_rules starts = {settings->rounding, trips.trip_start ? 0 : TV_USUAL_STAY_RULES.min_stay / 2};
    TV_TRY(tv_cut_into_trips(request->scope, &trips));
    if (!trips.trip_count)
        return tv_fail(
            request->ctx, TV_FAILED,
            "the input has no trips: nobody in it moves. 'trajveil inspect' shows how it was read.");

    tv_frozen frozen;
    tv_selection selection;
    TV_TRY(tv_frozen_open(scratch, result->scope, request->state, request->dataset, &frozen));
    TV_TRY(frozen.summary && !settings->rebuild ? keep_sets(request, frozen.summary)
                                                : freeze_sets(request, &trips, &frozen));
    TV_TRY(tv_select_sets(&frozen, &trips, starts, &selection));
    TV_TRY(tell_operator(request, &selection, frozen.summary->rules.k, &result->text));
    TV_TRY(tv_frozen_commit(&frozen));

    if (settings->answers) TV_TRY(tv_add_decoy_answers(result, settings->answers, &selection, &trips));
    if (settings->withheld) TV_TRY(tv_add_withheld_trips(result, settings->withheld, &selection, &trips));
    return tv_add_decoy_release(result, selection.shown, selection.count, frozen.summary, settings->rounding,
                                request->output != NULL);
}

const tv_command tv_decoy_command = {
    .info =
        {.name = "decoy",
         .summary = "hide each trip among k equally likely routes",
         .arguments = "INPUT... --history INPUT -o DIR --answers FILE [-k 5 --places FILE]",
         .example = "trajveil decoy today.csv --history last-year.csv -o sets --answers answers.csv",
         .details =
             "The first run draws sets of routes from the history and freezes them in the state folder.\n"
             "Each trip then only selects its set. The result is still personal data, for one recipient."},
    .takes = TV_TAKES_INPUT | TV_TAKES_DATASET,
    .output = TV_OUTPUT_FOLDER,
    .options = options,
    .settings_size = sizeof(decoy_settings),
    .run = run,
};
