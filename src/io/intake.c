#include "io/intake.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/parallel.h"

enum {
    ROWS_SHOWN = 5,
    FILES_SHOWN = 10,
    ENTRY_BITS = 20,
    PART_BITS = 22,
    LABELS_AT_ONCE = 512,
    ROWS_BETWEEN_CHECKS = 4096
};

/* Something to tell the operator. Those that come first in the input are kept, whichever thread met them. */
typedef struct {
    size_t order, line;
    char text[320];
} remark;

typedef struct {
    size_t count; /* of all, kept or not */
    remark first[FILES_SHOWN];
} remarks;

/* What one sink has gathered. It outlives the sink, and serves the next. */
typedef struct tv_account {
    tv_intake *intake;
    tv_rows *rows;
    tv_crs *crs;
    bool in_use;
    size_t skipped, spilled;
    bool has_runs, has_somebody, has_nobody; /* as of the last survey() */
    remarks bad, unsettled;
    bool shows[TV_MONTH_FIRST + 1];
} tv_account;

struct tv_intake {
    tv_scope *scope;
    const tv_read_settings *settings;
    tv_time_rules times;
    tv_spill *spill; /* NULL where all rows stay in memory */
    pthread_mutex_t lock;
    TV_VECTOR(tv_account *) accounts;
    tv_interner layouts, person_rules;
    remarks passed_over;
    size_t names; /* of sources that were described */
    char first_name[200];
    atomic_size_t doubted_sources;
    atomic_bool doomed, person_assumed;
};

/* Only the order of messages, and speed, depend on this. */
static uint64_t order_of(const tv_source *source) {
    return (source->order << ENTRY_BITS) + source->entry % (1 << ENTRY_BITS);
}

/* Counts a remark, and gives the room for its text where it is among the first `most`. */
static remark *place_remark(remarks *list, size_t most, size_t order, size_t line) {
    size_t kept = TV_MIN(list->count, most), at = kept;
    list->count++;
    while (at && (list->first[at - 1].order != order ? list->first[at - 1].order > order
                                                     : list->first[at - 1].line > line))
        at--;
    if (at == most) return NULL;
    memmove(&list->first[at + 1], &list->first[at], (TV_MIN(kept, most - 1) - at) * sizeof(remark));
    list->first[at] = (remark){order, line};
    return &list->first[at];
}

static void write_remark(remark *note, const char *name, const char *format, va_list arguments) {
    size_t size = strlen(name), cut = size > 120 ? size - 120 : 0;
    int used = note->line ? snprintf(note->text, sizeof note->text, "%s%s, line %zu: ", cut ? "..." : "",
                                     name + cut, note->line)
                          : snprintf(note->text, sizeof note->text, "%s%s: ", cut ? "..." : "", name + cut);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized)
    vsnprintf(note->text + used, sizeof note->text - (size_t)used, format, arguments);
    for (char *end = note->text; (end = strchr(end, '\n'));) *end = ' ';
}

static void add_remark(remarks *list, const tv_source *source, size_t line, const char *format, ...) {
    remark *note = place_remark(list, 1, order_of(source), line);
    if (!note) return;
    va_list arguments;
    va_start(arguments, format);
    write_remark(note, source->name, format, arguments);
    va_end(arguments);
}

static void join_remarks(remarks *all, const remarks *more, size_t most) {
    size_t kept = TV_MIN(more->count, most);
    for (size_t i = 0; i < kept; i++) {
        remark *note = place_remark(all, most, more->first[i].order, more->first[i].line);
        if (note) *note = more->first[i];
    }
    all->count += more->count - kept;
}

static tv_status list_remarks(tv_text *text, const remarks *list, size_t most) {
    text->size = 0;
    tv_text_put(text, "");
    for (size_t i = 0; i < TV_MIN(list->count, most); i++)
        tv_text_printf(text, "\n  %s", list->first[i].text);
    if (list->count > most) tv_text_printf(text, "\n  and %zu more", list->count - most);
    return tv_text_status(text);
}

/* ---- Sources ---- */

static tv_status new_account(tv_intake *intake, tv_account **made) {
    tv_account *account;
    TV_ALLOC(intake->scope, account, 1);
    account->intake = intake;
    TV_TRY(tv_rows_new(intake->scope, &account->rows));
    if (intake->settings->crs) TV_TRY(tv_crs_open(intake->scope, intake->settings->crs, &account->crs));
    TV_PUSH(intake->scope, intake->accounts, account);
    *made = account;
    return TV_OK;
}

tv_status tv_intake_new(tv_scope *scratch, const tv_read_settings *settings, tv_intake **made) {
    tv_intake *intake;
    TV_ALLOC(scratch, intake, 1);
    intake->scope = scratch;
    intake->settings = settings;
    intake->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    intake->layouts = intake->person_rules = tv_interner_new(scratch);
    *made = intake;
    TV_TRY(tv_time_rules_of(scratch->ctx, settings->time_format, &settings->zone, &intake->times));
    return new_account(intake, &(tv_account *){NULL});
}

void tv_intake_spill_to(tv_intake *intake, tv_spill *spill) {
    intake->spill = spill;
}

static tv_status add_phrase(tv_interner *phrases, const char *phrase) {
    return phrase ? tv_intern(phrases, phrase, strlen(phrase), &(uint32_t){0}) : TV_OK;
}

tv_status tv_source_describe(const tv_source *source, const char *layout, const char *person_rule) {
    tv_intake *intake = source->intake;
    if (!person_rule && source->loose) intake->person_assumed = true;
    pthread_mutex_lock(&intake->lock);
    if (!intake->names++) snprintf(intake->first_name, sizeof intake->first_name, "%s", source->name);
 tv_status status = add_phrase(&intake->layouts, layout);
    if (status == TV_OK)
        status = add_phrase(&intake->person_rules, person_rule ? person_rule : source->person_rule);
    pthread_mutex_unlock(&intake->lock);
    return status;
}

tv_status tv_source_pass_over(const tv_source *source, const char *format, ...) {
    tv_intake *intake = source->intake;
    remark note = {order_of(source)};
    va_list arguments;
    va_start(arguments, format);
    write_remark(&note, source->name, format, arguments);
    va_end(arguments);
    if (!source->found) return tv_fail(intake->scope->ctx, TV_FAILED, "%s", note.text);
    pthread_mutex_lock(&intake->lock);
    remark *kept = place_remark(&intake->passed_over, FILES_SHOWN, note.order, 0);
    if (kept) *kept = note;
    pthread_mutex_unlock(&intake->lock);
    return TV_OK;
}

void tv_source_doubt_person(const tv_source *source) {
    source->intake->doubted_sources++;
}

bool tv_source_is_doomed(const tv_source *source) {
    return source->intake->doomed;
}

/* ---- Sinks ---- */

static void return_account(void *handle) {
    tv_account *account = handle;
    pthread_mutex_lock(&account->intake->lock);
    account->in_use = false;
    pthread_mutex_unlock(&account->intake->lock);
}

static tv_status borrow_account(tv_intake *intake, tv_account **account) {
    *account = NULL;
    for (size_t i = 0; i < intake->accounts.count && !*account; i++)
        if (!intake->accounts.items[i]->in_use) *account = intake->accounts.items[i];
    if (!*account) TV_TRY(new_account(intake, account));
    (*account)->in_use = true;
    return TV_OK;
}

static void survey(tv_account *account) {
    const tv_rows *rows = account->rows;
    account->has_runs |= rows->has_runs;
    for (size_t k = 0; k < rows->keys.count; k++)
        *(rows->keys.items[k].person ? &account->has_somebody : &account->has_nobody) = true;
}

/* Counting trips as people beside real ones would let one person pass for many. */
static tv_status check_everyone_is_known(tv_context *ctx, const tv_account *account) {
    if (!account->has_somebody || !account->has_nobody) return TV_OK;
    return tv_fail(
        ctx, TV_FAILED,
        "some inputs say whose their rows are, and others hold trips with no person column. Give all "
        "of them one, or leave it out of all with --columns user=");
}

static tv_status spill_account(tv_account *account) {
    survey(account);
    TV_TRY(check_everyone_is_known(account->intake->scope->ctx, account));
    account->spilled += account->rows->count;
    return tv_spill_rows(account->intake->spill, account->rows);
}

static tv_status spill_if_due(tv_account *account) {
    const tv_spill *spill = account->intake->spill;
    return spill && tv_spill_is_due(spill, account->rows) ? spill_account(account) : TV_OK;
}

static tv_status start_part(const tv_sink *sink, size_t part) {
    TV_TRY(spill_if_due(sink->account));
    return tv_rows_continue_at(sink->rows, (order_of(sink->source) << PART_BITS) + part);
}

tv_status tv_sink_open(tv_scope *scope, const tv_source *source, tv_sink **sink) {
    tv_intake *intake = source->intake;
    tv_account *account;
    TV_ALLOC(scope, *sink, 1);
    pthread_mutex_lock(&intake->lock);
    tv_status status = borrow_account(intake, &account);
    pthread_mutex_unlock(&intake->lock);
    TV_TRY(status);
    TV_TRY(tv_defer(scope, return_account, account));
    **sink = (tv_sink){source, account->rows, account->crs, intake->times, account};
    return start_part(*sink, 0);
}

tv_status tv_sink_continue_at(tv_sink *sink, size_t part) {
    sink->in_parts = true;
    return start_part(sink, part);
}

tv_status tv_sink_add(tv_sink *sink, tv_span person, tv_span trip, int64_t time, tv_position position) {
    tv_rows *rows = sink->rows;
    if (!person.size) person = sink->source->person;
    if (person.size > TV_LONGEST_ID || trip.size > TV_LONGEST_ID)
        return tv_sink_reject(sink, 0, "an id is longer than the limit of %d bytes", TV_LONGEST_ID), TV_OK;
    if (!tv_is_plausible_time(time) && !tv_is_unsettled(time))
        return tv_sink_reject(sink, 0, "a time lies outside the years from 1800 to 2199"), TV_OK;
    if (!sink->in_parts && rows->count % ROWS_BETWEEN_CHECKS == 0) TV_TRY(spill_if_due(sink->account));
    tv_track_key key = rows->last_key;
    TV_TRY(tv_next_label(&rows->long_ids, person, &key.person));
    TV_TRY(tv_next_label(&rows->long_ids, trip, &key.trip));
    return tv_rows_add(rows, (tv_row_batch){&key.person, &key.trip, &time, &position, 1});
}

tv_status tv_sink_add_batch(tv_sink *sink, tv_row_batch batch) {
    if (batch.person || !batch.count) return tv_rows_add(sink->rows, batch);
    tv_label person[LABELS_AT_ONCE];
    TV_TRY(tv_label_of(&sink->rows->long_ids, sink->source->person, &person[0]));
    for (size_t i = 1; i < TV_MIN(batch.count, LABELS_AT_ONCE); i++) person[i] = person[0];
    for (size_t at = 0; at < batch.count; at += LABELS_AT_ONCE)
        TV_TRY(tv_rows_add(sink->rows,
                           (tv_row_batch){person, batch.trip ? batch.trip + at : NULL, batch.time + at,
                                          batch.position + at, TV_MIN(batch.count - at, LABELS_AT_ONCE)}));
    return TV_OK;
}

void tv_sink_skip(tv_sink *sink) {
    sink->account->skipped++;
}

void tv_sink_reject(tv_sink *sink, size_t line, const char *format, ...) {
    if (sink->source->settings->strict) sink->source->intake->doomed = true;
    remark *note = place_remark(&sink->account->bad, ROWS_SHOWN, order_of(sink->source), line);
    if (!note) return;
    va_list arguments;
    va_start(arguments, format);
    write_remark(note, sink->source->name, format, arguments);
    va_end(arguments);
}

size_t tv_sink_rejected(const tv_sink *sink) {
    return sink->account->bad.count;
}

bool tv_sink_time(tv_sink *sink, size_t line, tv_span text, int64_t *time) {
    tv_parsed_time parsed = tv_parse_time(text, &sink->times);
    if (parsed.fault)
        return tv_sink_reject(sink, line, "the time '%.*s' %s", TV_SHOWN(text), parsed.fault), false;
    sink->account->shows[parsed.shows] = true;
    if (tv_is_unsettled(parsed.time))
        add_remark(&sink->account->unsettled, sink->source, line, "'%.*s'", TV_SHOWN(text));
    *time = parsed.time;
    return true;
}

bool tv_sink_position(tv_sink *sink, size_t line, double x, double y, tv_position *position) {
    if (sink->crs && !tv_crs_to_degrees(sink->crs, &x, &y))
        return tv_sink_reject(sink, line, "%.10g, %.10g lies outside the system of --crs", x, y), false;
    bool lat_fits = fabs(y) <= 90, lon_fits = x >= -180 && x <= 360;
    if (lat_fits && lon_fits) {
        *position = (tv_position){tv_e7_of(y), tv_e7_of(x > 180 ? x - 360 : x)};
        return true;
    }
    bool swapped = fabs(x) <= 90 && fabs(y) <= 180;
    tv_sink_reject(sink, line, "the %s %.10g cannot be degrees%s", lat_fits ? "longitude" : "latitude",
                   lat_fits ? x : y,
                   swapped ? "; if the two are swapped, say so with --columns lat=NAME,lon=NAME"
                           : "; if the coordinates are projected, name their system with --crs");
    return false;
}

/* ---- The end of reading ---- */

typedef struct {
    tv_account sum;
    size_t rows;
} totals;

static void add_up(const tv_intake *intake, totals *all) {
    for (size_t i = 0; i < intake->accounts.count; i++) {
        tv_account *account = intake->accounts.items[i];
        survey(account);
        all->rows += account->rows->count + account->spilled;
        all->sum.spilled += account->spilled;
        all->sum.has_runs |= account->has_runs;
        all->sum.has_somebody |= account->has_somebody;
        all->sum.has_nobody |= account->has_nobody;
        all->sum.skipped += account->skipped;
        join_remarks(&all->sum.bad, &account->bad, ROWS_SHOWN);
        join_remarks(&all->sum.unsettled, &account->unsettled, 1);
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
    const remarks *bad = &all->sum.bad;
    size_t seen = all->rows + all->sum.skipped + bad->count;
    if (bad->count && intake->settings->strict)
        return tv_fail(ctx, TV_FAILED, "%s\nMend the row, or leave out --strict to skip it.",
                       bad->first[0].text);
    if (are_too_many(bad->count, seen)) {
        remarks shown = *bad;
 shown.count = TV_MIN(shown.count, 3);
 TV_TRY(list_remarks(&list, &shown, 3));
        return tv_fail(ctx, TV_FAILED, "%zu of %zu rows are bad, and at most 1%% may be:%s", bad->count, seen,
                       list.bytes);
    }
    TV_TRY(list_remarks(&list, &intake->passed_over, FILES_SHOWN));
    if (!all->rows)
        return tv_fail(ctx, TV_FAILED, "%s holds no points%s%s", intake->names == 1 && !list.size ? intake->first_name : "the input",
                       seen ? ": no row has both a position and a time" : "", list.bytes);
    if (list.size) tv_notice(ctx, "Passed over, as holding no tracks:%s", list.bytes);
    TV_TRY(list_remarks(&list, bad, ROWS_SHOWN));
    if (bad->count)
        tv_notice(ctx, "Skipped %zu bad row%s:%s", bad->count, bad->count == 1 ? "" : "s", list.bytes);
    if (all->sum.skipped)
        tv_notice(ctx, "Skipped %zu row%s with no position.", all->sum.skipped,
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

/* Of a table that is only the first batch, the repeats are not known. */
static tv_status check_people(const tv_intake *intake, const totals *all, const tv_table *table) {
    tv_context *ctx = intake->scope->ctx;
    size_t repeats = all->sum.spilled ? 0 : all->rows - table->point_count, longest = 0;
    if (intake->person_assumed && repeats * 10 > all->rows)
        tv_notice(
            ctx,
            "%zu of %zu rows share their time with another and were collapsed, since all are taken as one "
            "person's. If they are not, use --columns user=NAME or --person-per-file.",
            repeats, all->rows);
    if (!intake->doubted_sources) return TV_OK;
    for (size_t p = 0; p < table->person_count; p++)
        longest = TV_MAX(longest, table->person_start[p + 1] - table->person_start[p]);
    bool numbers_rows = !all->sum.has_runs && longest <= intake->doubted_sources;
    bool numbers_trips = table->trip_count == table->person_count;
    if (table->person_count < 2 || !(numbers_rows || numbers_trips)) return TV_OK;
    return tv_fail(
        ctx, TV_FAILED,
        "the column 'id' has another value for each %s, so it may number those and not people.\nName the "
        "person column with --columns user=NAME (user=id if it is one), or say that there is none "
        "with --columns user=",
        numbers_rows ? "row" : "trip");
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
    TV_TRY(check_everyone_is_known(scope->ctx, &all->sum));
    tv_rows **rows;
    TV_ALLOC(intake->scope, rows, intake->accounts.count);
    for (size_t i = 0; i < intake->accounts.count; i++) rows[i] = intake->accounts.items[i]->rows;
    TV_TRY(tv_build_table(scope, rows, intake->accounts.count, table));
    return check_people(intake, all, table);
}

static tv_status spill_rest(void *data, size_t index, size_t end, int worker) {
    (void)end, (void)worker;
    const tv_intake *intake = data;
    return spill_account(intake->accounts.items[index]);
}

tv_status tv_intake_finish_batches(tv_scope *scope, tv_intake *intake, tv_batches *batches) {
    totals all = {0};
    add_up(intake, &all);
    TV_TRY(judge_rows(intake, &all));
    *batches = (tv_batches){1};
    if (!all.sum.spilled) return build_table(scope, intake, &all, &batches->whole);
    date_rule *rule;
    TV_ALLOC(scope, rule, 1);
    TV_TRY(find_date_rule(intake, &all.sum, rule));
    TV_TRY(check_everyone_is_known(scope->ctx, &all.sum));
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
    *counts = (tv_row_counts){all.rows, all.sum.skipped, all.sum.bad.count, all.sum.has_nobody};
    *table = (tv_table){0};
    /* Other parts may show another order of day and month, and this one never hears of it. */
    if (all.sum.unsettled.count)
        return tv_fail(scope->ctx, TV_FAILED,
                       "some dates read both with the day and with the month first. Say which with "
                       "--time-format day-first or --time-format month-first.");
    return all.rows ? build_table(scope, intake, &all, table) : TV_OK;
}

tv_status tv_intake_finish(tv_scope *scope, tv_intake *intake, tv_table *table, tv_read_summary *summary) {
    totals all = {0};
    add_up(intake, &all);
    TV_TRY(judge_rows(intake, &all));
    TV_TRY(build_table(scope, intake, &all, table));
    if (!summary) return TV_OK;
    *summary = (tv_read_summary){all.rows - table->point_count, all.sum.skipped + all.sum.bad.count,
                                 all.sum.bad.count};
    TV_TRY(copy_phrases(scope, &intake->layouts, &summary->layouts.items, &summary->layouts.count));
    return copy_phrases(scope, &intake->person_rules, &summary->person_rules.items,
                        &summary->person_rules.count);
}
