#include "io/instant.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "io/words.h"

#define NO_TIME "is not a time that is understood; give its form with --time-format, such as '%d.%m.%Y %H:%M'"
#define NO_SUCH_TIME "is no date and time from 1800 to 2199"

enum { NO_OFFSET = -24 * 60, OFFSET_BITS = 12, EXCEL_1970 = 25569, EXCEL_2100 = 73051 };
#define UNSETTLED_BIAS (INT64_C(1) << 43)

typedef struct {
    const char *at, *end;
} cursor;

static bool take(cursor *text, char wanted) {
    return text->at < text->end && *text->at == wanted && ++text->at;
}

static bool take_any(cursor *text, const char *wanted) {
    for (; *wanted; wanted++)
        if (take(text, *wanted)) return true;
    return false;
}

/* Also the narrow space that newer systems put before AM and PM. */
static void skip_spaces(cursor *text) {
    while (take(text, ' ')) continue;
    if (tv_starts_with((tv_span){text->at, (size_t)(text->end - text->at)}, "\xe2\x80\xaf")) text->at += 3;
}

/* Gives the number of digits taken. */
static int take_number(cursor *text, int most_digits, int *value) {
    int digits = 0;
    for (*value = 0; digits < most_digits && text->at < text->end && tv_is_digit(*text->at); digits++)
        *value = *value * 10 + (*text->at++ - '0');
    return digits;
}

/* Gives the word's place among `words`, or -1. */
static int take_word(cursor *text, const char *words) {
    const char *end = text->at;
    while (end < text->end && tv_is_letter(*end)) end++;
    int index = end > text->at ? tv_word_index((tv_span){text->at, (size_t)(end - text->at)}, words) : -1;
    if (index >= 0) text->at = end;
    return index;
}

static bool take_month_name(cursor *text, int *month) {
    int index =
        take_word(text, "jan feb mar apr may jun jul aug sep oct nov dec january february march april "
                        "may june july august september october november december ");
    *month = index % 12 + 1;
    return index >= 0;
}

/* In milliseconds; finer digits are dropped. */
static int take_fraction(cursor *text) {
    if (text->end - text->at < 2 || !tv_is_digit(text->at[1]) || !take_any(text, ".,")) return 0;
    int value;
    for (int digits = take_number(text, 3, &value); digits < 3; digits++) value *= 10;
    while (text->at < text->end && tv_is_digit(*text->at)) text->at++;
    return value;
}

/* In minutes, or NO_OFFSET. */
static bool take_offset(cursor *text, int *offset) {
    skip_spaces(text);
    *offset = take_word(text, "z utc gmt ") >= 0 ? 0 : NO_OFFSET;
    int sign = take(text, '+') ? 1 : take(text, '-') ? -1 : 0, hours, minutes = 0;
    if (!sign) return true;
    if (!take_number(text, 2, &hours)) return false;
    bool has_colon = take(text, ':');
    int digits = take_number(text, 2, &minutes);
    *offset = sign * (hours * 60 + minutes);
    return (digits == 2 || (!digits && !has_colon)) && hours < 24 && minutes < 60;
}

static int64_t instant_of(int64_t local, int offset, const tv_zone *zone) {
    if (offset != NO_OFFSET) return local - offset * TV_MINUTE;
    return zone ? tv_from_local(zone, local) : local;
}

bool tv_parse_time_ending(tv_span ending, const tv_zone *zone, int64_t local, int64_t *time) {
    cursor text = {ending.bytes, ending.bytes + ending.size};
    int fraction = take_fraction(&text), offset;
    if (!take_offset(&text, &offset) || text.at != text.end) return false;
    *time = instant_of(local + fraction, offset, zone);
    return true;
}

typedef struct {
    tv_date date;
    bool either_way; /* the text does not say which of day and month is first; `date` takes it as the day */
    int64_t clock;
    int offset;
} written_time;

static bool take_year(cursor *text, int *year) {
    int digits = take_number(text, 4, year);
    if (digits == 2) *year += *year < 69 ? 2000 : 1900;
    return digits == 2 || digits == 4;
}

/* "May 19, 2008"; the year stays 0 in "May 19 12:40:41 +0000 2008". */
static bool take_rest_after_month(cursor *text, tv_date *date) {
    take(text, '.');
    skip_spaces(text);
    if (!take_number(text, 2, &date->day)) return false;
    take(text, ',');
    skip_spaces(text);
    cursor year = *text;
    if (take_number(&year, 4, &date->year) == 4) return *text = year, true;
    date->year = 0;
    return true;
}

static bool take_date(cursor *text, written_time *written) {
    tv_date *date = &written->date;
    if (take_word(text,
                  "mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday ") >=
        0) {
        take(text, ',');
        skip_spaces(text);
    }
    if (take_month_name(text, &date->month)) return take_rest_after_month(text, date);
    int first, digits = take_number(text, 8, &first);
    if (digits == 8) return *date = (tv_date){first / 10000, first / 100 % 100, first % 100}, true;
    if (!digits || !take_any(text, "-/. :")) return false;
    char separator = text->at[-1];
    bool named = take_month_name(text, &date->month);
    if (!named && (separator == ' ' || !take_number(text, 2, &date->month))) return false;
    if (!take(text, separator)) return false;
    if (digits == 4) return date->year = first, take_number(text, 2, &date->day);
    date->day = first;
    /* Nobody puts the month first in a date with dots. */
    written->either_way = !named && separator != '.';
    return digits <= 2 && separator != ':' && take_year(text, &date->year);
}

static bool take_clock(cursor *text, int64_t *clock) {
    int hour, minute, second = 0, digits = take_number(text, 2, &hour);
    bool parted = take_any(text, ":.");
    if (!digits || (!parted && digits != 2) || take_number(text, 2, &minute) != 2) return false;
    bool has_second = parted ? take(text, text->at[-3]) : text->at < text->end && tv_is_digit(*text->at);
    if (has_second && take_number(text, 2, &second) != 2) return false;
    int fraction = has_second ? take_fraction(text) : 0;
    skip_spaces(text);
    int half = take_word(text, "am pm ");
    if (half >= 0 && hour > 12) return false;
    if (half >= 0) hour = hour % 12 + 12 * half;
    *clock = hour * TV_HOUR + minute * TV_MINUTE + second * TV_SECOND + fraction;
    return minute < 60 && second <= 60 && (hour < 24 || *clock == TV_DAY);
}

static bool take_written(cursor *text, written_time *written) {
    *written = (written_time){.offset = NO_OFFSET};
    if (!take_date(text, written)) return false;
    if (text->at == text->end) return true;
    take_any(text, "Tt,_");
    skip_spaces(text);
    if (!take_clock(text, &written->clock) || !take_offset(text, &written->offset)) return false;
    skip_spaces(text);
    if (!written->date.year) take_number(text, 4, &written->date.year);
    /* Java and Go add the zone's name to the offset. */
    bool named_too =
        written->offset != NO_OFFSET && text->at < text->end &&
        (*text->at == '[' || (text->at[-1] == ' ' && text->end - text->at > 2 && tv_is_letter(*text->at)));
    return text->at == text->end || named_too;
}

static bool is_date(tv_date date) {
    static const int days[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (date.year < 1800 || date.year > 2199 || date.month < 1 || date.month > 12) return false;
    bool leap = date.year % 4 == 0 && (date.year % 100 || date.year == 2000);
    return date.day >= 1 && date.day <= days[date.month - 1] - (date.month == 2 && !leap);
}

static tv_date turned(tv_date date) {
    return (tv_date){date.year, date.day, date.month};
}

static tv_parsed_time time_of_written(written_time written, const tv_time_rules *rules) {
    tv_parsed_time parsed = {0};
    tv_date_order order = rules->order;
    if (written.either_way && !order)
        order = parsed.shows = written.date.day > 12     ? TV_DAY_FIRST
                               : written.date.month > 12 ? TV_MONTH_FIRST
                                                         : TV_ORDER_UNKNOWN;
    tv_date date = written.either_way && order == TV_MONTH_FIRST ? turned(written.date) : written.date;
    if (!is_date(date)) return (tv_parsed_time){.fault = NO_SUCH_TIME};
    int64_t day = tv_day_of_date(date);
    if (!written.either_way || order || date.day == date.month) {
        parsed.time = instant_of(day * TV_DAY + written.clock, written.offset, rules->zone);
        return parsed;
    }
    /* Days are spaced twice as wide, so that a time past midnight stays with its date. */
    int64_t spaced = day * 2 * TV_DAY + written.clock + 2 * UNSETTLED_BIAS;
    int offset = written.offset == NO_OFFSET && !rules->zone ? 0 : written.offset;
    parsed.time = TV_FIRST_UNSETTLED + (spaced << OFFSET_BITS) + (offset - NO_OFFSET);
    return parsed;
}

int64_t tv_settle_time(int64_t time, tv_date_order order, const tv_zone *zone) {
    int64_t spaced = ((time - TV_FIRST_UNSETTLED) >> OFFSET_BITS) - 2 * UNSETTLED_BIAS;
    int64_t day = tv_floor_divide(spaced, 2 * TV_DAY), clock = spaced - day * 2 * TV_DAY;
    if (order == TV_MONTH_FIRST) day = tv_day_of_date(turned(tv_date_of_day(day)));
    return instant_of(day * TV_DAY + clock, (int)(time % (1 << OFFSET_BITS)) + NO_OFFSET, zone);
}

int64_t tv_time_later(int64_t time, int64_t duration) {
    return time + (tv_is_unsettled(time) ? duration << OFFSET_BITS : duration);
}

static tv_parsed_time checked(long double milliseconds) {
    /* Finer digits are dropped, but not those that a binary fraction merely fell short of. */
    double nudged = (double)(milliseconds + 5e-4L);
    bool fits = fabs(nudged) < 1e15 && tv_is_plausible_time((int64_t)nudged);
    return fits ? (tv_parsed_time){(int64_t)nudged} : (tv_parsed_time){.fault = NO_SUCH_TIME};
}

/* Whole seconds or milliseconds, by far the commonest counts. */
static bool take_plain_count(tv_span text, const tv_time_rules *rules, int64_t *time) {
    if (rules->pattern || rules->count || (text.size > 10 && text.size != 13)) return false;
    *time = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!tv_is_digit(text.bytes[i])) return false;
        *time = *time * 10 + (text.bytes[i] - '0');
    }
    if (*time < INT64_C(100000000000)) *time *= TV_SECOND;
    return tv_is_plausible_time(*time);
}

static bool is_number(tv_span text) {
    size_t points = 0;
    for (size_t i = text.bytes[0] == '-'; i < text.size; i++) {
        char c = text.bytes[i];
        points += c == '.' || c == ',';
        if (!tv_is_digit(c) && c != '.' && c != ',' && (c | 0x20) != 'e' && c != '+') return false;
    }
    return points < 2;
}

static tv_parsed_time time_of_number(char *text, const tv_time_rules *rules) {
    char *point = strpbrk(text, ".,"), *end;
    if (point) *point = '.';
    long double number = strtold(text, &end), size = fabsl(number);
    if (*end || end == text) return (tv_parsed_time){.fault = NO_TIME};
    if (rules->count == TV_COUNT_SECONDS) return checked(number * 1000);
    if (rules->count == TV_COUNT_MILLISECONDS) return checked(number);
    if (rules->count == TV_COUNT_EXCEL_DAYS) {
        tv_parsed_time local = checked(roundl((number - EXCEL_1970) * 86400) * 1000);
        return (tv_parsed_time){instant_of(local.time, NO_OFFSET, rules->zone), .fault = local.fault};
    }
    if (strstr(text, "E+") && strcspn(text, "E") < 9)
        return (tv_parsed_time){.fault =
                                    "has lost its last digits in a spreadsheet; export the column as text"};
    if (point && end - point > 4 && number > EXCEL_1970 && number < EXCEL_2100)
        return (tv_parsed_time){.fault = "may count a spreadsheet's days or seconds; say which with "
                                         "--time-format excel or --time-format seconds"};
    return checked(size < 1e11L   ? number * 1000
                   : size < 1e14L ? number
                   : size < 1e17L ? number / 1e3L
                                  : number / 1e6L);
}

/* strptime has no fractions, so the pattern is taken in two parts, around %f. */
static tv_parsed_time time_by_pattern(const char *text, const tv_time_rules *rules) {
    struct tm parts = {.tm_year = 70, .tm_mday = 1};
    char before[TV_LONGEST_TIME] = {0};
    const char *mark = strstr(rules->pattern, "%f"), *pattern = rules->pattern, *end = text + strlen(text);
    int fraction = 0;
    if (mark) {
        text = strptime(text, memcpy(before, pattern, (size_t)(mark - pattern)), &parts);
        cursor digits = {text ? text : end, end};
        for (int taken = take_number(&digits, 3, &fraction); taken < 3; taken++) fraction *= 10;
        if (text) text = digits.at + strspn(digits.at, "0123456789");
        pattern = mark + 2;
    }
    int hour = parts.tm_hour;
    if (text) text = strptime(text, pattern, &parts);
    cursor rest = {text ? text : end, end};
    if (!mark) fraction = take_fraction(&rest);
    if (mark && strstr(pattern, "%p")) parts.tm_hour = hour % 12 + (strcasestr(end - 2, "pm") ? 12 : 0);
    written_time written = {{parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday},
                            .clock = parts.tm_hour * TV_HOUR + parts.tm_min * TV_MINUTE +
                                     parts.tm_sec * TV_SECOND + fraction};
    if (!text || !take_offset(&rest, &written.offset) || rest.at != end || labs(parts.tm_gmtoff) >= 86400)
        return (tv_parsed_time){.fault = "does not fit --time-format"};
    if (strstr(rules->pattern, "%z")) written.offset = (int)(parts.tm_gmtoff / 60);
    size_t size = strlen(rules->pattern);
    if (rules->pattern[size - 1] == 'Z' && rules->pattern[size - 2] != '%') written.offset = 0;
    return time_of_written(written, rules);
}

tv_parsed_time tv_parse_time(tv_span text, const tv_time_rules *rules) {
    if (!text.size) return (tv_parsed_time){.fault = "is empty"};
    if (text.size >= TV_LONGEST_TIME || memchr(text.bytes, 0, text.size))
        return (tv_parsed_time){.fault = NO_TIME};
    int64_t count;
    if (take_plain_count(text, rules, &count)) return (tv_parsed_time){count};
    bool numeric = is_number(text);
    /* 20230101120000 would be no time as a count, and 202301011200 one in 1976. */
    bool maybe_compact = !rules->count && (text.size == 14 || text.size == 12) &&
                         (tv_starts_with(text, "20") || tv_starts_with(text, "19"));
    if (!rules->pattern && (!numeric || maybe_compact)) {
        cursor reader = {text.bytes, text.bytes + text.size};
        written_time written;
        tv_parsed_time parsed = take_written(&reader, &written) ? time_of_written(written, rules)
                                                                : (tv_parsed_time){.fault = NO_TIME};
        if (!parsed.fault || !numeric) return parsed;
    }
    char copy[TV_LONGEST_TIME] = {0};
    memcpy(copy, text.bytes, text.size);
    return rules->pattern ? time_by_pattern(copy, rules) : time_of_number(copy, rules);
}

bool tv_parse_instant(tv_span text, const tv_zone *zone, int64_t *time) {
    tv_parsed_time parsed = tv_parse_time(text, &(tv_time_rules){zone});
    *time = parsed.time;
    return !parsed.fault && !tv_is_unsettled(parsed.time);
}

tv_status tv_time_rules_of(tv_context *ctx, const char *format, const tv_zone *zone, tv_time_rules *rules) {
    *rules = (tv_time_rules){zone && (zone->count || zone->offsets[0]) ? zone : NULL};
    if (!format) return TV_OK;
    tv_span word = tv_span_of(format);
    rules->order = (tv_date_order)(tv_word_index(word, "day-first month-first ") + 1);
    rules->count = (tv_time_count)(tv_word_index(word, "seconds milliseconds excel ") + 1);
    if (strcmp(format, "%s") == 0) rules->count = TV_COUNT_SECONDS;
    if (rules->order || rules->count || tv_word_index(word, "iso iso8601 epoch ") >= 0) return TV_OK;
    if (!strchr(format, '%') || word.size < 2 || word.size >= TV_LONGEST_TIME || strstr(format, "%s") ||
        strstr(format, "%Z"))
        return tv_fail(
            ctx, TV_BAD_USAGE,
            "--time-format: '%.80s' is not day-first, month-first, seconds, milliseconds, excel, or a "
            "pattern such as '%%d/%%m/%%Y %%H:%%M' (without %%s and %%Z)",
            format);
    rules->pattern = format;
    return TV_OK;
}
