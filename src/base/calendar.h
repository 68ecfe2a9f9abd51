/* Instants are milliseconds since 1970 UTC. A local time is the same count on a zone's wall clock. */
#pragma once

#include "base/scope.h"

#define TV_SECOND INT64_C(1000)
#define TV_MINUTE (60 * TV_SECOND)
#define TV_HOUR (60 * TV_MINUTE)
#define TV_DAY (24 * TV_HOUR)

typedef struct {
    int year, month, day;
} tv_date;

static inline int64_t tv_floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}
static inline int64_t tv_day_of(int64_t time) {
    return tv_floor_divide(time, TV_DAY);
}
static inline int64_t tv_time_of_day(int64_t time) {
    return time - tv_day_of(time) * TV_DAY;
}
/* Monday is 0. */
static inline int tv_weekday_of(int64_t time) {
    return (int)((tv_day_of(time) % 7 + 10) % 7);
}

/* Dates are counted in years that begin in March, which puts the leap day last. The count starts 80 cycles of
 * 400 years before the year 0, so that it is unsigned and divides quickly; dates within that span are right.
 */
enum {
    TV_CYCLE_DAYS = 146097,
    TV_YEARS_BEFORE_0 = 80 * 400,
    TV_DAYS_BEFORE_1970 = 80 * TV_CYCLE_DAYS + 719468
};

static inline int64_t tv_day_of_date(tv_date date) {
    uint32_t early = date.month <= 2, year = (uint32_t)date.year + TV_YEARS_BEFORE_0 - early;
    uint32_t from_march = (uint32_t)date.month + 12 * early - 3;
    uint32_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * from_march + 2) / 5;
    return (int64_t)days + date.day - 1 - TV_DAYS_BEFORE_1970;
}

static inline tv_date tv_date_of_day(int64_t day) {
    uint32_t quarters = 4 * (uint32_t)(day + TV_DAYS_BEFORE_1970) + 3,
             in_century = quarters % TV_CYCLE_DAYS | 3;
    uint32_t year = quarters / TV_CYCLE_DAYS * 100 + in_century / 1461, in_year = in_century % 1461 / 4;
    uint32_t from_march = (5 * in_year + 2) / 153, early = from_march >= 10;
    return (tv_date){(int)(year + early) - TV_YEARS_BEFORE_0, (int)(from_march + 3 - 12 * early),
                     (int)(in_year - (153 * from_march + 2) / 5 + 1)};
}

enum { TV_TIME_TEXT = 25 };
/* Writes ISO 8601 with Z, and a fraction only where there is one, for the years 0 to 9999. Gives the length,
 * and does not terminate. */
size_t tv_write_time(char *out, int64_t time);

/* A time zone holds no pointer, so a plan can carry it. Zeroed is UTC. */
enum { TV_ZONE_CHANGES = 512 };
typedef struct {
    int count;
    int32_t offsets[TV_ZONE_CHANGES + 1]; /* offsets[i] holds before changes[i] */
    int64_t changes[TV_ZONE_CHANGES];
} tv_zone;

/* From an IANA name, with the changes from 1900 to 2100. NULL is UTC. */
tv_status tv_zone_load(tv_context *ctx, const char *name, tv_zone *zone);
int64_t tv_to_local(const tv_zone *zone, int64_t time);
/* Of a wall-clock time that occurs twice, the first; one that is skipped keeps the earlier offset. */
int64_t tv_from_local(const tv_zone *zone, int64_t local);
