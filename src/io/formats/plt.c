/* Geolife's tracks, and OziExplorer's, whose layout they have: six lines of header, then latitude, longitude,
 * a flag, height, days since 1899-12-30, date and time, in UTC. */
#include "io/coordinate.h"
#include "io/formats/fixes.h"
#include "io/formats/pieces.h"
#include "io/formats/readers.h"
#include "io/words.h"

enum { DATUM_LINE = 2, HEADER_LINES = 6, DAYS_TO_1970 = 25569, DATE_BYTES = 10, CLOCK_BYTES = 8 };
enum { LAT, LON, DAYS = 4, DATE, CLOCK, FIELDS };

typedef struct {
    tv_fixes fixes;
    tv_stream *stream;
    size_t lines;
    bool foreign;
} reading;

bool tv_is_plt(tv_span head) {
    return tv_starts_with(head, "Geolife trajectory") || tv_starts_with(head, "OziExplorer Track Point File");
}

static bool has_iso_date(const tv_span *fields) {
    return fields[DATE].size == DATE_BYTES && fields[DATE].bytes[4] == '-';
}

static tv_status add_row(tv_fixes *fixes, const tv_span *fields) {
    if (has_iso_date(fields) && fields[CLOCK].size == CLOCK_BYTES) {
        char time[DATE_BYTES + 1 + CLOCK_BYTES];
        memcpy(time, fields[DATE].bytes, DATE_BYTES);
        time[DATE_BYTES] = 'T';
        memcpy(time + DATE_BYTES + 1, fields[CLOCK].bytes, CLOCK_BYTES);
        return tv_fixes_add_text(fixes, (tv_span){time, sizeof time}, fields[LON], fields[LAT]);
    }
    double days = 0, lon, lat;
    if (fields[DAYS].size && !(tv_parse_coordinate(fields[DAYS], &days) && fabs(days) < 1e6))
        return tv_fixes_reject(fixes, 1, "its fifth field is no count of days"), TV_OK;
    if (days == 0) return fixes->skipped++, TV_OK;
    if (!tv_fixes_numbers(fixes, fields[LON], fields[LAT], &lon, &lat)) return TV_OK;
    return tv_fixes_add(fixes, llround((days - DAYS_TO_1970) * 86400) * TV_SECOND, lon, lat);
}

static tv_status take_line(void *data, tv_line line) {
    reading *in = data;
    tv_span fields[FIELDS];
    size_t count = tv_split_fields(line.text, fields, FIELDS);
    in->lines = in->fixes.line = line.number;
    /* Plotters' files have the same extension. */
    if (line.number == 1) in->foreign = !tv_is_plt(line.text);
    if (in->foreign) return TV_OK;
    if (line.number == DATUM_LINE && tv_name_is_among(fields[0], "wgs84 "))
        in->fixes.sink->crs = NULL;
    else if (line.number == DATUM_LINE && !line.unended && !in->fixes.sink->crs)
        return tv_fail(in->stream->scope->ctx, TV_FAILED, "%s: its datum is '%.*s'; name that with --crs",
                       in->stream->name, TV_SHOWN(fields[0]));
    if (line.number <= HEADER_LINES || (count == 1 && !fields[0].size)) return TV_OK;
    if (line.unended && (count < FIELDS || (has_iso_date(fields) && fields[CLOCK].size < CLOCK_BYTES)))
        return tv_cut_short(in->stream, line.number);
    if (count <= DAYS) return tv_fixes_reject(&in->fixes, 1, "the row has too few fields"), TV_OK;
    return add_row(&in->fixes, fields);
}

tv_status tv_read_plt(const tv_source *source, tv_stream *stream) {
    TV_SCOPE(scratch, stream->scope->ctx);
    reading in = {.stream = stream};
    TV_TRY(tv_fixes_open_as_told(scratch, source, "PLT", &in.fixes));
    in.fixes.sink->times = (tv_time_rules){0};
    TV_TRY(tv_read_lines(stream, take_line, &in));
    if (in.lines && in.lines < HEADER_LINES && !in.foreign) return tv_cut_short(stream, in.lines);
    return tv_fixes_close(&in.fixes, in.foreign ? "it does not begin as Geolife's or OziExplorer's tracks do"
                                                : "it holds no row with a time and a position");
}
