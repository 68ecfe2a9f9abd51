#include "io/coordinate.h"

#include <glib.h>
#include <math.h>

#include "io/words.h"

enum { EXACT_DIGITS = 18, LONGEST_NUMBER = 64 };

bool tv_is_missing(tv_span text) {
    return !text.size ||
           (text.size <= 4 && tv_word_index(text, "na n/a nan null none nil \\n #n/a <na> - . ") >= 0);
}

static bool take(tv_span *text, const char *wanted) {
    if (!tv_starts_with(*text, wanted)) return false;
    *text = tv_span_after(*text, strlen(wanted));
    return true;
}

static size_t exponent_size(tv_span text) {
    size_t at = text.size > 2 && (text.bytes[1] == '-' || text.bytes[1] == '+') ? 2 : 1, first = at;
    if (!text.size || (text.bytes[0] | 0x20) != 'e') return 0;
    while (at < text.size && tv_is_digit(text.bytes[at])) at++;
    return at > first ? at : 0;
}

/* A decimal with no sign, whose point may also be written as `other_point`. */
static bool take_unsigned(tv_span *text, char other_point, double *value) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    uint64_t whole = 0;
    size_t size = 0, digits = 0, point = SIZE_MAX;
    for (; size < text->size; size++) {
        char c = text->bytes[size];
        if (tv_is_digit(c))
            whole = whole * 10 + (uint64_t)(c - '0'), digits++;
        else if ((c == '.' || c == other_point) && point == SIZE_MAX)
            point = size;
        else
            break;
    }
    size_t exponent = exponent_size(tv_span_after(*text, size));
    if (!digits || size + exponent >= LONGEST_NUMBER) return false;
    if (digits <= EXACT_DIGITS && !exponent) {
        *value = (double)whole / powers[point == SIZE_MAX ? 0 : size - point - 1];
    } else {
        char copy[LONGEST_NUMBER] = {0};
        memcpy(copy, text->bytes, size + exponent);
        if (point != SIZE_MAX) copy[point] = '.';
        *value = g_ascii_strtod(copy, NULL);
    }
    *text = tv_span_after(*text, size + exponent);
    return true;
}

/* 1, -1, or 0 where there is no compass letter. */
static int take_compass(tv_span *text) {
    int sign = take(text, "N") || take(text, "E") ? 1 : take(text, "S") || take(text, "W") ? -1 : 0;
    *text = tv_trimmed(*text);
    return sign;
}

static bool take_unit(tv_span *text, int part) {
    static const char *const marks[][4] = {
        {"°", "\xb0", "º", ":"}, {"'", "′", "’", ":"}, {"\"", "″", "”", "''"}};
    bool marked = false;
    for (size_t i = 0; i < TV_COUNT(marks[0]) && !marked; i++) marked = take(text, marks[part][i]);
    *text = tv_trimmed(*text);
    return marked;
}

bool tv_parse_coordinate(tv_span text, double *value) {
    int sign = take(&text, "-") || take(&text, "−") ? -1 : take(&text, "+") ? 1 : take_compass(&text);
    if (!take_unsigned(&text, ',', value)) return false;
    double part, weight = 1;
    for (int unit = 0; text.size && unit < 3 && take_unit(&text, unit); unit++) {
        if (unit == 2 || !take_unsigned(&text, ',', &part)) break;
        if (part > 60) return false;
        *value += part * (weight /= 60);
    }
    if (!sign) sign = take_compass(&text);
    if (sign < 0) *value = -*value;
    return !text.size;
}

/* ---- Well-known binary ---- */

enum { WKB_POINT = 1, WKB_LINE = 2, WKB_SRID = 0x20000000, WKB_FLAGS_FROM = 0x10000000 };

static uint64_t take_binary(tv_geometry *geometry, int size) {
    uint64_t value = 0;
    int width = geometry->spelling == TV_AS_HEX ? 2 : 1;
    geometry->damaged |= geometry->end - geometry->at < size * width;
    for (int i = 0; i < size && !geometry->damaged; i++, geometry->at += width) {
        int high = width == 2 ? g_ascii_xdigit_value(geometry->at[0]) : 0;
        int low = width == 2 ? g_ascii_xdigit_value(geometry->at[1]) : (unsigned char)geometry->at[0];
        geometry->damaged = high < 0 || low < 0;
        value |= (uint64_t)(uint8_t)(high * 16 + low) << 8 * (geometry->big_endian ? size - 1 - i : i);
    }
    return value;
}

static double take_double(tv_geometry *geometry) {
    uint64_t bits = take_binary(geometry, sizeof bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* ISO adds 1000 to the type for Z, 2000 for M and 3000 for both; PostGIS sets its top bits. */
uint32_t tv_take_wkb_type(tv_geometry *geometry) {
    uint64_t order = take_binary(geometry, 1);
    geometry->big_endian = order == 0;
    uint32_t type = (uint32_t)take_binary(geometry, 4), code = type % WKB_FLAGS_FROM;
    geometry->dimensions = 2 + (code / 1000 + 1) / 2 + (type >> 31) + (type >> 30 & 1);
    if (type & WKB_SRID) geometry->srid = (uint32_t)take_binary(geometry, 4);
    return order <= 1 && !geometry->damaged && code < 4000 ? code % 1000 : 0;
}

uint32_t tv_take_wkb_count(tv_geometry *geometry) {
    return (uint32_t)take_binary(geometry, 4);
}

static bool open_binary(tv_geometry *geometry) {
    uint32_t type = tv_take_wkb_type(geometry);
    geometry->is_line = type == WKB_LINE;
    geometry->points_left = geometry->is_line ? tv_take_wkb_count(geometry) : 1;
    return !geometry->damaged && (geometry->is_line || type == WKB_POINT);
}

static bool next_binary(tv_geometry *geometry, double *x, double *y) {
    while (geometry->points_left && !geometry->damaged) {
        geometry->points_left--;
        *x = take_double(geometry);
        *y = take_double(geometry);
        for (uint32_t i = 2; i < geometry->dimensions; i++) take_double(geometry);
        if (!geometry->damaged && !(isnan(*x) && isnan(*y))) return true;
    }
    geometry->damaged |= geometry->at != geometry->end;
    return false;
}

/* ---- Text ---- */

static bool take_keyword(tv_span *text, const char *word) {
    size_t size = strlen(word);
    if (text->size < size || strncasecmp(text->bytes, word, size) != 0) return false;
    *text = tv_trimmed(tv_span_after(*text, size));
    return true;
}

static bool open_text(tv_geometry *geometry) {
    tv_span text = {geometry->at, (size_t)(geometry->end - geometry->at)};
    /* A bare pair such as [52.5, 13.4] is refused, since nothing says which of the two is the latitude. */
    geometry->is_list = take_keyword(&text, "[");
    geometry->is_line = geometry->is_list || take_keyword(&text, "LINESTRING");
    if (!geometry->is_line && !take_keyword(&text, "POINT")) return false;
    if (!geometry->is_list) {
        take_keyword(&text, "Z");
        take_keyword(&text, "M");
        if (take_keyword(&text, "EMPTY")) return geometry->at = geometry->end, !text.size;
        if (!take_keyword(&text, "(")) return false;
    }
    if (!text.size || text.bytes[text.size - 1] != (geometry->is_list ? ']' : ')')) return false;
    geometry->at = text.bytes;
    geometry->end = text.bytes + text.size - 1;
    return true;
}

static bool take_signed(tv_span *text, double *value) {
    *text = tv_trimmed(*text);
    bool negative = take(text, "-");
    if (!take_unsigned(text, '.', value)) return false;
    if (negative) *value = -*value;
    *text = tv_trimmed(*text);
    return true;
}

static bool take_vertex(tv_span *text, bool is_list, double *x, double *y) {
    double further;
    if (is_list && !take(text, "[")) return false;
    if (!take_signed(text, x) || (is_list && !take(text, ",")) || !take_signed(text, y)) return false;
    while ((!is_list || take(text, ",")) && take_signed(text, &further)) continue;
    return !is_list || take_keyword(text, "]");
}

bool tv_geometry_start(tv_span text, tv_geometry *geometry) {
    double srid;
    if (!text.size) return false;
    take(&text, "\\x"); /* as PostgreSQL writes bytes */
    *geometry = (tv_geometry){text.bytes, text.bytes + text.size};
    geometry->spelling = tv_starts_with(text, "0")                        ? TV_AS_HEX
                         : text.size && (unsigned char)text.bytes[0] <= 1 ? TV_AS_BYTES
                                                                          : TV_AS_TEXT;
    if (geometry->spelling != TV_AS_TEXT || !take_keyword(&text, "SRID=")) return true;
    if (!take_unsigned(&text, '.', &srid) || srid > 1e9 || !take(&text, ";")) return false;
    geometry->srid = (uint32_t)srid;
    geometry->at = text.bytes;
    geometry->end = text.bytes + text.size;
    return true;
}

bool tv_geometry_open(tv_span text, tv_geometry *geometry) {
    if (!tv_geometry_start(text, geometry)) return false;
    return geometry->spelling == TV_AS_TEXT ? open_text(geometry) : open_binary(geometry);
}

bool tv_geometry_next(tv_geometry *geometry, double *x, double *y) {
    if (geometry->spelling != TV_AS_TEXT) return next_binary(geometry, x, y);
    tv_span text = tv_trimmed((tv_span){geometry->at, (size_t)(geometry->end - geometry->at)});
    if (!text.size || geometry->damaged) return false;
    geometry->damaged = !take_vertex(&text, geometry->is_list, x, y) ||
                        (text.size && !(geometry->is_line && take(&text, ",")));
    geometry->at = text.bytes;
    return !geometry->damaged;
}
