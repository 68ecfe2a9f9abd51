/* NMEA 0183. The sentences of one instant make one fix. Most have only the time of day, so the date is
 * carried on from RMC or ZDA, and back to the fixes before the first of those. */
#include <glib.h>

#include "io/coordinate.h"
#include "io/formats/fixes.h"
#include "io/formats/pieces.h"
#include "io/formats/readers.h"
#include "io/words.h"

enum { RMC, GGA, GLL, GNS, ZDA, FIELDS = 13, ADDRESS_BYTES = 5 };
#define SENTENCES "rmc gga gll gns zda gsv gsa vtg txt "
/* A clock that goes back by less than this shows sentences out of order, and not a new day. */
#define MOST_DISORDER (10 * TV_MINUTE)

typedef struct {
    int64_t time;
    double lon, lat;
    size_t line;
} fix;

typedef struct {
    tv_fixes fixes;
    tv_stream *stream;
    int64_t day, clock; /* of the current instant; the day counts from the first until `dated` */
    fix current;
    bool started, has_fraction, placed, has_own_date, wanted; /* `wanted`: a position sentence was seen */
    bool dated, dated_by_rmc, has_checksums;
    size_t damaged;
    TV_VECTOR(fix) undated;
} reading;

static int two_digits(tv_span text, size_t at) {
    bool fits = at + 2 <= text.size && tv_is_digit(text.bytes[at]) && tv_is_digit(text.bytes[at + 1]);
    return fits ? (text.bytes[at] - '0') * 10 + text.bytes[at + 1] - '0' : -1;
}

/* hhmmss, perhaps with a fraction. */
static bool parse_clock(tv_span text, int64_t *clock) {
    int hour = two_digits(text, 0), minute = two_digits(text, 2), second = two_digits(text, 4);
    if ((hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 60) return false;
    int64_t whole = hour * TV_HOUR + minute * TV_MINUTE + second * TV_SECOND;
    tv_span fraction = tv_span_after(text, 6);
    if (fraction.size < 2) return *clock = whole, true;
    return fraction.bytes[0] == '.' && tv_parse_time_ending(fraction, NULL, whole, clock);
}

static bool day_of(tv_date date, int64_t *day) {
    if (date.year < 1980 || date.month < 1 || date.month > 12 || date.day < 1) return false;
    *day = tv_day_of_date(date);
    return tv_date_of_day(*day).day == date.day;
}

static bool parse_date(int kind, const tv_span *fields, int64_t *day) {
    int year = kind == RMC ? two_digits(fields[9], 4) : two_digits(fields[4], fields[4].size == 4 ? 2 : 0);
    if (year < 0) return false;
    year += year < 80 ? 2000 : 1900;
    return day_of(kind == RMC ? (tv_date){year, two_digits(fields[9], 2), two_digits(fields[9], 0)}
                              : (tv_date){year, two_digits(fields[3], 0), two_digits(fields[2], 0)},
                  day);
}

/* dddmm.mmm and a compass letter. */
static bool parse_angle(const tv_span *fields, const char *letters, double *degrees) {
    double value;
    int side = tv_word_index(fields[1], letters);
    if (side < 0 || !tv_parse_coordinate(fields[0], &value) || value < 0) return false;
    double whole = floor(value / 100), minutes = value - 100 * whole;
    *degrees = (side ? -1 : 1) * (whole + minutes / 60);
    return minutes <= 60;
}

/* GPSBabel marks every fix of unknown quality as void. Its RMC differs from a receiver's: milliseconds beside
 * coarse minutes, a speed and course with two decimals, and no variation or mode. */
static bool is_converted(const tv_span *fields) {
    tv_span speed = fields[7], course = fields[8];
    return fields[1].size == 10 && fields[3].size == 8 && speed.size > 3 &&
           speed.bytes[speed.size - 3] == '.' && course.size > 3 && course.bytes[course.size - 3] == '.' &&
           !fields[10].size && !fields[12].size;
}

static bool says_valid(int kind, const tv_span *fields) {
    if (kind == RMC && is_converted(fields)) return true;
    tv_span status = fields[kind == RMC ? 2 : 6];
    if (kind == GGA) return status.size && status.bytes[0] != '0';
    if (kind != GNS) return tv_word_index(status, "a d ") >= 0;
    for (size_t i = 0; i < status.size; i++)
        if (status.bytes[i] != 'N') return true;
    return false;
}

static tv_status add(reading *in, fix point) {
    in->fixes.line = point.line;
    return tv_fixes_add(&in->fixes, point.time, point.lon, point.lat);
}

static tv_status end_instant(reading *in) {
    bool placed = in->placed;
    in->fixes.skipped += in->wanted && !placed;
    in->placed = in->wanted = in->has_own_date = false;
    if (!placed) return TV_OK;
    in->current.time = in->day * TV_DAY + in->clock;
    if (in->dated) return add(in, in->current);
    TV_PUSH(in->fixes.scope, in->undated, in->current);
    return TV_OK;
}

static tv_status move_clock(reading *in, int64_t clock, bool has_fraction) {
    /* One receiver may write the same instant with and without its fraction. */
    bool same =
        has_fraction == in->has_fraction ? clock == in->clock : clock / TV_SECOND == in->clock / TV_SECOND;
    if (in->started && same) {
        if (has_fraction) in->clock = clock, in->has_fraction = true;
        return TV_OK;
    }
    TV_TRY(end_instant(in));
    if (in->started)
        in->day += (clock < in->clock - MOST_DISORDER) - (clock > in->clock + TV_DAY - TV_MINUTE);
    in->started = true;
    in->clock = clock;
    in->has_fraction = has_fraction;
    return TV_OK;
}

static tv_status set_day(reading *in, int kind, int64_t day) {
    if (kind == ZDA && in->dated_by_rmc) return TV_OK;
    if (in->has_own_date && day != in->day) TV_TRY(end_instant(in));
    for (size_t i = 0; i < in->undated.count; i++) {
        in->undated.items[i].time += (day - in->day) * TV_DAY;
        TV_TRY(add(in, in->undated.items[i]));
    }
    in->undated.count = 0;
    in->day = day;
    in->dated = true;
    if (kind == RMC) in->dated_by_rmc = in->has_own_date = true;
    return TV_OK;
}

static tv_status take_fields(reading *in, int kind, const tv_span *fields, size_t line) {
    tv_span time = fields[kind == GLL ? 5 : 1];
    int64_t clock, day;
    if (!parse_clock(time, &clock)) return TV_OK;
    TV_TRY(move_clock(in, clock, time.size > 7));
    /* A receiver that has no fix yet may not know the date either. */
    bool valid = kind == ZDA || says_valid(kind, fields);
    if (valid && (kind == RMC || kind == ZDA) && parse_date(kind, fields, &day))
        TV_TRY(set_day(in, kind, day));
    if (kind == ZDA || in->placed) return TV_OK;
    const tv_span *position = fields + (kind == RMC ? 3 : kind == GLL ? 1 : 2);
    in->wanted = true;
    in->current.line = line;
    in->placed = valid && parse_angle(position, "n s ", &in->current.lat) &&
                 parse_angle(position + 2, "e w ", &in->current.lon);
    return TV_OK;
}

/* `text` follows the dollar sign. Gives -1 for a sentence that is not among SENTENCES. */
static int kind_of(tv_span text) {
    bool standard = text.size > ADDRESS_BYTES && text.bytes[ADDRESS_BYTES] == ',' && text.bytes[0] != 'P';
    return standard ? tv_word_index((tv_span){text.bytes + 2, 3}, SENTENCES) : -1;
}

static bool matches_checksum(tv_span body, tv_span digits) {
    int sum = 0;
    for (size_t i = 0; i < body.size; i++) sum ^= (uint8_t)body.bytes[i];
    return digits.size >= 2 && g_ascii_xdigit_value(digits.bytes[0]) == sum >> 4 &&
           g_ascii_xdigit_value(digits.bytes[1]) == (sum & 15);
}

static bool is_printable(tv_span text) {
    for (size_t i = 0; i < text.size; i++)
        if (!g_ascii_isprint(text.bytes[i])) return false;
    return true;
}

static tv_status take_sentence(reading *in, tv_span text, size_t line, bool is_last) {
    const char *star = memchr(text.bytes, '*', text.size);
    tv_span body = {text.bytes, star ? (size_t)(star - text.bytes) : text.size}, fields[FIELDS];
    size_t count = tv_split_fields(body, fields, FIELDS);
    bool whole = star ? text.size >= body.size + 3 : !in->has_checksums && count >= FIELDS - 1;
    /* Binary messages between the sentences may hold a dollar sign. */
    if (is_last && !whole && is_printable(text)) return tv_cut_short(in->stream, line);
    bool sound = star ? matches_checksum(body, tv_span_after(text, body.size + 1)) : !in->has_checksums;
    int kind = kind_of(text);
    if (kind < 0 || kind > ZDA) return TV_OK;
    in->has_checksums |= star && sound;
    if (sound) return take_fields(in, kind, fields, line);
    /* Noise on a serial line is ordinary, and the other sentences of the instant mostly make up for it. */
    in->damaged++;
    in->fixes.line = line;
    if (in->fixes.source.settings->strict) tv_fixes_reject(&in->fixes, 1, "the checksum does not match");
    return TV_OK;
}

static tv_status take_line(void *data, tv_line line) {
    const char *end = line.text.bytes + line.text.size;
    for (const char *start = memchr(line.text.bytes, '$', line.text.size), *next; start; start = next) {
        next = memchr(start + 1, '$', (size_t)(end - start - 1));
        tv_span sentence = {start + 1, (size_t)((next ? next : end) - start - 1)};
        TV_TRY(take_sentence(data, sentence, line.number, line.unended && !next));
    }
    return TV_OK;
}

bool tv_is_nmea(tv_span head) {
    for (size_t at = 0; at < head.size; at++) {
        bool starts_line = !at || head.bytes[at - 1] == '\n' || head.bytes[at - 1] == '\r';
        tv_span rest = tv_span_after(head, at);
        if (starts_line && tv_starts_with(rest, "NMEA,")) rest = tv_span_after(rest, 5); /* Android's logs */
        if (starts_line && tv_starts_with(rest, "$") && kind_of(tv_span_after(rest, 1)) >= 0) return true;
    }
    return false;
}

tv_status tv_read_nmea(const tv_source *source, tv_stream *stream) {
    TV_SCOPE(scratch, stream->scope->ctx);
    reading in = {.stream = stream};
    TV_TRY(tv_fixes_open(scratch, source, "NMEA sentences", &in.fixes));
    TV_TRY(tv_read_lines(stream, take_line, &in));
    TV_TRY(end_instant(&in));
    if (in.damaged && in.fixes.taken)
        tv_notice(scratch->ctx, "%s: left out %zu sentence%s with a wrong checksum.", source->name,
                  in.damaged, in.damaged == 1 ? "" : "s");
    return tv_fixes_close(&in.fixes, in.undated.count ? "its fixes have no date, which RMC or ZDA would give"
                                     : in.damaged ? "no NMEA sentence with a right checksum has a position"
                                                  : "no NMEA sentence in it has a valid position");
}
