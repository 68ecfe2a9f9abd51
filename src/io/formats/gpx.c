/* GPX 1.0 and 1.1. Track points are fixes, and waypoints are places. Routes are plans, and are neither. */
#include "io/formats/gathering.h"
#include "io/formats/properties.h"
#include "io/formats/readers.h"
#include "io/formats/xml.h"

enum { GPX = 1, TRKPT, TIME, TRK, WPT, RTEPT, EXTENSIONS, USER, TRIP, NAME, TYPE, SYM, TAG_COUNT };
static const char *const tags[TAG_COUNT + 1] = {"",           "gpx",  "trkpt", "time", "trk",  "wpt", "rtept",
                                                "extensions", "user", "trip",  "name", "type", "sym"};

typedef struct {
    tv_fixes fixes;
    tv_properties ids;
    tv_text lat, lon, time, user, trip;
    size_t waypoints, route_points;
    bool identified; /* `fixes` has the current user and trip */
} reading;

static tv_status open_tag(void *data, const tv_xml *xml, int tag, const char **attributes) {
    reading *in = data;
    in->waypoints += tag == WPT;
    in->route_points += tag == RTEPT;
    if (tag == TRK) in->user.size = in->trip.size = 0, in->identified = false;
    if (tag != TRKPT) return TV_OK;
    in->fixes.line = tv_xml_line(xml);
    in->time.size = 0;
    tv_keep(&in->lat, tv_xml_attribute(attributes, "lat"));
    tv_keep(&in->lon, tv_xml_attribute(attributes, "lon"));
    return in->lat.failed || in->lon.failed ? TV_FAILED : TV_OK;
}

static tv_status identify(reading *in) {
    tv_properties_clear(&in->ids);
    if (in->user.size) TV_TRY(tv_properties_add(&in->ids, tv_span_of(tags[USER]), tv_kept(&in->user)));
    if (in->trip.size) TV_TRY(tv_properties_add(&in->ids, tv_span_of(tags[TRIP]), tv_kept(&in->trip)));
    TV_TRY(tv_properties_recognise(&in->ids));
    return tv_properties_identify(&in->ids, &in->fixes, 1, true, &in->identified);
}

static tv_status add_point(reading *in) {
    if (!in->time.size) return in->fixes.skipped++, TV_OK;
    if (!in->identified) TV_TRY(identify(in));
    if (!in->identified) return TV_OK;
    return tv_fixes_add_text(&in->fixes, tv_kept(&in->time), tv_kept(&in->lon), tv_kept(&in->lat));
}

static tv_status close_tag(void *data, const tv_xml *xml, int tag, tv_span text) {
    reading *in = data;
    int parent = tv_xml_above(xml, 1), owner = tv_xml_above(xml, 2);
    if (tag == TRKPT) return add_point(in);
    bool is_id = (tag == USER || tag == TRIP) && parent == EXTENSIONS && (owner == TRK || owner == TRKPT);
    if (!is_id && !(tag == TIME && parent == TRKPT)) return TV_OK;
    tv_text *kept = tag == TIME ? &in->time : tag == USER ? &in->user : &in->trip;
    tv_keep(kept, text);
    if (is_id) in->identified = false;
    return tv_text_status(kept);
}

bool tv_is_gpx(tv_span head) {
    return tv_xml_root_is(head, tags[GPX]);
}

tv_status tv_read_gpx(const tv_source *source, tv_stream *stream) {
    static const tv_xml_dialect dialect = {"GPX", tags, open_tag, close_tag};
    TV_SCOPE(scratch, stream->scope->ctx);
    const char *chosen = source->settings->columns;
    /* Of --columns, only "there is no person" has a meaning here. */
    reading in = {.ids = tv_properties_new(scratch, chosen && strcmp(chosen, "user=") == 0 ? chosen : NULL)};
    in.lat = in.lon = in.time = in.user = in.trip = tv_text_new(scratch);
    TV_TRY(tv_fixes_open(scratch, source, "GPX track points", &in.fixes));
    in.fixes.sink->times.zone = NULL; /* GPX is in UTC */
    TV_TRY(tv_read_xml(stream, source->settings->encoding, &dialect, &in));
    return tv_fixes_close(&in.fixes, in.fixes.skipped  ? "none of its track points has a time and a position"
                                     : in.route_points ? "it holds a planned route, but no track"
                                     : in.waypoints    ? "it holds waypoints, but no track"
                                                       : "it holds no GPX track");
}

/* ---- Waypoints ---- */

static tv_status open_waypoint(void *data, const tv_xml *xml, int tag, const char **attributes) {
    (void)xml;
    if (tag != WPT) return TV_OK;
    return tv_gather_position(data, tv_xml_attribute(attributes, "lon"), tv_xml_attribute(attributes, "lat"));
}

static tv_status close_waypoint(void *data, const tv_xml *xml, int tag, tv_span text) {
    if (tag == WPT) return tv_gather_end_row(data, tv_xml_line(xml));
    if (tv_xml_above(xml, 1) != WPT || tag < NAME) return TV_OK;
    /* The schema puts the type after the symbol, so the type wins. */
    return tv_gather(data, tv_span_of(tag == NAME ? "name" : "category"), text);
}

tv_status tv_read_gpx_records(tv_scope *scope, tv_stream *stream, tv_records *records) {
    static const tv_xml_dialect dialect = {"GPX", tags, open_waypoint, close_waypoint};
    tv_gathering gathering = tv_gathering_new(scope);
    TV_TRY(tv_read_xml(stream, false, &dialect, &gathering));
    return tv_gathering_finish(&gathering, stream->name, records);
}
