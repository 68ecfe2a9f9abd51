#include "base/option.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/calendar.h"

typedef struct {
    const char *suffix;
    double size;
} unit;

/* The first unit whose size fits is the one that messages use. */
static const unit plain_units[] = {{"", 1}, {0}};
static const unit distance_units[] = {{"km", 1000}, {"m", 1}, {"mi", 1609.344}, {"ft", 0.3048}, {0}};
static const unit duration_units[] = {{"d", TV_DAY},    {"h", TV_HOUR},   {"min", TV_MINUTE},
                                      {"s", TV_SECOND}, {"m", TV_MINUTE}, {0}};
static const unit byte_units[] = {{"GB", 1e9},     {"MB", 1e6},     {"G", 1e9}, {"M", 1e6},
                                  {"GiB", 0x1p30}, {"MiB", 0x1p20}, {0}};

static const struct {
    const unit *units;
    const char *wanted;
    bool whole;
} quantities[] = {
    [TV_OPTION_INTEGER] = {plain_units, "a whole number", true},
    [TV_OPTION_NUMBER] = {plain_units, "a number", false},
    [TV_OPTION_DISTANCE] = {distance_units, "a distance with its unit, such as 200m or 1.5km,", false},
    [TV_OPTION_DURATION] = {duration_units, "a duration with its unit, such as 90s, 10min or 2h,", true},
    [TV_OPTION_BYTES] = {byte_units, "a size with its unit, such as 500MB or 2GB,", true},
};

static const unit *unit_to_show(const unit *units, double amount) {
    for (const unit *u = units; u->suffix; u++)
        if (amount >= u->size) return u;
    return units;
}

static double read_quantity(const unit *units, const char *value) {
    char *rest;
    double number = strtod(value, &rest);
    if (rest == value) return NAN;
    rest += strspn(rest, " ");
    for (const unit *u = units; u->suffix; u++)
        if (strcasecmp(rest, u->suffix) == 0) return number * u->size;
    return number == 0 && !*rest ? 0 : NAN;
}

static tv_status parse_quantity(tv_context *ctx, const tv_option *option, const char *value, void *field) {
    const unit *units = quantities[option->kind].units;
    double amount = read_quantity(units, value);
    bool fractional = option->kind == TV_OPTION_INTEGER && amount != floor(amount);
    if (!(amount >= option->low && amount <= option->high) || fractional) {
        const unit *low = unit_to_show(units, option->low), *high = unit_to_show(units, option->high);
        return tv_fail(ctx, TV_BAD_USAGE, "--%s takes %s from %.10g%s to %.10g%s, not '%s'",
                       option->info.name, quantities[option->kind].wanted, option->low / low->size,
                       low->suffix, option->high / high->size, high->suffix, value);
    }
    if (quantities[option->kind].whole)
        *(int64_t *)field = llround(amount);
    else
        *(double *)field = amount;
    return TV_OK;
}

static tv_status parse_choice(tv_context *ctx, const char *name, const char *choices, const char *value,
                              int *choice) {
    int position = 0;
    for (const char *at = choices; *at; position++) {
        size_t length = strcspn(at, "|");
        if (strlen(value) == length && strncasecmp(at, value, length) == 0) return *choice = position, TV_OK;
        at += length + (at[length] == '|');
    }
    return tv_fail(ctx, TV_BAD_USAGE, "--%s takes %s, not '%s'", name, choices, value);
}

static tv_status parse_text(tv_scope *scope, const tv_option *option, const char *value, const char **text) {
    if (!*value) return tv_fail(scope->ctx, TV_BAD_USAGE, "--%s cannot be empty", option->info.name);
    *text = tv_copy_text(scope, value, strlen(value));
    return *text ? TV_OK : TV_FAILED;
}

tv_status tv_option_parse(tv_scope *scope, const tv_option *option, const char *value, void *settings) {
    void *field = (char *)settings + option->offset;
    int choice;
    const char *path;
    switch (option->kind) {
    case TV_OPTION_FLAG:
        TV_TRY(parse_choice(scope->ctx, option->info.name, "false|true", value, &choice));
        *(bool *)field = choice;
        return TV_OK;
    case TV_OPTION_TEXT:
        return parse_text(scope, option, value, field);
    case TV_OPTION_PATHS:
        TV_TRY(parse_text(scope, option, value, &path));
        TV_PUSH(scope, *(tv_paths *)field, path);
        return TV_OK;
    case TV_OPTION_CHOICE:
        return parse_choice(scope->ctx, option->info.name, option->info.value, value, field);
    default:
        return parse_quantity(scope->ctx, option, value, field);
    }
}

tv_status tv_option_defaults(tv_scope *scope, const tv_option *table, void *settings) {
    for (const tv_option *option = table; option->info.name; option++)
        if (option->info.fallback) TV_TRY(tv_option_parse(scope, option, option->info.fallback, settings));
    return TV_OK;
}
