#include "base/calendar.h"

#include <glib.h>
#include <string.h>

/* Dates are counted in 400-year eras whose years begin in March, which puts the leap day last. */
enum { ERA_DAYS = 146097, DAYS_BEFORE_1970 = 719468 };

int64_t tv_day_of_date(tv_date date) {
    int64_t year = date.year - (date.month <= 2), era = tv_floor_divide(year, 400), in_era = year - era * 400;
    int64_t in_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    return era * ERA_DAYS + in_era * 365 + in_era / 4 - in_era / 100 + in_year - DAYS_BEFORE_1970;
}

tv_date tv_date_of_day(int64_t day) {
    int64_t era = tv_floor_divide(day + DAYS_BEFORE_1970, ERA_DAYS);
    unsigned in_era = (unsigned)(day + DAYS_BEFORE_1970 - era * ERA_DAYS);
    unsigned year = (in_era - in_era / 1460 + in_era / 36524 - in_era / (ERA_DAYS - 1)) / 365;
    unsigned in_year = in_era - (365 * year + year / 4 - year / 100), from_march = (5 * in_year + 2) / 153;
    int month = (int)((from_march + 2) % 12 + 1);
    return (tv_date){(int)(era * 400 + year + (month <= 2)), month,
                     (int)(in_year - (153 * from_march + 2) / 5 + 1)};
}

static inline char *put_digits(char *out, unsigned value, int digits, char after) {
    for (int i = digits - 1; i >= 0; i--, value /= 10) out[i] = (char)('0' + value % 10);
    out[digits] = after;
    return out + digits + 1;
}

size_t tv_write_time(char *out, int64_t time) {
    tv_date date = tv_date_of_day(tv_day_of(time));
    unsigned clock = (unsigned)tv_time_of_day(time), seconds = clock / 1000, fraction = clock % 1000;
    char *at = put_digits(out, (unsigned)date.year, 4, '-');
    at = put_digits(at, (unsigned)date.month, 2, '-');
    at = put_digits(at, (unsigned)date.day, 2, 'T');
    at = put_digits(at, seconds / 3600, 2, ':');
    at = put_digits(at, seconds / 60 % 60, 2, ':');
    at = put_digits(at, seconds % 60, 2, fraction ? '.' : 'Z');
    if (fraction) at = put_digits(at, fraction, 3, 'Z');
    return (size_t)(at - out);
}

static int interval_at(GTimeZone *rules, int64_t second) {
    return g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, second);
}

static int32_t offset_at(GTimeZone *rules, int64_t second) {
    return g_time_zone_get_offset(rules, interval_at(rules, second)) * (int32_t)TV_SECOND;
}

/* GLib searches its changes one by one for each time, so they are found once, by halving. */
static void collect_changes(GTimeZone *rules, int64_t from, int64_t to, tv_zone *zone) {
    if (interval_at(rules, from) == interval_at(rules, to) || zone->count == TV_ZONE_CHANGES) return;
    if (to - from == 1) {
        zone->changes[zone->count++] = to * TV_SECOND;
        zone->offsets[zone->count] = offset_at(rules, to);
        return;
    }
    collect_changes(rules, from, from + (to - from) / 2, zone);
    collect_changes(rules, from + (to - from) / 2, to, zone);
}

tv_status tv_zone_load(tv_context *ctx, const char *name, tv_zone *zone) {
    memset(zone, 0, sizeof *zone);
    if (!name || strcmp(name, "UTC") == 0) return TV_OK;
    /* GLib would also take a path, or a POSIX rule such as UTC+2, whose sign is the opposite of what people
     * mean. */
    bool is_name =
        g_ascii_isalpha(name[0]) && !strchr(name, '.') && (strchr(name, '/') || !strpbrk(name, "0123456789"));
    GTimeZone *rules = is_name ? g_time_zone_new_identifier(name) : NULL;
    if (!rules)
        return tv_fail(ctx, TV_BAD_USAGE, "--tz: '%s' is not an IANA time zone, such as Europe/Berlin", name);
    int64_t from = tv_day_of_date((tv_date){1900, 1, 1}) * 86400,
            to = tv_day_of_date((tv_date){2100, 1, 1}) * 86400;
    zone->offsets[0] = offset_at(rules, from);
    collect_changes(rules, from, to, zone);
    g_time_zone_unref(rules);
    return TV_OK;
}

static int changes_until(const tv_zone *zone, int64_t time) {
    int low = 0;
    for (int left = zone->count; left > 0; left /= 2)
        if (zone->changes[low + left / 2] <= time) low += left - left / 2;
    return low;
}

int64_t tv_to_local(const tv_zone *zone, int64_t time) {
    return time + zone->offsets[changes_until(zone, time)];
}

int64_t tv_from_local(const tv_zone *zone, int64_t local) {
    int at = changes_until(zone, local - TV_DAY);
    while (at < zone->count && local - TV_MAX(zone->offsets[at], zone->offsets[at + 1]) >= zone->changes[at])
        at++;
    return local - zone->offsets[at];
}
