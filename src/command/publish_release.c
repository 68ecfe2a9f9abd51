#include "command/publish.h"

#include "release/receipt.h"

static const char COARSE[] = "The data is small for this epsilon, so this release is coarse: trust its busy "
                             "places and its total, but not single routes.";

static int64_t time_at(const tv_timetable *times, size_t timestamp) {
    int64_t time = times->first + (int64_t)timestamp * times->step;
    return times->typical ? time % TV_DAY : time;
}

static json_t *time_label(const tv_timetable *times, size_t timestamp) {
    int64_t time = time_at(times, timestamp);
    if (times->typical) return json_sprintf("%02d:%02d", (int)(time / TV_HOUR), (int)(time / TV_MINUTE % 60));
    char text[TV_TIME_TEXT];
    return json_stringn(text, tv_write_time(text, time));
}

static int64_t total_of(const tv_publication *publication) {
    int64_t total = 0;
    for (size_t r = 0; r < publication->route_count; r++) total += publication->routes[r].count;
    return total;
}

static double roughly(double metres) {
    double step = metres < 1000 ? 50 : 100;
    return fmax(step, round(metres / step) * step);
}

static json_t *settings_of(const tv_publication *publication, const char *zone_name) {
    const tv_timetable *times = &publication->times;
    return json_pack("{ss so so sI ss sI sI}", "time", times->typical ? "typical day" : "one stretch", "from",
                     time_label(times, 0), "to", time_label(times, times->count - 1), "every_s",
                     (json_int_t)(times->step / TV_SECOND), "time_zone",
                     times->typical && zone_name ? zone_name : "UTC", "max_gap_s",
                     (json_int_t)(publication->max_gap / TV_SECOND), "max_days",
                     (json_int_t)publication->most_days);
}

static json_t *results_of(const tv_publication *publication, bool by_trip) {
    const char *units = by_trip ? "trips" : "people", *unit = by_trip ? "trip" : "person";
    double distance = roughly(publication->typical_distance);
    json_t *count = json_sprintf(
        "A count is the number of %s nearest to that route, among the routes listed. It does not say that "
        "any took exactly this way: by a noisy measurement, a %s is typically %.3g km from their route.%s",
        units, unit, distance / 1000,
        publication->times.typical && !by_trip ? " Each person counts once, shared equally among their days."
                                               : "");
    return json_pack(
        "{so ss ss sI sI sI sI sI sf sf}", "count", count, "interval",
        "Low and high hold that number about 19 times in 20. They allow for the noise, and not for how well "
        "a route stands for those nearest to it. A route whose low is 0 may have none.",
        "positions",
        "Positions are the centres of noisy clusters. An empty one means absent: not recorded "
        "then, or outside the region.",
        "total", (json_int_t)total_of(publication), "routes", (json_int_t)publication->route_count,
        "routes_above_threshold", (json_int_t)publication->taken_count, "clusters",
        (json_int_t)publication->cluster_count, "grids", (json_int_t)publication->period_count,
        "typical_distance_m", distance, "absence_distance_m", round(publication->absence_distance));
}

tv_status tv_publication_receipt(tv_scope *scope, const tv_session *session,
                                 const tv_publication *publication, const char *zone_name, json_t **receipt) {
    tv_promise promise = {.mechanism = "publish", .settings = settings_of(publication, zone_name)};
    TV_TRY(tv_json_own(scope, promise.settings));
    promise.results = results_of(publication, tv_session_privacy(session).unit == TV_UNIT_TRIP);
    TV_TRY(tv_json_own(scope, promise.results));
    if (publication->coarse) TV_JSON_SET(scope->ctx, promise.results, "caution", json_string(COARSE));
    return tv_receipt_of_session(scope, session, &publication->location, &promise, receipt);
}

static tv_status add_sheets(tv_result *result, const tv_publication *publication) {
    enum { ROUTE, COUNT, TIME, LOW, HIGH, COLUMNS };
    const tv_timetable *times = &publication->times;
    size_t rows = publication->route_count * times->count;
    int64_t *column[COLUMNS];
    tv_position *position;
    for (size_t c = 0; c < COLUMNS; c++) TV_ALLOC(result->scope, column[c], rows);
    TV_ALLOC(result->scope, position, rows);
    for (size_t r = 0, row = 0; r < publication->route_count; r++)
        for (size_t t = 0; t < times->count; t++, row++) {
            const tv_published_route *route = &publication->routes[r];
            column[ROUTE][row] = (int64_t)r + 1, column[TIME][row] = time_at(times, t);
            column[COUNT][row] = route->count, column[LOW][row] = route->low, column[HIGH][row] = route->high;
            position[row] = route->positions[t];
        }
    tv_sheet sheet = TV_SHEET(rows, {"route", TV_COLUMN_INTEGER, column[ROUTE], .per_line = true},
                              {"count", TV_COLUMN_INTEGER, column[COUNT], .per_line = true},
                              {"time", times->typical ? TV_COLUMN_CLOCK : TV_COLUMN_TIME, column[TIME]},
                              {"", TV_COLUMN_POSITION, position},
                              {"low", TV_COLUMN_INTEGER, column[LOW], .per_line = true},
                              {"high", TV_COLUMN_INTEGER, column[HIGH], .per_line = true});
    TV_TRY(tv_result_add_sheet(result, "routes.csv", sheet));
    return tv_result_add_sheet(result, "routes.geojson", sheet);
}

/* The page gets each distinct position once, and each route as their numbers, with -1 for absence. */
static tv_status add_page_route(tv_interner *known, const tv_published_route *route, size_t timestamps,
                                json_t *data) {
    tv_context *ctx = known->scope->ctx;
    json_t *path = json_array(), *places = json_object_get(data, "places");
    TV_JSON_PUSH(ctx, json_object_get(data, "routes"),
                 json_pack("{sI sI sI so}", "count", (json_int_t)route->count, "low", (json_int_t)route->low,
                           "high", (json_int_t)route->high, "path", path));
    for (const tv_position *at = route->positions; at < route->positions + timestamps; at++) {
        uint32_t place = TV_NONE;
        if (!tv_is_nowhere(*at)) TV_TRY(tv_intern(known, at, sizeof *at, &place));
        if (known->count > json_array_size(places))
            TV_JSON_PUSH(ctx, places, json_pack("[ff]", tv_degrees(at->lat), tv_degrees(at->lon)));
        TV_JSON_PUSH(ctx, path, json_integer(place == TV_NONE ? -1 : (json_int_t)place));
    }
    return TV_OK;
}

tv_status tv_release_publication(tv_result *result, const tv_publication *publication, json_t *receipt) {
    TV_SCOPE(scratch, result->scope->ctx);
    const tv_timetable *times = &publication->times;
    tv_interner known = tv_interner_new(scratch);
    json_t *data = json_pack("{s[] s[] s[]}", "times", "places", "routes");
    TV_TRY(tv_json_own(scratch, data));
    for (size_t t = 0; t < times->count; t++)
        TV_JSON_PUSH(scratch->ctx, json_object_get(data, "times"), time_label(times, t));
    for (size_t r = 0; r < publication->route_count; r++)
        TV_TRY(add_page_route(&known, &publication->routes[r], times->count, data));
    TV_TRY(add_sheets(result, publication));
    tv_notice(scratch->ctx, "%zu routes over %zu timestamps; their counts add up to %lld.",
              publication->route_count, times->count, (long long)total_of(publication));
    if (publication->coarse)
        tv_notice(scratch->ctx, "%s Thousands of people, or fewer timestamps, give detail.", COARSE);
    return tv_result_finish_release(result, receipt, "publish", data);
}
