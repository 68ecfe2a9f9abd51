#include "audit/finding.h"

static const double LOOSE_MARGIN = 0.25, RARE_FACTOR = 3;

static const char CROWD[] = "the crowd alone", CHANCE[] = "chance", PROMISE[] = "the promise";

static const struct {
    const char *name, *of, *claim, *against;
} WORDS[TV_FINDING_KINDS] = {
    [TV_FOUND_IDS] = {"ids", "records", "carry an id from the input", CHANCE},
    [TV_FOUND_NUMBERS] = {"kept_numbers", "linked records", "have the same id as their person", CHANCE},
    [TV_FOUND_COPIES] = {"copies", "runs of three fixes", "are copied from the input", CROWD},
    [TV_FOUND_POSITIONS] = {"raw_positions", "positions", "are raw fixes of the input", CHANCE},
    [TV_FOUND_FIXES] = {"raw_fixes", "fixes", "have the time and place of a fix of the input", CROWD},
    [TV_FOUND_RECORDS] = {"linked_records", "records", "fit one person in place and time, and nobody else",
                          CROWD},
    [TV_FOUND_JOURNEYS] = {"linked_journeys", "journeys", "follow one person closely, at the same time",
                           CROWD},
    [TV_FOUND_SHAPES] = {"trip_shapes", "trips", "have the shape of a trip by one person, and nobody else",
                         CROWD},
    [TV_FOUND_HOMES] = {"homes", "records with a home", "show one person's home and workplace", CROWD},
    [TV_FOUND_LONE_PEOPLE] = {"lone_people", "people who go where nobody else does", "are shown there",
                              CHANCE},
    [TV_FOUND_LONE_FLOWS] = {"lone_flows", "flows made by one person", "are listed with their true count",
                             CHANCE},
    [TV_FOUND_LONE_HABITS] = {"lone_habits", "trips that one person often makes alone",
                              "are listed with about their true count", CHANCE},
    [TV_FOUND_SMALL_SETS] = {"small_sets", "sets", "have fewer distinct members than promised", PROMISE},
    [TV_FOUND_REAL_MEMBERS] = {"real_members", "sets", "give their real member away", PROMISE},
    [TV_FOUND_CLOSE_RECORDS] = {"close_records", "records", "stay within the mask's radius of one person",
                                PROMISE},
    [TV_FOUND_UNMOVED_PLACES] = {"unmoved_places", "places", "were hardly moved", PROMISE},
    [TV_FOUND_AVERAGED_VISITS] = {"averaged_visits", "places", "are found by averaging the visits to them",
                                  PROMISE},
    [TV_FOUND_AVERAGED_FRIENDS] = {"averaged_friends", "shared places",
                                   "are found by averaging their visitors", PROMISE},
    [TV_FOUND_ANSWERS] = {"answers_file", "answers files", "lie in the release itself", PROMISE},
};

tv_finding tv_loose_finding(tv_finding_kind kind, tv_share found, tv_share control) {
    double baseline = tv_share_value(control);
    return (tv_finding){kind, found, baseline,
                        tv_share_value(found) >= baseline + LOOSE_MARGIN && tv_beats_control(found, control)};
}

tv_finding tv_finding_by_chance(tv_finding_kind kind, tv_share found, double chance, double margin) {
    return (tv_finding){kind, found, chance,
                        tv_share_value(found) >= chance + margin && tv_beats_chance(found, chance)};
}

tv_finding tv_rare_finding(tv_finding_kind kind, tv_share found, size_t independent, tv_share control) {
    tv_finding finding = tv_loose_finding(kind, found, control);
    finding.beats_baseline |= tv_share_value(found) >= RARE_FACTOR * finding.baseline &&
                              tv_beats_control((tv_share){independent, found.trials}, control);
    return finding;
}

void tv_put_percent(tv_text *text, double share) {
    if (share > 0 && share < 0.001)
        tv_text_put(text, "under 0.1%");
    else if (share > 0.999 && share < 1)
        tv_text_put(text, "over 99.9%");
    else
        tv_text_printf(text, "%.*f%%", (share > 0 && share < 0.1) || (share > 0.99 && share < 1),
                       100 * share);
}

void tv_describe_finding(tv_text *text, const tv_finding *finding) {
    tv_text_printf(text, "%zu of %zu %s%s %s; %s gives ", finding->found.hits, finding->found.trials,
                   finding->found.sampled ? "sampled " : "", WORDS[finding->kind].of,
                   WORDS[finding->kind].claim, WORDS[finding->kind].against);
    tv_put_percent(text, finding->baseline);
    tv_text_put(text, ".");
}

json_t *tv_finding_json(const tv_finding *finding) {
    const char *outcome = tv_is_leak(finding) ? "leak" : finding->beats_baseline ? "conceded" : "none";
    return json_pack("{ss so so so sf ss ss ss*}", "name", WORDS[finding->kind].name, "file",
                     tv_json_text(tv_span_of(finding->file)), "question",
                     json_sprintf("How many %s %s?", WORDS[finding->kind].of, WORDS[finding->kind].claim),
                     "found", tv_share_json(finding->found), "baseline", finding->baseline, "baseline_is",
                     WORDS[finding->kind].against, "outcome", outcome, "detail", finding->detail);
}
