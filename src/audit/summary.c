#include "audit/summary.h"

#include "audit/finding.h"

enum { PERCENT_WIDTH = 12 };

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static const char *words(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static void put_column(tv_text *text, const json_t *share) {
    size_t start = text->size;
    if (json_is_number(share))
        tv_put_percent(text, json_number_value(share));
    else
        tv_text_put(text, "-");
    tv_text_printf(text, "%*s", (int)(PERCENT_WIDTH - TV_MIN(text->size - start, (size_t)PERCENT_WIDTH)), "");
}

static void put_interval(tv_text *text, const json_t *share) {
    if (json_is_true(json_object_get(share, "sampled")))
        tv_text_printf(text, " (sampled: %.1f to %.1f%%)", 100 * number(share, "low"),
                       100 * number(share, "high"));
}

static void put_release(tv_text *text, const json_t *release) {
    static const char *const USES[] = {"density", "zone_density", "flows", "lengths", "hours"};
    tv_text_printf(text, "Verdict: %s. %s\n%s\nNext: %s\n\n  found       baseline    outcome\n",
                   words(release, "verdict"), words(release, "headline"), words(release, "reason"),
                   words(release, "next_step"));
    size_t i;
    const json_t *attack, *use = json_object_get(release, "use");
    json_array_foreach (json_object_get(release, "attacks"), i, attack) {
        const json_t *found = json_object_get(attack, "found");
        tv_text_put(text, "  ");
        put_column(text, json_object_get(found, "share"));
        put_column(text, json_object_get(attack, "baseline"));
        tv_text_printf(text, "%-10s%s",
                       strcmp(words(attack, "outcome"), "leak") == 0 ? "LEAK" : words(attack, "outcome"),
                       words(attack, "question"));
        put_interval(text, found);
        tv_text_put(text, "\n");
    }
    if (json_is_object(use)) tv_text_put(text, "\nWhat it has in common with the input:\n");
    for (i = 0; i < TV_COUNT(USES); i++) {
        if (!json_is_number(json_object_get(use, USES[i]))) continue;
        tv_text_printf(text, "  %-14s", USES[i]);
        tv_put_percent(text, number(use, USES[i]));
        tv_text_put(text, "\n");
    }
    tv_text_put(text, "\n");
}

static void put_input(tv_text *text, const json_t *input) {
    size_t i, known;
    const char *name;
    json_t *row, *share, *risks = json_object_get(input, "risks");
    tv_text_printf(
        text, "The input has %.0f people and %.0f points; it suggests %.0f homes and %.0f workplaces.\n\n",
        number(input, "people"), number(input, "points"), number(input, "homes"),
        number(input, "workplaces"));
    tv_text_put(text, "People singled out by known points (sampled: within 2 percentage points)\n"
                      "  known to within    1 point     2           3           4           5\n");
    json_array_foreach (json_object_get(input, "singled_out"), i, row) {
        tv_text_printf(text, "  %4.0f m, %4.0f min   ", number(row, "cell_m"), number(row, "slot_s") / 60);
        json_array_foreach (json_object_get(row, "by_known_points"), known, share)
            put_column(text, json_object_get(share, "share"));
        tv_text_put(text, "\n");
    }
    tv_text_printf(text, "\nPeople singled out by their %.0f most telling places, in cells of %g m\n",
                   number(risks, "known"), number(risks, "cell_m"));
    json_object_foreach (json_object_get(risks, "attacks"), name, row) {
        tv_text_printf(text, "  %-19s", name);
        share = json_object_get(row, "singled_out");
        tv_put_percent(text, number(share, "share"));
        put_interval(text, share);
        tv_text_put(text, "\n");
    }
    if (number(risks, "cut_short") > 0)
        tv_text_printf(text, "For %.0f people a search was cut short, so their risk may be higher.\n",
                       number(risks, "cut_short"));
}

static void put_outlook(tv_text *text, const json_t *outlook) {
    tv_text_put(text, "\nError to expect, roughly, in a private release that protects people\n"
                      "  epsilon     density     flows       one count\n");
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(outlook, "rows"), i, row) {
        tv_text_printf(text, "  %-12g", number(row, "epsilon"));
        put_column(text, json_object_get(json_object_get(row, "by_person"), "density"));
        put_column(text, json_object_get(json_object_get(row, "by_person"), "flows"));
        tv_text_printf(text, "within %.0f\n", number(row, "count_error"));
    }
    tv_text_printf(text, "%s\n", words(outlook, "warning"));
}

void tv_summarise_audit(tv_text *text, const json_t *audit) {
    const json_t *release = json_object_get(audit, "release");
    tv_text_put(text, "PRIVATE: these are true figures, with no noise. Do not publish them.\n\n");
    if (release) put_release(text, release);
    put_input(text, json_object_get(audit, "input"));
    if (!release) put_outlook(text, json_object_get(audit, "epsilon"));
}
