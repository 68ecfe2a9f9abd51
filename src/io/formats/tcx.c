/* Garmin's Training Center XML: the track points of activities and courses. */
#include "io/formats/fixes.h"
#include "io/formats/readers.h"
#include "io/formats/xml.h"

enum { DATABASE = 1, TRACKPOINT, TIME, POSITION, LATITUDE, LONGITUDE, TAG_COUNT };
static const char *const tags[TAG_COUNT + 1] = {
    "", "TrainingCenterDatabase", "Trackpoint", "Time", "Position", "LatitudeDegrees", "LongitudeDegrees"};

typedef struct {
    tv_fixes fixes;
    tv_text time, lat, lon;
} reading;

static tv_status open_tag(void *data, const tv_xml *xml, int tag, const char **attributes) {
    (void)attributes;
    reading *in = data;
    if (tag != TRACKPOINT) return TV_OK;
    in->fixes.line = tv_xml_line(xml);
    in->time.size = in->lat.size = in->lon.size = 0;
    return TV_OK;
}

static tv_status close_tag(void *data, const tv_xml *xml, int tag, tv_span text) {
    reading *in = data;
    if (tag == TRACKPOINT)
        return tv_fixes_add_text(&in->fixes, tv_kept(&in->time), tv_kept(&in->lon), tv_kept(&in->lat));
    tv_text *kept = tag == TIME ? &in->time : tag == LATITUDE ? &in->lat : tag == LONGITUDE ? &in->lon : NULL;
    if (!kept || tv_xml_above(xml, tag == TIME ? 1 : 2) != TRACKPOINT) return TV_OK;
    tv_keep(kept, text);
    return tv_text_status(kept);
}

bool tv_is_tcx(tv_span head) {
    return tv_xml_root_is(head, tags[DATABASE]);
}

tv_status tv_read_tcx(const tv_source *source, tv_stream *stream) {
    static const tv_xml_dialect dialect = {"TCX", tags, open_tag, close_tag};
    TV_SCOPE(scratch, stream->scope->ctx);
    reading in;
    in.time = in.lat = in.lon = tv_text_new(scratch);
    TV_TRY(tv_fixes_open(scratch, source, "TCX track points", &in.fixes));
    TV_TRY(tv_read_xml(stream, source->settings->encoding, &dialect, &in));
    return tv_fixes_close(&in.fixes, in.fixes.skipped ? "none of its track points has a time and a position"
                                                      : "it holds no TCX track");
}
