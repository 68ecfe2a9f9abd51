#include "io/formats/fixes.h"

#include "io/coordinate.h"

tv_status tv_fixes_open_as_told(tv_scope *scope, const tv_source *source, const char *format,
                                tv_fixes *fixes) {
    *fixes = (tv_fixes){*source, scope, .format = format, .person = tv_span_of(""), .trip = tv_span_of("")};
    return tv_sink_open(scope, &fixes->source, &fixes->sink);
}

tv_status tv_fixes_open(tv_scope *scope, const tv_source *source, const char *format, tv_fixes *fixes) {
    TV_TRY(tv_fixes_open_as_told(scope, source, format, fixes));
    fixes->sink->crs = NULL;
    fixes->sink->times = (tv_time_rules){fixes->sink->times.zone};
    return TV_OK;
}

tv_status tv_fixes_close(tv_fixes *fixes, const char *cause) {
    if (!fixes->taken) return tv_source_pass_over(&fixes->source, "%s", cause);
    for (size_t i = 0; i < fixes->skipped; i++) tv_sink_skip(fixes->sink);
    return fixes->described ? TV_OK : tv_source_describe(&fixes->source, fixes->format, fixes->person_rule);
}

tv_status tv_fixes_add(tv_fixes *fixes, int64_t time, double lon, double lat) {
    tv_position position;
    fixes->taken++;
    if (!tv_sink_position(fixes->sink, fixes->line, lon, lat, &position)) return TV_OK;
    return tv_sink_add(fixes->sink, fixes->person, fixes->trip, time, position);
}

bool tv_fixes_time(tv_fixes *fixes, tv_span text, int64_t *time) {
    return tv_sink_time(fixes->sink, fixes->line, text, time) || (fixes->taken++, false);
}

bool tv_fixes_numbers(tv_fixes *fixes, tv_span lon_text, tv_span lat_text, double *lon, double *lat) {
    if (tv_parse_coordinate(lon_text, lon) && tv_parse_coordinate(lat_text, lat)) return true;
    tv_sink_reject(fixes->sink, fixes->line, "the latitude '%.*s' or the longitude '%.*s' is not a number",
                   TV_SHOWN(lat_text), TV_SHOWN(lon_text));
    fixes->taken++;
    return false;
}

tv_status tv_fixes_add_text(tv_fixes *fixes, tv_span time, tv_span lon, tv_span lat) {
    int64_t instant;
    double x, y;
    if (tv_is_missing(time) || tv_is_missing(lon) || tv_is_missing(lat)) return fixes->skipped++, TV_OK;
    if (!tv_fixes_time(fixes, time, &instant) || !tv_fixes_numbers(fixes, lon, lat, &x, &y)) return TV_OK;
    return tv_fixes_add(fixes, instant, x, y);
}

void tv_fixes_reject(tv_fixes *fixes, size_t count, const char *cause) {
    for (size_t i = 0; i < count; i++) tv_sink_reject(fixes->sink, fixes->line, "%s", cause);
    fixes->taken += count;
}
