/* The Mobility Data Specification: trips with a route (up to version 1), and trips with two ends and the
 * telemetry between them (from version 2). MDS names vehicles and never riders, so nobody knows who is who.
 */
#include "io/formats/dialect.h"

static tv_status claims(tv_json_reading *in, const tv_item *item, bool *claimed) {
    (void)in;
    tv_value value = item->value;
    *claimed =
        tv_member(tv_member(value, "route"), "features").node ||
        (tv_member(value, "trip_id").node && tv_member(tv_member(value, "start_location"), "lng").node) ||
        (tv_member(value, "trip_ids").node && tv_member(tv_member(value, "location"), "lng").node);
    return TV_OK;
}

static tv_status begin(tv_json_reading *in, const tv_source *source, const tv_item *item) {
    (void)item;
    TV_TRY(tv_fixes_open(in->properties.scope, source, "MDS trips", &in->fixes));
    in->fixes.source.person = tv_span_of("");
    in->fixes.person_rule = "unknown, since MDS names vehicles but not riders";
    return TV_OK;
}

/* Only --columns can make a vehicle a person. */
static tv_status take_person(tv_json_reading *in, tv_value object, bool *accepted) {
    *accepted = true;
    if (!in->properties.chosen || !strstr(in->properties.chosen, "user=")) return TV_OK;
    TV_TRY(tv_list_members(in, object));
    TV_TRY(tv_properties_recognise(&in->properties));
    return tv_properties_identify(&in->properties, &in->fixes, 1, true, accepted);
}

static tv_status take_trip_id(tv_json_reading *in, tv_value trip) {
    tv_keep(&in->id, tv_member_text(trip, "trip_id"));
    if (!in->id.size)
        tv_text_printf(&in->id, "%.*s %.*s",
                       TV_SHOWN(tv_text_of(tv_either_member(trip, "device_id", "vehicle_id"))),
                       TV_SHOWN(tv_member_text(trip, "start_time")));
    in->fixes.trip = tv_kept(&in->id);
    return tv_text_status(&in->id);
}

static tv_status add_location(tv_fixes *fixes, tv_value object, const char *time, const char *location) {
    tv_value place = tv_member(object, location);
    return tv_fixes_add_text(fixes, tv_member_text(object, time), tv_member_text(place, "lng"),
                             tv_member_text(place, "lat"));
}

static tv_status take_trip(tv_fixes *fixes, tv_value trip) {
    tv_value points = tv_member(tv_member(trip, "route"), "features");
    for (tv_value point = tv_first_in(points); point.node; point = tv_next_in(points, point)) {
        tv_span lon, lat;
        tv_pair_of(tv_member(tv_member(point, "geometry"), "coordinates"), &lon, &lat);
        TV_TRY(
            tv_fixes_add_text(fixes, tv_member_text(tv_member(point, "properties"), "timestamp"), lon, lat));
    }
    if (points.node) return TV_OK;
    TV_TRY(add_location(fixes, trip, "start_time", "start_location"));
    return add_location(fixes, trip, "end_time", "end_location");
}

static tv_status take(tv_json_reading *in, const tv_item *item) {
    bool accepted;
    TV_TRY(take_person(in, item->value, &accepted));
    if (!accepted) return TV_OK;
    tv_value trips = tv_member(item->value, "trip_ids");
    if (!trips.node) {
        TV_TRY(take_trip_id(in, item->value));
        return take_trip(&in->fixes, item->value);
    }
    in->fixes.skipped += !tv_first_in(trips).node;
    for (tv_value trip = tv_first_in(trips); trip.node; trip = tv_next_in(trips, trip)) {
        in->fixes.trip = tv_text_of(trip);
        TV_TRY(add_location(&in->fixes, item->value, "timestamp", "location"));
    }
    return TV_OK;
}

const tv_json_dialect tv_mds_dialect = {claims, begin, take, "no MDS trip in it has a time and a position"};
