/* Times from text. */
#pragma once

#include "base/calendar.h"
#include "base/text.h"

/* One ISO 8601 or epoch time, as in an option or a request. One with no offset is taken in `zone`. */
bool tv_parse_instant(tv_span text, const tv_zone *zone, int64_t *time);

enum { TV_LONGEST_TIME = 80 }; /* in bytes, with a terminator */

typedef enum { TV_ORDER_UNKNOWN, TV_DAY_FIRST, TV_MONTH_FIRST } tv_date_order;
typedef enum { TV_COUNT_BY_SIZE, TV_COUNT_SECONDS, TV_COUNT_MILLISECONDS, TV_COUNT_EXCEL_DAYS } tv_time_count;

typedef struct {
    const tv_zone *zone; /* of times with no offset; NULL is UTC */
    const char *pattern; /* for strptime, or NULL */
    tv_date_order order; /* of dates that end in the year */
    tv_time_count count; /* what a bare number counts */
} tv_time_rules;

/* `format` is the value of --time-format, or NULL. */
tv_status tv_time_rules_of(tv_context *ctx, const char *format, const tv_zone *zone, tv_time_rules *rules);

typedef struct {
    int64_t time;
    tv_date_order shows; /* what the text proves, as 13/02/2024 does */
    const char *fault;   /* NULL, or why it is no time, to follow the quoted text in a message */
} tv_parsed_time;

/* From 1800 to 2199, give or take a day. */
static inline bool tv_is_plausible_time(int64_t time) {
    return time > -62092 * TV_DAY && time < 84007 * TV_DAY;
}

/* Years from 1800 to 2199. A date that reads both ways, as 01/02/2024 does, gives an unsettled time. */
tv_parsed_time tv_parse_time(tv_span text, const tv_time_rules *rules);
/* What follows the seconds of a time that is `local` so far: a fraction, an offset, both or neither. */
bool tv_parse_time_ending(tv_span text, const tv_zone *zone, int64_t local, int64_t *time);

/* An unsettled time lies above every real one, and holds the date as if its day came first. */
#define TV_FIRST_UNSETTLED (INT64_C(1) << 62)
static inline bool tv_is_unsettled(int64_t time) {
    return time >= TV_FIRST_UNSETTLED;
}
int64_t tv_settle_time(int64_t time, tv_date_order order, const tv_zone *zone);
/* Any time, moved on. An unsettled one can move by up to a day in all. */
int64_t tv_time_later(int64_t time, int64_t duration);
