#include "command/decoy_release.h"

#include "base/parallel.h"
#include "release/receipt.h"
#include "report/report.h"

enum { MOST_DRAWN_ROUTES = 1500, ROUTES_IN_A_PART = 20000, SETS_IN_A_BATCH = 100 };

static const char *const NOT_PROTECTED[] = {
    "Roughly where and when. A set shows the part of town and the rounded start of the real trip.",
    "A trip that the recipient already holds, in whole or in part, or as part of the history. Someone who "
    "knows where it began, or whose it is and where they live, may rule members out.",
    "What the hour gives away. The chances count all hours together, and a member that is unusual at that "
    "hour is less likely.",
    "Several trips that are known to be one person's, such as a daily commute or one trip that begins where "
    "the last ended. Their sets can be compared.",
    "The people of the history. They have only the cover of their crowd: a route shows a way that several "
    "people took.",
    "A trip that was also sent from another state folder, or under another person or start. Two different "
    "sets have little in common but the real way.",
    NULL,
};

tv_chance tv_chance_of_release(const tv_shown_set *shown, size_t count) {
    tv_chance chance = {0};
    for (size_t i = 0; i < count; i++) {
        chance.expected += shown[i].set->chance.expected / (double)count;
        chance.high = fmax(chance.high, shown[i].set->chance.high);
    }
    return chance;
}

typedef struct {
    const tv_shown_set *shown;
    size_t count, in_a_part;
} set_table;

typedef struct {
    const tv_shown_set *shown;
    size_t sets_before, *first_row;
    int64_t *set, *member, *time;
    tv_position *position;
} set_rows;

static tv_status fill_rows(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const set_rows *rows = data;
    for (size_t s = begin; s < end; s++) {
        const tv_frozen_point *point = rows->shown[s].set->points;
        for (size_t row = rows->first_row[s]; row < rows->first_row[s + 1]; row++, point++) {
            rows->set[row] = (int64_t)(rows->sets_before + s) + 1;
            rows->member[row] = point->member + 1;
            rows->time[row] = rows->shown[s].start + point->seconds * TV_SECOND;
            rows->position[row] = point->position;
        }
    }
    return TV_OK;
}

static tv_status list_sets(tv_scope *scope, const void *data, size_t part, tv_sheet *sheet) {
    const set_table *table = data;
    size_t begin = TV_MIN(part * table->in_a_part, table->count);
    size_t sets = TV_MIN(table->in_a_part, table->count - begin);
    set_rows rows = {table->shown + begin, begin};
    TV_ALLOC(scope, rows.first_row, sets + 1);
    for (size_t s = 0; s < sets; s++)
        rows.first_row[s + 1] = rows.first_row[s] + rows.shown[s].set->point_count;
    size_t count = rows.first_row[sets];
    /* Not zeroed, which one thread would have to do alone. */
    rows.set = tv_resize(scope, NULL, count, sizeof *rows.set);
    rows.member = tv_resize(scope, NULL, count, sizeof *rows.member);
    rows.time = tv_resize(scope, NULL, count, sizeof *rows.time);
    rows.position = tv_resize(scope, NULL, count, sizeof *rows.position);
    if (!rows.set || !rows.member || !rows.time || !rows.position) return TV_FAILED;
    *sheet = TV_SHEET(count, {"set", TV_COLUMN_INTEGER, rows.set, .per_line = true},
                      {"member", TV_COLUMN_INTEGER, rows.member, .per_line = true},
                      {"time", TV_COLUMN_TIME, rows.time}, {"", TV_COLUMN_POSITION, rows.position});
    return tv_parallel(scope->ctx, sets, SETS_IN_A_BATCH, fill_rows, &rows);
}

static tv_status add_sets(tv_result *result, set_table table) {
    set_table *kept;
    tv_sheet sheet;
    TV_ALLOC(result->scope, kept, 1);
    *kept = table;
    size_t parts = (table.count + table.in_a_part - 1) / table.in_a_part;
    /* The part past the last has the columns and no rows. */
    TV_TRY(list_sets(result->scope, kept, parts > 1 ? parts : 0, &sheet));
    if (parts > 1) sheet.part_count = parts, sheet.load_part = list_sets, sheet.data = kept;
    return tv_result_add_sheet(result, "sets.csv", sheet);
}

static tv_status draw_set(tv_context *ctx, tv_shown_set shown, size_t number, json_t *sets) {
    TV_SCOPE(scratch, ctx);
    const tv_frozen_set *set = shown.set;
    tv_position *positions;
    TV_ALLOC(scratch, positions, set->point_count);
    json_t *members = json_array();
    TV_JSON_PUSH(ctx, sets,
                 json_pack("{sI sI so}", "set", (json_int_t)number, "start", (json_int_t)shown.start,
                           "members", members));
    for (size_t i = 0, count = 0; i < set->point_count; i++) {
        positions[count++] = set->points[i].position;
        if (i + 1 < set->point_count && set->points[i + 1].member == set->points[i].member) continue;
        TV_JSON_PUSH(ctx, members,
                     json_pack("{so si}", "path", tv_report_path(ctx, positions, count), "seconds",
                               (int)set->points[i].seconds));
        count = 0;
    }
    return TV_OK;
}

static double rounded_up(double chance) {
    return ceil(chance * 1000) / 1000;
}

static tv_status make_receipt(tv_scope *scope, const tv_frozen_summary *summary, tv_chance chance,
                              size_t count, int64_t rounding, json_t **receipt) {
    const tv_decoy_rules *rules = &summary->rules;
    const tv_thresholds *limits = &rules->thresholds;
    int k = (int)rules->k;
    tv_promise promise = {"decoy", "trip", true, .not_protected = NOT_PROTECTED};
    promise.guarantee_text = tv_format(
        scope,
        "Each trip is shown as a set of %d routes, one of which stands for it. The set is the same whichever "
        "member that is, because all were drawn from a history and frozen, and a trip only selects its set. "
        "In that history the members are about equally popular. A blind guess is right %.0f%% of the time. "
        "Someone who knows how popular each route truly is, which the history only samples, is right an "
        "estimated %.0f%% of the time, and up to %.0f%% in the weakest set. This is k-anonymity, which is "
        "weaker than differential privacy.",
        k, 100.0 / k, 100 * chance.expected, 100 * chance.high);
    if (!promise.guarantee_text) return TV_FAILED;
    promise.guarantee_figures =
        json_pack("{ss si sf sf sf}", "kind", "k-anonymity", "k", k, "blind_chance", 1.0 / k,
                  "typical_chance", rounded_up(chance.expected), "worst_chance", rounded_up(chance.high));
    TV_TRY(tv_json_own(scope, promise.guarantee_figures));
    promise.settings = json_pack(
        "{si si si si sf sI sf sf sf sf sf ss}", "k", k, "trips_in_a_crowd", (int)rules->crowd,
        "least_people_in_a_crowd", TV_CROWD_PEOPLE, "candidates", (int)rules->candidates, "separation_m",
        rules->separation, "start_rounded_to_s", (json_int_t)(rounding / TV_SECOND), "min_overlap",
        limits->min_overlap, "min_common", limits->min_common, "match_m", limits->match, "max_width_m",
        limits->max_width, "min_meaning", limits->min_meaning, "meaning_filter",
        summary->has_meaning ? "on" : "off, since no places with categories were given");
    TV_TRY(tv_json_own(scope, promise.settings));
    promise.results = json_pack(
        "{sI ss}", "sets", (json_int_t)count, "how_to_read",
        "Each set stands for one trip. Its members all start at that trip's rounded time, and go at "
        "their own typical pace. None is the trip itself, or any one person's trip.");
    TV_TRY(tv_json_own(scope, promise.results));
    return tv_receipt_new(scope, &promise, receipt);
}

tv_status tv_add_decoy_release(tv_result *result, const tv_shown_set *shown, size_t count,
                               const tv_frozen_summary *summary, int64_t rounding, bool may_stream) {
    json_t *receipt, *data = json_pack("{s[]}", "sets");
    TV_TRY(tv_json_own(result->scope, data));
    size_t drawn = TV_MIN(count, MOST_DRAWN_ROUTES / (size_t)summary->rules.k);
    for (size_t i = 0; i < drawn; i++)
        TV_TRY(draw_set(result->scope->ctx, shown[i * count / drawn], i * count / drawn + 1,
                        json_object_get(data, "sets")));
    TV_TRY(
        add_sets(result, (set_table){shown, count,
                                     may_stream ? ROUTES_IN_A_PART / (size_t)summary->rules.k : count + 1}));
    TV_TRY(
        make_receipt(result->scope, summary, tv_chance_of_release(shown, count), count, rounding, &receipt));
    return tv_result_finish_release(result, receipt, "decoy", data);
}

tv_status tv_add_decoy_answers(tv_result *result, const char *path, const tv_selection *selection,
                               const tv_table *trips) {
    int64_t *set, *member;
    uint32_t *user, *trip;
    TV_ALLOC(result->scope, set, selection->count);
    TV_ALLOC(result->scope, member, selection->count);
    TV_ALLOC(result->scope, user, selection->count);
    TV_ALLOC(result->scope, trip, selection->count);
    for (size_t i = 0; i < selection->count; i++) {
        const tv_trip_fate *fate = &selection->hidden[i];
        set[i] = (int64_t)i + 1, member[i] = fate->member + 1, user[i] = fate->person, trip[i] = fate->trip;
    }
    return tv_result_add_private_sheet(result, path,
                                       TV_SHEET(selection->count, {"set", TV_COLUMN_INTEGER, set},
                                                {"member", TV_COLUMN_INTEGER, member},
                                                {"user", TV_COLUMN_LABEL, user, trips->person_id},
                                                {"trip", TV_COLUMN_LABEL, trip, trips->trip_id}));
}

tv_status tv_add_withheld_trips(tv_result *result, const char *path, const tv_selection *selection,
                                const tv_table *trips) {
    size_t count = selection->withheld.count;
    uint32_t *user, *trip, *reason;
    int64_t *time;
    static const char *const NAMES[TV_WITHHOLDING_REASONS] = {[TV_UNLIKE_HISTORY] = "unlike_history",
                                                              [TV_THIN_HISTORY] = "thin_history",
                                                              [TV_SENT_BEFORE] = "sent_before",
                                                              [TV_FEW_PEOPLE] = "few_people"};
    tv_span *reasons;
    TV_ALLOC(result->scope, user, count);
    TV_ALLOC(result->scope, trip, count);
    TV_ALLOC(result->scope, time, count);
    TV_ALLOC(result->scope, reason, count);
    TV_ALLOC(result->scope, reasons, TV_WITHHOLDING_REASONS);
    for (size_t i = 0; i < TV_COUNT(NAMES); i++) reasons[i] = tv_span_of(NAMES[i]);
    for (size_t i = 0; i < count; i++) {
        const tv_trip_fate *fate = &selection->withheld.items[i];
        user[i] = fate->person, trip[i] = fate->trip, reason[i] = fate->reason;
        time[i] = tv_table_trip(trips, fate->trip).time[0];
    }
    return tv_result_add_private_sheet(result, path,
                                       TV_SHEET(count, {"user", TV_COLUMN_LABEL, user, trips->person_id},
                                                {"trip", TV_COLUMN_LABEL, trip, trips->trip_id},
                                                {"time", TV_COLUMN_TIME, time},
                                                {"reason", TV_COLUMN_LABEL, reason, reasons}));
}
