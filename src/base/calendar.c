#include "base/calendar.h"

#include <glib.h>
#include <string.h>

#include "base/digits.h"

static inline char *put_field(char *out, uint32_t value, int digits, char after) {
    tv_put_digits(out, value, digits)[0] = after;
    return out + digits + 1;
}

size_t tv_write_time(char *out, int64_t time) {
    tv_date date = tv_date_of_day(tv_day_of(time));
    unsigned clock = (unsigned)tv_time_of_day(time), seconds = clock / 1000, fraction = clock % 1000;
    char *at = put_field(out, (unsigned)date.year, 4, '-');
    at = put_field(at, (unsigned)date.month, 2, '-');
    at = put_field(at, (unsigned)date.day, 2, 'T');
    at = put_field(at, seconds / 3600, 2, ':');
    at = put_field(at, seconds / 60 % 60, 2, ':');
    at = put_field(at, seconds % 60, 2, fraction ? '.' : 'Z');
    if (fraction) at = put_field(at, fraction, 3, 'Z');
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
