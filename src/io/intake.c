#include "io/intake.h"

#include <stdio.h>

#include "io/account.h"

enum { ENTRY_BITS = 20, PART_BITS = 22, LABELS_AT_ONCE = 512, ROWS_BETWEEN_CHECKS = 4096 };

/* Only the order of messages, and speed, depend on this. */
static uint64_t order_of(const tv_source *source) {
    return (source->order << ENTRY_BITS) + source->entry % (1 << ENTRY_BITS);
}

static void add_remark(tv_remarks *list, const tv_source *source, size_t line, const char *format, ...) {
    tv_remark *note = tv_place_remark(list, 1, order_of(source), line);
    if (!note) return;
    va_list arguments;
    va_start(arguments, format);
    tv_write_remark(note, source->name, format, arguments);
    va_end(arguments);
}

/* ---- Sources ---- */

static tv_status new_account(tv_intake *intake, tv_account **made) {
    tv_account *account;
    TV_ALLOC(intake->scope, account, 1);
    account->intake = intake;
    TV_TRY(tv_rows_new(intake->scope, &account->rows));
    if (intake->settings->crs) TV_TRY(tv_crs_open(intake->scope, NULL, intake->settings->crs, &account->crs));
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
    tv_remark note = {order_of(source)};
    va_list arguments;
    va_start(arguments, format);
    tv_write_remark(&note, source->name, format, arguments);
    va_end(arguments);
    if (!source->found) return tv_fail(intake->scope->ctx, TV_FAILED, "%s", note.text);
    pthread_mutex_lock(&intake->lock);
    tv_remark *kept = tv_place_remark(&intake->passed_over, TV_FILES_SHOWN, note.order, 0);
    if (kept) *kept = note;
    pthread_mutex_unlock(&intake->lock);
    return TV_OK;
}

void tv_source_doubt_person(const tv_source *source) {
    source->intake->doubted_sources++;
    source->intake->doubted_loose_sources += source->loose;
}

void tv_source_doubt_again(const tv_source *source) {
    source->intake->doubted_parts++;
}

bool tv_source_is_doomed(const tv_source *source) {
    return source->intake->doomed;
}

/* ---- Loans ---- */

typedef struct tv_loan {
    struct tv_loan *next;
    tv_starter start;
    void *thing;
    atomic_bool is_out;
} tv_loan;

static void end_loan(void *handle) {
    tv_loan *loan = handle;
    loan->is_out = false;
}

static tv_loan *take_free_loan(tv_intake *intake, tv_starter start) {
    pthread_mutex_lock(&intake->lock);
    tv_loan *loan = intake->loans;
    while (loan && (loan->start != start || atomic_exchange(&loan->is_out, true))) loan = loan->next;
    pthread_mutex_unlock(&intake->lock);
    return loan;
}

tv_status tv_source_borrow(tv_scope *scope, const tv_source *source, tv_starter start, void **lent) {
    tv_intake *intake = source->intake;
    tv_loan *loan = take_free_loan(intake, start);
    if (!loan) {
        TV_ALLOC(intake->scope, loan, 1);
        *loan = (tv_loan){.start = start, .is_out = true};
        TV_TRY(start(intake->scope, &loan->thing));
        pthread_mutex_lock(&intake->lock);
        loan->next = intake->loans;
        intake->loans = loan;
        pthread_mutex_unlock(&intake->lock);
    }
    *lent = loan->thing;
    return tv_defer(scope, end_loan, loan);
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

/* The next id is taken as the same digits with the last one raised, which misses one step in ten. */
static size_t count_steps_up(const tv_rows *rows, const tv_row_piece *piece) {
    size_t steps = 0, row = 0;
    tv_label before = 0;
    for (size_t i = 0; i < piece->track_count; i++) {
        uint32_t track = piece->tracks[i];
        if (track & TV_MORE_ROWS) {
            row += track - TV_MORE_ROWS;
            continue;
        }
        tv_label id = rows->keys.items[track].person;
        steps += row && !(id & TV_LONG_LABEL) && id == before + 1 && piece->time[row] > piece->time[row - 1];
        before = id;
        row++;
    }
    return steps;
}

void tv_survey_account(tv_account *account) {
    const tv_rows *rows = account->rows;
    for (size_t p = 0; account->intake->doubted_sources && p < rows->pieces.count; p++)
        account->counting_up += count_steps_up(rows, &rows->pieces.items[p]);
    for (size_t k = 0; k < rows->keys.count; k++)
        *(rows->keys.items[k].person ? &account->has_somebody : &account->has_nobody) = true;
}

/* Counting trips as people beside real ones would let one person pass for many. */
tv_status tv_check_everyone_is_known(tv_context *ctx, const tv_account *account) {
    if (!account->has_somebody || !account->has_nobody) return TV_OK;
    return tv_fail(
        ctx, TV_FAILED,
        "some inputs say whose their rows are, and others hold trips with no person column. Give all "
        "of them one, or leave it out of all with --columns user=");
}

tv_status tv_spill_account(tv_account *account) {
    tv_survey_account(account);
    TV_TRY(tv_check_everyone_is_known(account->intake->scope->ctx, account));
    account->spilled += account->rows->count;
    account->continuing += account->rows->continuing;
    return tv_spill_rows(account->intake->spill, account->rows);
}

static tv_status spill_if_due(tv_account *account) {
    const tv_spill *spill = account->intake->spill;
    return spill && tv_spill_is_due(spill, account->rows) ? tv_spill_account(account) : TV_OK;
}

static tv_status start_part(const tv_sink *sink, size_t part) {
    TV_TRY(spill_if_due(sink->account));
    return tv_rows_continue_at(sink->rows, (order_of(sink->source) << PART_BITS) + part);
}

static tv_status use_declared_crs(tv_sink *sink) {
    tv_account *account = sink->account;
    tv_scope *scope = account->intake->scope;
    const char *name = sink->source->crs;
    if (!account->declared_name || strcmp(account->declared_name, name) != 0) {
        TV_TRY(tv_crs_open(scope, sink->source->name, name, &account->declared_crs));
        account->declared_name = tv_format(scope, "%s", name);
    }
    sink->crs = account->declared_crs;
    return account->declared_name ? TV_OK : TV_FAILED;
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
    if (source->crs && !account->crs) TV_TRY(use_declared_crs(*sink));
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
    tv_remark *note = tv_place_remark(&sink->account->bad, TV_ROWS_SHOWN, order_of(sink->source), line);
    if (!note) return;
    va_list arguments;
    va_start(arguments, format);
    tv_write_remark(note, sink->source->name, format, arguments);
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
