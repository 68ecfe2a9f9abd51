/* The end of reading: bad rows are judged, dates settled, and the table built. */
#include "base/parallel.h"
#include "io/account.h"
#include "io/person_rule.h"
#include "table/time_order.h"

typedef struct {
    tv_account sum;
    size_t rows;
} totals;

static void add_up(const tv_intake *intake, totals *all) {
    for (size_t i = 0; i < intake->accounts.count; i++) {
        tv_account *account = intake->accounts.items[i];
        tv_survey_account(account);
        all->rows += account->rows->count + account->spilled;
        all->sum.spilled += account->spilled;
        all->sum.continuing += account->continuing + account->rows->continuing;
        all->sum.counting_up += account->counting_up;
        all->sum.has_somebody |= account->has_somebody;
        all->sum.has_nobody |= account->has_nobody;
        all->sum.skipped += account->skipped;
        tv_join_remarks(&all->sum.bad, &account->bad, TV_ROWS_SHOWN);
        tv_join_remarks(&all->sum.unsettled, &account->unsettled, 1);
        for (size_t order = 0; order < TV_COUNT(account->shows); order++)
            all->sum.shows[order] |= account->shows[order];
    }
}

static bool are_too_many(size_t bad, size_t seen) {
    return bad * 100 > seen;
}

tv_status tv_judge_parts(tv_context *ctx, const tv_read_settings *settings, const tv_row_counts *total) {
    size_t seen = total->good + total->without_position + total->bad;
    if (are_too_many(total->bad, seen) || (total->bad && settings->strict))
        return tv_fail(ctx, TV_FAILED,
                       "%zu of %zu rows are bad, and %s may be. To see why, inspect a part of the input on "
                       "one machine.",
                       total->bad, seen, settings->strict ? "with --strict none" : "at most 1%");
    if (!total->good) return tv_fail(ctx, TV_FAILED, "the input holds no points");
    if (total->good < seen)
        tv_notice(ctx, "Skipped %zu bad rows, and %zu with no position.", total->bad,
                  total->without_position);
    return TV_OK;
}

static tv_status judge_rows(const tv_intake *intake, const totals *all) {
    tv_context *ctx = intake->scope->ctx;
    TV_SCOPE(scratch, ctx);
    tv_text list = tv_text_new(scratch);
    const tv_remarks *bad = &all->sum.bad;
    size_t seen = all->rows + all->sum.skipped + bad->count;
    if (bad->count && intake->settings->strict)
        return tv_fail(ctx, TV_FAILED, "%s\nMend the row, or leave out --strict to skip it.",
                       bad->first[0].text);
    if (are_too_many(bad->count, seen)) {
        tv_remarks shown = *bad;
        shown.count = TV_MIN(shown.count, 3);
        TV_TRY(tv_list_remarks(&list, &shown, 3));
        return tv_fail(ctx, TV_FAILED, "%zu of %zu rows are bad, and at most 1%% may be:%s", bad->count, seen,
                       list.bytes);
    }
    TV_TRY(tv_list_remarks(&list, &intake->passed_over, TV_FILES_SHOWN));
    if (!all->rows)
        return tv_fail(ctx, TV_FAILED, "%s holds no points%s%s",
                       intake->names == 1 && !list.size ? intake->first_name : "the input",
                       seen ? ": no row has both a position and a time" : "", list.bytes);
    if (list.size) tv_notice(ctx, "Passed over, as holding no tracks:%s", list.bytes);
    TV_TRY(tv_list_remarks(&list, bad, TV_ROWS_SHOWN));
    if (bad->count)
        tv_notice(ctx, "Skipped %zu bad row%s:%s", bad->count, bad->count == 1 ? "" : "s", list.bytes);
    if (all->sum.skipped)
        tv_notice(ctx, "Skipped %zu row%s with no position or no time.", all->sum.skipped,
                  all->sum.skipped == 1 ? "" : "s");
    return TV_OK;
}

typedef struct {
    const tv_zone *zone;
    tv_date_order order;
} date_rule;

static tv_status find_date_rule(const tv_intake *intake, const tv_account *sum, date_rule *rule) {
    bool day_first = sum->shows[TV_DAY_FIRST];
    *rule = (date_rule){intake->times.zone, day_first ? TV_DAY_FIRST : TV_MONTH_FIRST};
    if (!sum->unsettled.count || day_first != sum->shows[TV_MONTH_FIRST]) return TV_OK;
    return tv_fail(intake->scope->ctx, TV_FAILED,
                   "%s is ambiguous: the day or the month may come first, and %s.\nSay which with "
                   "--time-format day-first or --time-format month-first.",
                   sum->unsettled.first[0].text,
                   day_first ? "other dates show both" : "no other date shows which");
}

static void settle_times(const void *data, int64_t *times, size_t count) {
    const date_rule *rule = data;
    for (size_t i = 0; i < count; i++)
        if (tv_is_unsettled(times[i])) times[i] = tv_settle_time(times[i], rule->order, rule->zone);
}

typedef struct {
    const tv_intake *intake;
    date_rule rule;
} settling;

static tv_status settle_account(void *data, size_t index, size_t end, int worker) {
    (void)end, (void)worker;
    const settling *work = data;
    const tv_rows *rows = work->intake->accounts.items[index]->rows;
    for (size_t p = 0; p < rows->pieces.count; p++)
        settle_times(&work->rule, rows->pieces.items[p].time, rows->pieces.items[p].row_count);
    return TV_OK;
}

/* Whether a person column called "id" mostly has another value for each row. Row numbers start again in each
 * file, so they recur once a file, but not in rows that follow each other. A few repeats must not hide them.
 */
static bool id_numbers_rows(const tv_intake *intake, const totals *all, const tv_table *table) {
    if (!intake->doubted_sources || table->person_count < 2) return false;
    size_t most = all->sum.continuing * 2 > all->rows ? 1 : intake->doubted_sources + intake->doubted_parts,
           points = 0;
    for (size_t p = 0; p < table->person_count; p++) {
        size_t count = table->person_start[p + 1] - table->person_start[p];
        points += count <= most ? count : 0;
    }
    return points * 2 > table->point_count;
}

static bool id_numbers_trips(const tv_intake *intake, const tv_table *table) {
    if (!intake->doubted_sources || table->person_count < 2 || !table->trip_start) return false;
    size_t trips = 0;
    for (size_t p = 0; p < table->person_count; p++)
        trips += table->person_trips[p + 1] - table->person_trips[p] == 1;
    return trips * 2 > table->trip_count;
}

static tv_status check_people(const tv_intake *intake, const totals *all, const tv_table *table) {
    bool numbers_rows = id_numbers_rows(intake, all, table), numbers_trips = id_numbers_trips(intake, table);
    /* Numbers that start again with each trip or day recur, but still follow each other. */
    bool counts_up = table->person_count > 1 && all->sum.counting_up * 10 > all->rows * 7;
    if (!numbers_rows && !numbers_trips && !counts_up) return TV_OK;
    return tv_fail(intake->scope->ctx, TV_FAILED,
                   "the column 'id' has another value for nearly every %s, so it may number those and not "
                   "people.\nName the person column with --columns user=NAME (user=id if it is one), or say "
                   "that there is none with --columns user=",
                   numbers_trips && !numbers_rows ? "trip" : "row");
}

/* Loose files whose only id numbers their rows have no person id, and follow the rule for those. */
static tv_status take_as_one_person(tv_intake *intake, tv_table *table) {
    static const char rule[] = "all loose files together, since the column 'id' only numbers their rows";
    tv_notice(intake->scope->ctx,
              "The column 'id' has another value for nearly every row, so all rows are taken as one "
              "person's. If it does name people, add --columns user=id.");
    intake->person_assumed = true;
    intake->person_rules = tv_interner_new(intake->scope);
    TV_TRY(tv_intern(&intake->person_rules, rule, strlen(rule), &(uint32_t){0}));
    table->person_count = 1;
    table->person_start[1] = table->point_count;
    table->person_id[0] = tv_span_of(TV_LOOSE_PERSON);
    TV_TRY(tv_order_by_time(intake->scope->ctx, table->time, table->position, table->person_start, 1));
    table->point_count = table->person_start[1];
    return TV_OK;
}

static void point_out_doubts(const tv_intake *intake, const totals *all, const tv_table *table) {
    tv_context *ctx = intake->scope->ctx;
    size_t repeats = all->rows - table->point_count;
    if (intake->person_assumed && repeats * 10 > all->rows)
        tv_notice(
            ctx,
            "%zu of %zu rows share their time with another and were collapsed, since all are taken as one "
            "person's. If they are not, use --columns user=NAME or --person-per-file.",
            repeats, all->rows);
    if (!intake->settings->time_format && table->time[0] > 20000 * TV_SECOND &&
        table->time[table->point_count - 1] < TV_DAY)
        tv_notice(ctx,
                  "The times lie on 1 January 1970, since numbers are taken as seconds from then. If they "
                  "count a spreadsheet's days, add --time-format excel.");
}

static tv_status copy_phrases(tv_scope *scope, const tv_interner *phrases, const char ***items,
                              size_t *count) {
    TV_ALLOC(scope, *items, phrases->count);
    for (*count = 0; *count < phrases->count; ++*count) {
        tv_span phrase = tv_interner_key(phrases, *count);
        char *copy = tv_copy_text(scope, phrase.bytes, phrase.size);
        if (!copy) return TV_FAILED;
        /* They quote the input, and are printed. */
        for (char *c = copy; *c; c++)
            if ((unsigned char)*c < ' ' || *c == 0x7f) *c = '?';
        size_t at = *count;
        for (; at && strcmp((*items)[at - 1], copy) > 0; at--) (*items)[at] = (*items)[at - 1];
        (*items)[at] = copy;
    }
    return TV_OK;
}

static tv_status build_table(tv_scope *scope, const tv_intake *intake, const totals *all, tv_table *table) {
    settling work = {intake};
    TV_TRY(find_date_rule(intake, &all->sum, &work.rule));
    if (all->sum.unsettled.count)
        TV_TRY(tv_parallel(scope->ctx, intake->accounts.count, 1, settle_account, &work));
    TV_TRY(tv_check_everyone_is_known(scope->ctx, &all->sum));
    tv_rows **rows;
    TV_ALLOC(intake->scope, rows, intake->accounts.count);
    for (size_t i = 0; i < intake->accounts.count; i++) rows[i] = intake->accounts.items[i]->rows;
    return tv_build_table(scope, rows, intake->accounts.count, table);
}

static tv_status build_whole_table(tv_scope *scope, tv_intake *intake, const totals *all, tv_table *table) {
    TV_TRY(build_table(scope, intake, all, table));
    if (intake->doubted_loose_sources == intake->names && !table->trip_start &&
        id_numbers_rows(intake, all, table))
        TV_TRY(take_as_one_person(intake, table));
    TV_TRY(check_people(intake, all, table));
    point_out_doubts(intake, all, table);
    return TV_OK;
}

static tv_status spill_rest(void *data, size_t index, size_t end, int worker) {
    (void)end, (void)worker;
    const tv_intake *intake = data;
    return tv_spill_account(intake->accounts.items[index]);
}

static bool names_nobody(const tv_intake *intake, const totals *all) {
    return all->sum.has_nobody || (intake->person_assumed && intake->person_rules.count == 1);
}

tv_status tv_intake_finish_batches(tv_scope *scope, tv_intake *intake, tv_batches *batches) {
    totals all = {0};
    add_up(intake, &all);
    TV_TRY(judge_rows(intake, &all));
    *batches = (tv_batches){1, .names_nobody = names_nobody(intake, &all)};
    if (!all.sum.spilled) {
        TV_TRY(build_whole_table(scope, intake, &all, &batches->whole));
        batches->names_nobody = names_nobody(intake, &all); /* an id may have turned out to number the rows */
        return TV_OK;
    }
    date_rule *rule;
    TV_ALLOC(scope, rule, 1);
    TV_TRY(find_date_rule(intake, &all.sum, rule));
    TV_TRY(tv_check_everyone_is_known(scope->ctx, &all.sum));
    TV_TRY(tv_parallel(scope->ctx, intake->accounts.count, 1, spill_rest, intake));
    TV_TRY(tv_spill_divide(intake->spill, all.sum.unsettled.count ? settle_times : NULL, rule, batches));
    if (!intake->doubted_sources) return TV_OK;
    tv_table first;
    TV_TRY(tv_batch_at(intake->scope, batches, 0, &first));
    return check_people(intake, &all, &first);
}

tv_status tv_intake_finish_part(tv_scope *scope, tv_intake *intake, tv_table *table, tv_row_counts *counts) {
    totals all = {0};
    add_up(intake, &all);
    *counts = (tv_row_counts){all.rows, all.sum.skipped, all.sum.bad.count, names_nobody(intake, &all)};
    *table = (tv_table){0};
    /* Other parts may show another order of day and month, and this one never hears of it. */
    if (all.sum.unsettled.count)
        return tv_fail(scope->ctx, TV_FAILED,
                       "some dates read both with the day and with the month first. Say which with "
                       "--time-format day-first or --time-format month-first.");
    if (!all.rows) return TV_OK;
    TV_TRY(build_table(scope, intake, &all, table));
    return check_people(intake, &all, table);
}

tv_status tv_intake_finish(tv_scope *scope, tv_intake *intake, tv_table *table, tv_read_summary *summary) {
    totals all = {0};
    add_up(intake, &all);
    TV_TRY(judge_rows(intake, &all));
    TV_TRY(build_whole_table(scope, intake, &all, table));
    if (!summary) return TV_OK;
    *summary = (tv_read_summary){all.rows - table->point_count, all.sum.skipped + all.sum.bad.count,
                                 all.sum.bad.count};
    TV_TRY(copy_phrases(scope, &intake->layouts, &summary->layouts.items, &summary->layouts.count));
    return copy_phrases(scope, &intake->person_rules, &summary->person_rules.items,
                        &summary->person_rules.count);
}
