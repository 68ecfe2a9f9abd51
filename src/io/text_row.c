#include "io/text_row.h"

#include <stdio.h>

#include "io/cell.h"
#include "io/coordinate.h"
#include "io/words.h"

enum { LONGEST_JOINED_TIME = 96 };

static void put_column(tv_text *text, const tv_span *names, int column) {
    if (names && names[column].size)
        tv_text_printf(text, "'%.*s'", TV_SHOWN(names[column]));
    else
        tv_text_printf(text, "number %d", column + 1);
}

tv_status tv_describe_columns(tv_source *source, tv_context *ctx, const char *format, const tv_span *names,
                              const tv_columns *columns) {
    TV_SCOPE(scratch, ctx);
    tv_text layout = tv_text_new(scratch), rule = tv_text_new(scratch);
    bool row_is_trip = tv_has_role(columns, TV_ROLE_END_LAT) ||
                       (tv_has_role(columns, TV_ROLE_GEOMETRY) && source->settings->step);
    tv_text_printf(&layout, "%s%s", format, row_is_trip ? ", a trip in each row" : "");
    const char *before = ": ";
    for (int role = 0; role < TV_ROLE_COUNT; role++) {
        if (!tv_has_role(columns, role)) continue;
        tv_text_printf(&layout, "%s%s = ", before, tv_role_name(role));
        put_column(&layout, names, columns->at[role]);
        before = ", ";
    }
    if (tv_has_role(columns, TV_ROLE_USER)) {
        tv_text_put(&rule, "each value of the column ");
        put_column(&rule, names, columns->at[TV_ROLE_USER]);
        if (columns->lesser_user != TV_NO_COLUMN) {
            tv_text_put(&rule, ", and not of ");
            put_column(&rule, names, columns->lesser_user);
        }
        if (columns->user_doubtful) tv_source_doubt_person(source);
    } else if (source->loose && (row_is_trip || tv_has_role(columns, TV_ROLE_TRIP))) {
        source->person = tv_span_of("");
        tv_text_put(&rule, "unknown, since there are trips but no person column");
    }
    TV_TRY(tv_text_status(&layout));
    TV_TRY(tv_text_status(&rule));
    return tv_source_describe(source, layout.bytes, rule.bytes);
}

typedef struct {
    tv_sink *sink;
    const tv_columns *columns;
    tv_text_row row;
    tv_span person, trip;
    char trip_room[TV_ROW_ID_BYTES];
} reading;

static tv_span field(const reading *in, tv_role role) {
    int at = in->columns->at[role];
    return at != TV_NO_COLUMN && (size_t)at < in->row.count ? in->row.fields[at] : tv_span_of("");
}

static bool is_clock(tv_span text) {
    return text.size > 2 && (text.bytes[1] == ':' || text.bytes[2] == ':');
}

static bool is_short_number(tv_span text) {
    size_t digits = 0;
    while (digits < text.size && tv_is_digit(text.bytes[digits])) digits++;
    return digits && digits <= 6 && (digits == text.size || text.bytes[digits] == '.');
}

tv_span tv_dated_time(const tv_columns *columns, tv_span time, char room[TV_DATED_CLOCK_BYTES]) {
    if (!columns->typical_day || !is_clock(time) || time.size > strlen("00:00:00")) return time;
    int size = snprintf(room, TV_DATED_CLOCK_BYTES, "2001-01-01T%.*sZ", (int)time.size, time.bytes);
    return (tv_span){room, (size_t)size};
}

static bool take_time(const reading *in, tv_role role, int64_t *time) {
    tv_span text = field(in, role), date = field(in, TV_ROLE_DATE);
    char joined[LONGEST_JOINED_TIME];
    if (!date.size) text = tv_dated_time(in->columns, text, joined);
    if (date.size && date.size + text.size < sizeof joined && (is_clock(text) || is_short_number(text))) {
        /* A spreadsheet gives a date a time of midnight. */
        if (date.size > 9 && memcmp(date.bytes + date.size - 8, "00:00:00", 8) == 0) date.size -= 9;
        memcpy(joined, date.bytes, date.size);
        joined[date.size] = ' ';
        memcpy(joined + date.size + 1, text.bytes, text.size);
        text = (tv_span){joined, date.size + 1 + text.size};
    }
    return tv_sink_time(in->sink, in->row.line, text, time);
}

static bool take_number(const reading *in, tv_role role, double *value) {
    tv_span text = field(in, role);
    if (tv_parse_coordinate(text, value)) return true;
    tv_sink_reject(in->sink, in->row.line, "the %s '%.*s' is not a number",
                   role == TV_ROLE_LAT || role == TV_ROLE_END_LAT ? "latitude" : "longitude", TV_SHOWN(text));
    return false;
}

/* Skips or rejects the row where it gives false. */
static bool take_position(const reading *in, tv_role lat, tv_role lon, tv_position *position) {
    double x, y;
    if (tv_is_missing(field(in, lat)) || tv_is_missing(field(in, lon))) return tv_sink_skip(in->sink), false;
    if (!take_number(in, lat, &y) || !take_number(in, lon, &x)) return false;
    if (y == 91 && x == 181 && !in->sink->crs)
        return tv_sink_skip(in->sink), false; /* "not available" in AIS */
    return tv_sink_position(in->sink, in->row.line, x, y, position);
}

tv_span tv_trip_id_of_row(const tv_source *source, size_t line, char room[TV_ROW_ID_BYTES]) {
    char *end = room;
    if (source->order || source->entry)
        *(end = tv_write_integer(end, (int64_t)source->order + 1)) = '-', end++;
    if (source->entry) *(end = tv_write_integer(end, (int64_t)source->entry)) = '-', end++;
    return (tv_span){room, (size_t)(tv_write_integer(end, (int64_t)line) - room)};
}

bool tv_trip_id_in_set(tv_span set, tv_span *trip, char room[TV_ROW_ID_BYTES]) {
    if (!set.size) return true;
    if (set.size + 1 + trip->size > TV_ROW_ID_BYTES) return false;
    memcpy(room, set.bytes, set.size);
    room[set.size] = '-';
    memcpy(room + set.size + 1, trip->bytes, trip->size);
    *trip = (tv_span){room, set.size + 1 + trip->size};
    return true;
}

static bool take_ids(reading *in, bool row_is_trip) {
    in->person = field(in, TV_ROLE_USER);
    in->trip = field(in, TV_ROLE_TRIP);
    if (!in->person.size && tv_has_role(in->columns, TV_ROLE_USER))
        return tv_sink_reject(in->sink, in->row.line, "the person's id is empty"), false;
    if (in->person.size > TV_LONGEST_ID || in->trip.size > TV_LONGEST_ID)
        return tv_sink_reject(in->sink, in->row.line, "an id is longer than the limit of %d bytes",
                              TV_LONGEST_ID),
               false;
    if (!tv_trip_id_in_set(field(in, TV_ROLE_SET), &in->trip, in->trip_room))
        return tv_sink_reject(in->sink, in->row.line, "the ids of its set and trip are too long"), false;
    if (row_is_trip && !in->trip.size)
        in->trip = tv_trip_id_of_row(in->sink->source, in->row.line, in->trip_room);
    return true;
}

static tv_status add(const reading *in, int64_t time, tv_position position) {
    return tv_sink_add(in->sink, in->person, in->trip, time, position);
}

static tv_status add_trip(reading *in) {
    tv_position from, to;
    int64_t start, end;
    if (!take_position(in, TV_ROLE_LAT, TV_ROLE_LON, &from) ||
        !take_position(in, TV_ROLE_END_LAT, TV_ROLE_END_LON, &to) || !take_time(in, TV_ROLE_TIME, &start) ||
        !take_time(in, TV_ROLE_END_TIME, &end) || !take_ids(in, true))
        return TV_OK;
    /* Beside a date column, the end is a time of day and may lie past midnight. */
    if (end < start && is_clock(field(in, TV_ROLE_END_TIME))) end = tv_time_later(end, TV_DAY);
    if (end < start && !tv_is_unsettled(start))
        return tv_sink_reject(in->sink, in->row.line, "the trip ends before it starts"), TV_OK;
    TV_TRY(add(in, start, from));
    /* Rounded times are often equal, and the end must not collapse into the start. */
    return add(in, end == start ? tv_time_later(end, 1) : end, to);
}

/* Checks all vertices first, so that a bad row adds none. */
static bool count_vertices(const reading *in, tv_geometry geometry, size_t *count, tv_position *last) {
    double x, y;
    for (*count = 0; tv_geometry_next(&geometry, &x, &y); ++*count)
        if (!tv_sink_position(in->sink, in->row.line, x, y, last)) return false;
    if (geometry.damaged) tv_sink_reject(in->sink, in->row.line, "the geometry is damaged");
    return !geometry.damaged;
}

static bool open_geometry(const reading *in, tv_geometry *geometry) {
    tv_span text = field(in, TV_ROLE_GEOMETRY);
    if (tv_is_missing(text)) return tv_sink_skip(in->sink), false;
    if (!tv_geometry_open(text, geometry))
        tv_sink_reject(in->sink, in->row.line,
                       "'%.*s' is not a point or a line in WKT or WKB, nor a list of [lon,lat] pairs",
                       TV_SHOWN(text));
    else if (geometry->srid && !tv_srid_is_wgs_84(geometry->srid) && !in->sink->crs)
        tv_sink_reject(in->sink, in->row.line, "the geometry is not in WGS 84; add --crs EPSG:%u",
                       geometry->srid);
    else if (geometry->is_line && !in->sink->source->settings->step)
        tv_sink_reject(in->sink, in->row.line,
                       "it holds a line and one time; give the time between its points, as in --step 15s");
    else
        return true;
    return false;
}

static tv_status add_geometry(reading *in) {
    tv_geometry geometry;
    tv_position position;
    size_t count;
    int64_t time;
    if (!open_geometry(in, &geometry) || !count_vertices(in, geometry, &count, &position)) return TV_OK;
    if (!count) return tv_sink_skip(in->sink), TV_OK;
    if (!take_time(in, TV_ROLE_TIME, &time) || !take_ids(in, geometry.is_line)) return TV_OK;
    if (!geometry.is_line) return add(in, time, position);
    int64_t step = in->sink->source->settings->step;
    if (tv_is_unsettled(time) && (int64_t)count * step > TV_DAY)
        return tv_sink_reject(in->sink, in->row.line,
                              "say with --time-format day-first or month-first how its date reads"),
               TV_OK;
    double x, y;
    for (; tv_geometry_next(&geometry, &x, &y); time = tv_time_later(time, step))
        if (tv_sink_position(in->sink, in->row.line, x, y, &position)) TV_TRY(add(in, time, position));
    return TV_OK;
}

tv_status tv_sink_add_row(tv_sink *sink, const tv_columns *columns, tv_text_row row) {
    reading in = {sink, columns, row};
    if (columns->times_in_utc) sink->times.zone = NULL;
    if (tv_has_role(columns, TV_ROLE_GEOMETRY)) return add_geometry(&in);
    if (tv_has_role(columns, TV_ROLE_END_LAT)) return add_trip(&in);
    tv_position position;
    int64_t time;
    bool good = take_position(&in, TV_ROLE_LAT, TV_ROLE_LON, &position) &&
                take_time(&in, TV_ROLE_TIME, &time) && take_ids(&in, false);
    return good ? add(&in, time, position) : TV_OK;
}
