/* Google's location exports: Records.json, the semantic history and Timeline Edits.json of Takeout, and the
 * Timeline that Android and iOS export. A visit or an activity gives a fix at its start and one at its end.
 */
#include "io/coordinate.h"
#include "io/formats/dialect.h"
#include "io/words.h"

static tv_span time_of(tv_value object) {
    return tv_text_of(tv_either_member(object, "timestamp", "timestampMs"));
}

/* Some exports wrote negative numbers as if they had no sign. */
static double degrees_of(double e7) {
    return (e7 > INT32_MAX && e7 <= UINT32_MAX ? e7 - 0x1p32 : e7) / TV_E7;
}

/* From numbers in E7, or from "52.5°, 13.4°" or "geo:52.5,13.4", which may be an object's `latLng`. Skips or
 * rejects the fix where it gives false. */
static bool take_position(tv_fixes *fixes, tv_value place, double *lon, double *lat) {
    tv_span fields[2] = {tv_text_of(tv_either_member(place, "latitudeE7", "latE7")),
                         tv_text_of(tv_either_member(place, "longitudeE7", "lngE7"))};
    bool in_e7 = fields[0].size;
    if (!in_e7) {
        tv_span text =
            tv_text_of(tv_kind_of(place) == TV_OBJECT ? tv_either_member(place, "latLng", "LatLng") : place);
        tv_split_fields(tv_span_after(text, tv_starts_with(text, "geo:") ? 4 : 0), fields, TV_COUNT(fields));
    }
    if (!fields[0].size) return fixes->skipped++, false;
    if (!tv_fixes_numbers(fixes, fields[1], fields[0], lon, lat)) return false;
    if (in_e7) *lon = degrees_of(*lon), *lat = degrees_of(*lat);
    return true;
}

static tv_status add_later(tv_fixes *fixes, tv_span time, int64_t delay, tv_value place) {
    int64_t instant;
    double lon, lat;
    if (!time.size) return fixes->skipped++, TV_OK;
    if (!take_position(fixes, place, &lon, &lat) || !tv_fixes_time(fixes, time, &instant)) return TV_OK;
    if (tv_is_unsettled(instant)) return tv_fixes_reject(fixes, 1, "the time is not in ISO 8601"), TV_OK;
    return tv_fixes_add(fixes, instant + delay, lon, lat);
}

static tv_status add(tv_fixes *fixes, tv_span time, tv_value place) {
    return add_later(fixes, time, 0, place);
}

static tv_status take_timeline_object(tv_fixes *fixes, tv_value object) {
    tv_value duration = tv_member(object, "duration");
    TV_TRY(add(fixes, tv_text_of(tv_either_member(duration, "startTimestamp", "startTimestampMs")),
               tv_either_member(object, "startLocation", "location")));
    TV_TRY(add(fixes, tv_text_of(tv_either_member(duration, "endTimestamp", "endTimestampMs")),
               tv_either_member(object, "endLocation", "location")));
    tv_value points = tv_member(tv_member(object, "simplifiedRawPath"), "points");
    for (tv_value point = tv_first_in(points); point.node; point = tv_next_in(points, point))
        TV_TRY(add(fixes, time_of(point), point));
    return TV_OK;
}

static tv_status take_path_point(tv_fixes *fixes, tv_span start, tv_value point) {
    tv_span offset = tv_member_text(point, "durationMinutesOffsetFromStartTime");
    if (!offset.size) return add(fixes, tv_member_text(point, "time"), tv_member(point, "point"));
    double minutes;
    if (!tv_parse_coordinate(offset, &minutes) || fabs(minutes) > 1e6)
        return tv_fixes_reject(fixes, 1, "an offset is no number of minutes"), TV_OK;
    return add_later(fixes, start, llround(minutes * TV_MINUTE), tv_member(point, "point"));
}

static tv_status take_segment(tv_fixes *fixes, tv_value times, tv_value segment) {
    tv_span start = tv_member_text(times, "startTime"), end = tv_member_text(times, "endTime");
    tv_value path = tv_member(segment, "timelinePath"), activity = tv_member(segment, "activity");
    for (tv_value point = tv_first_in(path); point.node; point = tv_next_in(path, point))
        TV_TRY(take_path_point(fixes, start, point));
    tv_value place = tv_member(tv_member(tv_member(segment, "visit"), "topCandidate"), "placeLocation");
    if (!place.node && !activity.node) return TV_OK;
    TV_TRY(add(fixes, start, place.node ? place : tv_member(activity, "start")));
    return add(fixes, end, place.node ? place : tv_member(activity, "end"));
}

static bool is_record(tv_value item) {
    return tv_either_member(item, "latitudeE7", "deviceTag").node && time_of(item).size;
}

static tv_value timeline_object_in(tv_value item) {
    return tv_either_member(item, "placeVisit", "activitySegment");
}

static bool is_segment(tv_value item) {
    tv_value part = tv_either_member(item, "visit", "activity");
    return tv_member(item, "startTime").node &&
           (tv_member(item, "timelinePath").node || tv_member(part, "topCandidate").node ||
            (tv_member(part, "start").node && tv_member(part, "end").node));
}

/* Timeline Edits.json has the times around the segment. */
static tv_value edit_in(tv_value item) {
    return tv_either_member(item, "userEditedSemanticSegment", "inferredSemanticSegment");
}

static tv_value signal_in(tv_value item) {
    tv_value position = tv_member(item, "position");
    if (tv_either_member(position, "LatLng", "latLng").node) return position;
    return tv_member(tv_member(tv_member(item, "rawSignal"), "signal"), "position");
}

static tv_status claims(tv_json_reading *in, const tv_item *item, bool *claimed) {
    (void)in;
    tv_value value = item->value;
    *claimed = is_record(value) || timeline_object_in(value).node || is_segment(value) ||
               signal_in(value).node || edit_in(value).node;
    return TV_OK;
}

static tv_status begin(tv_json_reading *in, const tv_source *source, const tv_item *item) {
    return tv_fixes_open(in->properties.scope, source,
                         is_record(item->value)                 ? "Google's location records"
                         : timeline_object_in(item->value).node ? "Google's semantic location history"
                                                                : "Google's Timeline",
                         &in->fixes);
}

static tv_status take(tv_json_reading *in, const tv_item *item) {
    tv_value value = item->value;
    if (is_record(value)) return add(&in->fixes, time_of(value), value);
    if (timeline_object_in(value).node) return take_timeline_object(&in->fixes, timeline_object_in(value));
    if (is_segment(value)) return take_segment(&in->fixes, value, value);
    tv_value edit = edit_in(value);
    if (edit.node) return take_segment(&in->fixes, edit, tv_member(edit, "segment"));
    tv_value signal = signal_in(value), point = tv_member(signal, "point");
    return add(&in->fixes, time_of(signal), point.node ? point : signal);
}

const tv_json_dialect tv_google_dialect = {claims, begin, take,
                                           "no entry of this Google export has a time and a position"};
