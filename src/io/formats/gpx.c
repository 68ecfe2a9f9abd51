/* GPX 1.0 and 1.1. Track points are fixes, and waypoints are places. Routes are plans, and are neither. The
 * waypoints that we write ourselves are fixes too. */
#include "io/formats/gathering.h"
#include "io/formats/properties.h"
#include "io/formats/readers.h"
#include "io/formats/xml.h"
#include "io/words.h"

enum {
    GPX = 1,
    TRKPT,
    TIME,
    TRK,
    WPT,
    RTEPT,
    EXTENSIONS,
    USER,
    TRIP,
    ROUTE,
    COUNT,
    SET,
    MEMBER,
    NAME,
    TYPE,
    SYM,
    TAG_COUNT
};
static const char *const tags[TAG_COUNT + 1] = {"",      "gpx",        "trkpt", "time", "trk",   "wpt",
                                                "rtept", "extensions", "user",  "trip", "route", "count",
                                                "set",   "member",     "name",  "type", "sym"};

typedef struct {
    tv_fixes fixes;
    tv_properties ids;
    tv_text lat, lon, time;
    tv_text extensions[NAME - USER]; /* those that name a person or a trip */
    bool is_ours;
    size_t waypoints, route_points;
    bool identified; /* `fixes` has the current user and trip */
} reading;

static bool is_fix(const reading *in, int tag) {
    return tag == TRKPT || (tag == WPT && in->is_ours);
}

static void forget_ids(reading *in) {
    for (size_t i = 0; i < TV_COUNT(in->extensions); i++) in->extensions[i].size = 0;
    in->identified = false;
}

static tv_status open_tag(void *data, const tv_xml *xml, int tag, const char **attributes) {
    reading *in = data;
    in->waypoints += tag == WPT;
    in->route_points += tag == RTEPT;
    if (tag == GPX)
        in->is_ours = tv_spans_equal(tv_xml_attribute(attributes, "creator"), tv_span_of("trajveil"));
    if (tag == TRK || tag == WPT) forget_ids(in);
    if (!is_fix(in, tag)) return TV_OK;
    in->fixes.line = tv_xml_line(xml);
    in->time.size = 0;
    tv_keep(&in->lat, tv_xml_attribute(attributes, "lat"));
    tv_keep(&in->lon, tv_xml_attribute(attributes, "lon"));
    return in->lat.failed || in->lon.failed ? TV_FAILED : TV_OK;
}

static tv_status identify(reading *in) {
    tv_properties_clear(&in->ids);
    for (size_t i = 0; i < TV_COUNT(in->extensions); i++)
        if (in->extensions[i].size)
            TV_TRY(tv_properties_add(&in->ids, tv_span_of(tags[USER + i]), tv_kept(&in->extensions[i])));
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
    if (is_fix(in, tag)) return add_point(in);
    bool is_id = tag >= USER && tag <= (in->is_ours ? MEMBER : TRIP) && parent == EXTENSIONS &&
                 (owner == TRK || is_fix(in, owner));
    if (!is_id && !(tag == TIME && is_fix(in, parent))) return TV_OK;
    tv_text *kept = is_id ? &in->extensions[tag - USER] : &in->time;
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
    in.lat = in.lon = in.time = tv_text_new(scratch);
    for (size_t i = 0; i < TV_COUNT(in.extensions); i++) in.extensions[i] = tv_text_new(scratch);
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
