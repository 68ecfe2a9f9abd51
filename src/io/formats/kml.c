/* KML 2.0 to 2.3: tracks, and points and lines that have a time stamp or a time span. A placemark's parts may
 * come in any order, so they are kept until it ends. Links are not followed. */
#include "io/formats/gathering.h"
#include "io/formats/properties.h"
#include "io/formats/readers.h"
#include "io/formats/xml.h"
#include "io/words.h"

enum {
    KML = 1,
    WHEN,
    COORD,
    PLACEMARK,
    TRACK,
    POINT,
    LINE,
    COORDINATES,
    STAMP,
    SPAN,
    BEGIN,
    END,
    DATA,
    VALUE,
    SIMPLE_DATA,
    NAME,
    RING,
    INNER,
    TAG_COUNT
};
static const char *const tags[TAG_COUNT + 1] = {
    "",           "kml",         "when",      "coord",      "Placemark",      "Track", "Point",
    "LineString", "coordinates", "TimeStamp", "TimeSpan",   "begin",          "end",   "Data",
    "value",      "SimpleData",  "name",      "LinearRing", "innerBoundaryIs"};

enum { DATE_BYTES = 10, MOST_PLACEMARK_MB = 256 };

/* Texts, each with a zero byte after it, which XML cannot hold. */
typedef struct {
    tv_text bytes;
    size_t count;
} list;

typedef struct {
    tv_fixes fixes;
    tv_gathering *rows; /* NULL where fixes are wanted */
    tv_stream *stream;
    tv_properties properties;
    list whens, coords, data; /* `data` has names and values in turn */
    bool unpaired;
    tv_text data_name, begin, end, point, line_start, line_end;
} reading;

static tv_status append(const reading *in, list *texts, tv_span text) {
    tv_text_append(&texts->bytes, text.bytes, text.size);
    tv_text_append(&texts->bytes, "", 1);
    texts->count++;
    if (texts->bytes.size <= MOST_PLACEMARK_MB << 20) return tv_text_status(&texts->bytes);
    return tv_fail(in->stream->scope->ctx, TV_FAILED, "%s, line %zu: a placemark is past the limit of %d MB",
                   in->stream->name, in->fixes.line, MOST_PLACEMARK_MB);
}

static tv_span next_text(const char **at) {
    tv_span text = tv_span_of(*at);
    *at += text.size + 1;
    return text;
}

static tv_status keep(tv_text *kept, tv_span text) {
    tv_keep(kept, text);
    return tv_text_status(kept);
}

/* Takes one number from "lon,lat,height" or "lon lat height". */
static tv_span take_number(tv_span *text) {
    size_t size = 0;
    while (size < text->size && text->bytes[size] != ',' && !tv_is_blank(text->bytes[size])) size++;
    tv_span number = {text->bytes, size};
    *text = tv_trimmed(tv_span_after(*text, size));
    if (tv_starts_with(*text, ",")) *text = tv_trimmed(tv_span_after(*text, 1));
    return number;
}

/* Uses up one tuple of any length. */
static void take_tuple(tv_span *text, tv_span *lon, tv_span *lat) {
    *lon = take_number(text);
    *lat = take_number(text);
    for (tv_span last = *lat; text->size; last = take_number(text)) {
        const char *gap = last.bytes + last.size;
        if (!memchr(gap, ',', (size_t)(text->bytes - gap))) return;
    }
}

/* Blanks part the tuples, but some programs put them beside commas too. */
static tv_span last_tuple(tv_span text) {
    for (size_t at = text.size; at; at--) {
        if (!tv_is_blank(text.bytes[at - 1])) continue;
        tv_span before = tv_trimmed((tv_span){text.bytes, at}), after = tv_span_after(text, at);
        if (before.bytes[before.size - 1] != ',' && after.bytes[0] != ',') return after;
        at = before.size + 1;
    }
    return text;
}

static tv_status add_fix(reading *in, tv_span time, tv_span tuple) {
    tv_span lon = take_number(&tuple), lat = take_number(&tuple);
    /* KML allows a bare year, month or day, which says nothing of when someone was there. */
    return tv_fixes_add_text(&in->fixes, time.size > DATE_BYTES ? time : tv_span_of(""), lon, lat);
}

static tv_status add_track(reading *in) {
    if (in->unpaired)
        return tv_fixes_reject(&in->fixes, in->coords.count, "a track has not as many times as positions"),
               TV_OK;
    const char *when = in->whens.bytes.bytes, *coord = in->coords.bytes.bytes;
    for (size_t i = 0; i < TV_MIN(in->whens.count, in->coords.count); i++)
        TV_TRY(add_fix(in, next_text(&when), next_text(&coord)));
    return TV_OK;
}

static tv_status add_placemark(reading *in) {
    tv_properties_clear(&in->properties);
    const char *at = in->data.bytes.bytes;
    for (size_t i = 0; i < in->data.count; i += 2) {
        tv_span name = next_text(&at), value = next_text(&at);
        TV_TRY(tv_properties_add(&in->properties, name, value));
    }
    TV_TRY(tv_properties_recognise(&in->properties));
    tv_span first = tv_kept(in->point.size ? &in->point : &in->line_start);
    bool has_track = in->whens.count && in->coords.count, accepted;
    bool has_time = in->point.size ? in->begin.size || in->end.size : first.size && in->end.size;
    if (!has_track && !has_time) {
        in->fixes.skipped += in->coords.count;
        tv_span lon = take_number(&first), lat = take_number(&first);
        return in->point.size ? tv_properties_add_point(&in->properties, &in->fixes, lon, lat) : TV_OK;
    }
    size_t count = has_track ? in->coords.count : in->begin.size && in->end.size ? 2 : 1;
    TV_TRY(tv_properties_identify(&in->properties, &in->fixes, count, has_track || in->end.size, &accepted));
    if (!accepted) return TV_OK;
    if (has_track) return add_track(in);
    if (in->begin.size) TV_TRY(add_fix(in, tv_kept(&in->begin), first));
    return in->end.size ? add_fix(in, tv_kept(&in->end), tv_kept(in->point.size ? &in->point : &in->line_end))
                        : TV_OK;
}

static tv_status add_row(reading *in) {
    const tv_shapes *shapes = &in->rows->shapes;
    if (shapes->vertices.count == tv_shape_begin(shapes, shapes->ends.count)) return TV_OK;
    const char *at = in->data.bytes.bytes;
    for (size_t i = 0; i < in->data.count; i += 2) {
        tv_span name = next_text(&at), value = next_text(&at);
        TV_TRY(tv_gather(in->rows, name, value));
    }
    return tv_gather_end_row(in->rows, in->fixes.line);
}

static tv_status add_part(reading *in, const tv_xml *xml, tv_span text) {
    int shape = tv_xml_above(xml, 1);
    if (shape != POINT && shape != LINE && shape != RING) return TV_OK; /* such as an overlay's corners */
    tv_part_kind kind = shape == POINT                  ? TV_POINT
                        : shape == LINE                 ? TV_LINE
                        : tv_xml_above(xml, 2) == INNER ? TV_HOLE
                                                        : TV_OUTLINE;
    for (; text.size; kind = TV_CONTINUES) {
        tv_span lon, lat;
        take_tuple(&text, &lon, &lat);
        TV_TRY(tv_gather_vertex(in->rows, kind, lon, lat));
    }
    return TV_OK;
}

static tv_status add_datum(reading *in, tv_span name, tv_span value) {
    TV_TRY(append(in, &in->data, name));
    return append(in, &in->data, value);
}

static tv_status open_tag(void *data, const tv_xml *xml, int tag, const char **attributes) {
    reading *in = data;
    if (tag == DATA || tag == SIMPLE_DATA) return keep(&in->data_name, tv_xml_attribute(attributes, "name"));
    if (tag != PLACEMARK) return TV_OK;
    in->fixes.line = tv_xml_line(xml);
    /* A point outside any placemark, such as a photograph's, is not this one's. */
    if (in->rows) in->rows->shapes.vertices.count = tv_shape_begin(&in->rows->shapes, in->rows->lines.count);
    in->whens.count = in->coords.count = in->data.count = 0;
    in->whens.bytes.size = in->coords.bytes.size = in->data.bytes.size = 0;
    in->begin.size = in->end.size = in->point.size = in->line_start.size = 0;
    in->unpaired = false;
    return TV_OK;
}

static tv_status take_coordinates(reading *in, int shape, tv_span text) {
    enum { TUPLE_BYTES = 200 };
    tv_span start = {text.bytes, TV_MIN(text.size, (size_t)TUPLE_BYTES)};
    if (shape == POINT) return keep(&in->point, start);
    if (shape != LINE) return TV_OK;
    if (!in->line_start.size) TV_TRY(keep(&in->line_start, start));
    return keep(&in->line_end, last_tuple(text));
}

static tv_status close_tag(void *data, const tv_xml *xml, int tag, tv_span text) {
    reading *in = data;
    int parent = tv_xml_above(xml, 1);
    bool of_placemark = tv_xml_above(xml, 2) == PLACEMARK; /* a camera has times too */
    if (parent == TRACK && (tag == WHEN || tag == COORD))
        return append(in, tag == WHEN ? &in->whens : &in->coords, text);
    if (tag == TRACK) in->unpaired |= in->whens.count != in->coords.count;
    if (tag == COORDINATES) return in->rows ? add_part(in, xml, text) : take_coordinates(in, parent, text);
    if (of_placemark && ((tag == WHEN && parent == STAMP) || (tag == BEGIN && parent == SPAN)))
        return keep(&in->begin, text);
    if (of_placemark && tag == END && parent == SPAN) return keep(&in->end, text);
    if (tag == SIMPLE_DATA || (tag == VALUE && parent == DATA))
        return add_datum(in, tv_kept(&in->data_name), text);
    if (tag == NAME && parent == PLACEMARK) return add_datum(in, tv_span_of("name"), text);
    if (tag != PLACEMARK) return TV_OK;
    tv_status status = in->rows ? add_row(in) : add_placemark(in);
    /* A placemark around this one must not take its parts again. */
    return status == TV_OK ? open_tag(in, xml, PLACEMARK, NULL) : status;
}

static tv_status read_kml(tv_scope *scratch, tv_stream *stream, bool decoded, reading *in) {
    static const tv_xml_dialect dialect = {"KML", tags, open_tag, close_tag};
    in->stream = stream;
    in->whens.bytes = in->coords.bytes = in->data.bytes = tv_text_new(scratch);
    in->data_name = in->begin = in->end = in->point = in->line_start = in->line_end = tv_text_new(scratch);
    return tv_read_xml(stream, decoded, &dialect, in);
}

bool tv_is_kml(tv_span head) {
    return tv_xml_root_is(head, tags[KML]);
}

tv_status tv_read_kml(const tv_source *source, tv_stream *stream) {
    TV_SCOPE(scratch, stream->scope->ctx);
    reading in = {.properties = tv_properties_new(scratch, source->settings->columns)};
    TV_TRY(tv_fixes_open(scratch, source, "KML", &in.fixes));
    TV_TRY(read_kml(scratch, stream, source->settings->encoding, &in));
    return tv_fixes_close(&in.fixes, "it holds no KML track, and no placemark with a time");
}

tv_status tv_read_kml_records(tv_scope *scope, tv_stream *stream, tv_records *records) {
    TV_SCOPE(scratch, scope->ctx);
    tv_gathering gathering = tv_gathering_new(scope);
    TV_TRY(read_kml(scratch, stream, false, &(reading){.rows = &gathering}));
    TV_TRY(tv_gathering_finish(&gathering, stream->name, records));
    records->places_are_points = true;
    return TV_OK;
}
