#include "mech/flows/periods.h"

#include <string.h>

static const struct {
    const char *name;
    uint32_t values;
} KINDS[] = {[TV_BY_HOUR] = {"hour", 24}, [TV_BY_WEEKDAY] = {"weekday", 7}, [TV_BY_MONTH] = {"month", 12}};

const char *tv_period_name(tv_period_kind kind) {
    return KINDS[kind].name;
}

static bool add_kind(tv_periods *periods, const char *name, size_t length) {
    tv_period_kind kind = 0;
    while (kind < TV_PERIOD_KINDS &&
           (strlen(KINDS[kind].name) != length || strncmp(KINDS[kind].name, name, length) != 0))
        kind++;
    if (kind == TV_PERIOD_KINDS) return false;
    for (size_t i = 0; i < periods->count; i++)
        if (periods->kinds[i] == kind) return false;
    periods->kinds[periods->count++] = kind;
    return true;
}

tv_status tv_periods_parse(tv_context *ctx, const char *text, tv_periods *periods) {
    *periods = (tv_periods){0};
    for (const char *name = text; name;) {
        size_t length = strcspn(name, ",");
        if (!add_kind(periods, name, length))
            return tv_fail(
                ctx, TV_BAD_USAGE,
                "--by takes any of hour, weekday and month, each once and with commas between; got '%s'",
                text);
        name = name[length] ? name + length + 1 : NULL;
    }
    return TV_OK;
}

uint32_t tv_period_count(const tv_periods *periods) {
    uint32_t count = 1;
    for (size_t i = 0; i < periods->count; i++) count *= KINDS[periods->kinds[i]].values;
    return count;
}

static uint32_t value_at(tv_period_kind kind, int64_t local_time) {
    if (kind == TV_BY_HOUR) return (uint32_t)(tv_time_of_day(local_time) / TV_HOUR);
    if (kind == TV_BY_WEEKDAY) return (uint32_t)tv_weekday_of(local_time);
    return (uint32_t)tv_date_of_day(tv_day_of(local_time)).month - 1;
}

uint32_t tv_period_at(const tv_periods *periods, int64_t local_time) {
    uint32_t period = 0;
    for (size_t i = 0; i < periods->count; i++)
        period = period * KINDS[periods->kinds[i]].values + value_at(periods->kinds[i], local_time);
    return period;
}

uint32_t tv_period_part(const tv_periods *periods, uint32_t period, size_t which) {
    for (size_t i = periods->count - 1; i > which; i--) period /= KINDS[periods->kinds[i]].values;
    return period % KINDS[periods->kinds[which]].values;
}
