#include "io/arrow_field.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/cell.h"

__extension__ typedef __int128 wide_integer;

static const struct {
    const char *format;
    tv_arrow_field field;
} PLAIN_TYPES[] = {
    {"n", {TV_ARROW_NULL}},
    {"c", {TV_ARROW_SIGNED, 1}},
    {"s", {TV_ARROW_SIGNED, 2}},
    {"i", {TV_ARROW_SIGNED, 4}},
    {"l", {TV_ARROW_SIGNED, 8}},
    {"C", {TV_ARROW_UNSIGNED, 1}},
    {"S", {TV_ARROW_UNSIGNED, 2}},
    {"I", {TV_ARROW_UNSIGNED, 4}},
    {"L", {TV_ARROW_UNSIGNED, 8}},
    {"f", {TV_ARROW_FLOAT, 4}},
    {"g", {TV_ARROW_FLOAT, 8}},
    {"u", {TV_ARROW_BYTES, 4}},
    {"U", {TV_ARROW_BYTES, 8}},
    {"z", {TV_ARROW_BYTES, 4, .is_binary = true}},
    {"Z", {TV_ARROW_BYTES, 8, .is_binary = true}},
    {"vu", {TV_ARROW_BYTE_VIEW}},
    {"vz", {TV_ARROW_BYTE_VIEW, .is_binary = true}},
    {"tdD", {TV_ARROW_TIMESTAMP, 4, .is_date = true}},
    {"tdm", {TV_ARROW_TIMESTAMP, 8, 3, .is_date = true}},
    {"tts", {TV_ARROW_CLOCK, 4, 0}},
    {"ttm", {TV_ARROW_CLOCK, 4, 3}},
    {"ttu", {TV_ARROW_CLOCK, 8, 6}},
    {"ttn", {TV_ARROW_CLOCK, 8, 9}},
    {"+l", {TV_ARROW_LIST, 4}},
    {"+L", {TV_ARROW_LIST, 8}},
    {"+s", {TV_ARROW_XY_STRUCT}},
};

enum { DEEPEST_NESTING = 3 };

static tv_arrow_field decimal_type(const char *parameters) {
    char *rest = strchr(parameters, ',');
    int scale = rest ? (int)strtol(rest + 1, &rest, 10) : 0;
    int bits = rest && *rest == ',' ? (int)strtol(rest + 1, NULL, 10) : 128;
    return (tv_arrow_field){bits <= 128 ? TV_ARROW_DECIMAL : TV_ARROW_UNREADABLE, bits / 8, scale};
}

static tv_arrow_field type_of(const char *format) {
    static const char units[] = "smun";
    for (size_t i = 0; i < TV_COUNT(PLAIN_TYPES); i++)
        if (strcmp(format, PLAIN_TYPES[i].format) == 0) return PLAIN_TYPES[i].field;
    const char *unit = strlen(format) >= 4 && strncmp(format, "ts", 2) == 0 ? strchr(units, format[2]) : NULL;
    if (unit) return (tv_arrow_field){TV_ARROW_TIMESTAMP, 8, 3 * (int)(unit - units), .has_zone = format[4]};
    if (strncmp(format, "d:", 2) == 0) return decimal_type(format + 2);
    if (strncmp(format, "w:", 2) == 0)
        return (tv_arrow_field){TV_ARROW_FIXED_BYTES, (int)strtol(format + 2, NULL, 10), .is_binary = true};
    if (strncmp(format, "+w:", 3) == 0)
        return (tv_arrow_field){TV_ARROW_FIXED_LIST, (int)strtol(format + 3, NULL, 10)};
    return (tv_arrow_field){TV_ARROW_UNREADABLE};
}

static int child_named(const struct ArrowSchema *schema, const char *name) {
    for (int i = 0; i < schema->n_children; i++)
        if (schema->children[i]->name && strcmp(schema->children[i]->name, name) == 0) return i;
    return -1;
}

static tv_status describe(tv_scope *scope, const struct ArrowSchema *schema, int depth,
                          tv_arrow_field *field) {
    *field = type_of(depth <= DEEPEST_NESTING ? schema->format : "");
    const struct ArrowSchema *nested[2] = {0};
    if (schema->dictionary && field->kind != TV_ARROW_UNREADABLE) {
        field->kind = TV_ARROW_DICTIONARY;
        nested[0] = schema->dictionary;
    } else if (field->kind == TV_ARROW_LIST || field->kind == TV_ARROW_FIXED_LIST) {
        nested[0] = schema->children[0];
    } else if (field->kind == TV_ARROW_XY_STRUCT && child_named(schema, "timestamp") == 0 &&
               child_named(schema, "offset_minutes") == 1) {
        *field = (tv_arrow_field){TV_ARROW_UNREADABLE, .wraps_time = true};
        nested[0] = schema->children[0];
    } else if (field->kind == TV_ARROW_XY_STRUCT) {
        field->x_child = child_named(schema, "x");
        field->y_child = child_named(schema, "y");
        if (field->x_child < 0 || field->y_child < 0) return field->kind = TV_ARROW_UNREADABLE, TV_OK;
        nested[0] = schema->children[field->x_child];
        nested[1] = schema->children[field->y_child];
    }
    if (nested[0]) TV_ALLOC(scope, field->nested, TV_COUNT(nested));
    for (size_t i = 0; i < TV_COUNT(nested) && nested[i]; i++) {
        TV_TRY(describe(scope, nested[i], depth + 1, &field->nested[i]));
        if (field->nested[i].kind == TV_ARROW_UNREADABLE) field->kind = TV_ARROW_UNREADABLE;
    }
    return TV_OK;
}

tv_status tv_arrow_field_of(tv_scope *scope, const struct ArrowSchema *schema, tv_arrow_field *field) {
    return describe(scope, schema, 0, field);
}

static wide_integer unscaled_decimal(const tv_arrow_field *field, const struct ArrowArray *array,
                                     int64_t row) {
    wide_integer value;
    if (field->width < (int)sizeof value) return tv_arrow_integer(field, array, row);
    memcpy(&value, (const char *)array->buffers[1] + (array->offset + row) * field->width, sizeof value);
    return value;
}

double tv_arrow_number(const tv_arrow_field *field, const struct ArrowArray *array, int64_t row) {
    if (tv_arrow_is_null(array, row)) return NAN;
    switch (field->kind) {
    case TV_ARROW_FLOAT:
        return field->width == 8 ? ((const double *)array->buffers[1])[array->offset + row]
                                 : ((const float *)array->buffers[1])[array->offset + row];
    case TV_ARROW_SIGNED:
        return (double)tv_arrow_integer(field, array, row);
    case TV_ARROW_UNSIGNED:
        return (double)(uint64_t)tv_arrow_integer(field, array, row);
    case TV_ARROW_DECIMAL:
        return (double)unscaled_decimal(field, array, row) / pow(10, field->scale);
    default:
        return NAN;
    }
}

/* A loop for each unit, since only a division by a constant is quick. */
void tv_arrow_milliseconds(const tv_arrow_field *field, const struct ArrowArray *array, int64_t first,
                           size_t count, int64_t *times) {
    for (size_t i = 0; i < count; i++) times[i] = tv_arrow_integer(field, array, first + (int64_t)i);
    int64_t unit = field->is_date ? TV_DAY : TV_SECOND, most = INT64_MAX / unit;
    if (field->scale == 9)
        for (size_t i = 0; i < count; i++) times[i] = tv_floor_divide(times[i], 1000000);
    if (field->scale == 6)
        for (size_t i = 0; i < count; i++) times[i] = tv_floor_divide(times[i], 1000);
    if (field->scale == 0)
        for (size_t i = 0; i < count; i++) times[i] = TV_CLAMP(times[i], -most, most) * unit;
}

/* Where a value's bytes or items begin. */
static int64_t start_of(const tv_arrow_field *field, const struct ArrowArray *array, int64_t row) {
    bool fixed = field->kind == TV_ARROW_FIXED_BYTES || field->kind == TV_ARROW_FIXED_LIST;
    return fixed ? (array->offset + row) * field->width : tv_arrow_integer(field, array, row);
}

bool tv_arrow_point(const tv_arrow_field *field, const struct ArrowArray *array, int64_t row, double *x,
                    double *y) {
    if (tv_arrow_is_null(array, row)) return false;
    if (field->kind == TV_ARROW_XY_STRUCT) {
        *x = tv_arrow_number(&field->nested[0], array->children[field->x_child], array->offset + row);
        *y = tv_arrow_number(&field->nested[1], array->children[field->y_child], array->offset + row);
        return true;
    }
    if (field->kind != TV_ARROW_FIXED_LIST && field->kind != TV_ARROW_LIST) return false;
    int64_t start = start_of(field, array, row);
    if (field->nested->kind != TV_ARROW_FLOAT || start_of(field, array, row + 1) - start < 2) return false;
    *x = tv_arrow_number(field->nested, array->children[0], start);
    *y = tv_arrow_number(field->nested, array->children[0], start + 1);
    return true;
}

static tv_span viewed_bytes(const struct ArrowArray *array, int64_t row) {
    enum { LONGEST_INLINE = 12 };
    const int32_t *view = (const int32_t *)array->buffers[1] + 4 * (array->offset + row);
    return (tv_span){view[0] <= LONGEST_INLINE ? (const char *)(view + 1)
                                               : (const char *)array->buffers[2 + view[2]] + view[3],
                     (size_t)view[0]};
}

static void spell_integer(tv_text *text, int64_t value) {
    char digits[TV_CELL_TEXT];
    tv_text_append(text, digits, (size_t)(tv_write_integer(digits, value) - digits));
}

/* pandas turns whole ids into floats as soon as one is missing, so 7.0 is spelled 7. */
static void spell_number(tv_text *text, double value) {
    if (fabs(value) < 0x1p63 && value == trunc(value))
        spell_integer(text, (int64_t)value);
    else if (!isnan(value))
        tv_text_printf(text, "%.17g", value);
}

/* Databases keep ids as decimals that a double would merge. */
static void spell_whole_decimal(tv_text *text, wide_integer value) {
    const int64_t step = INT64_C(1000000000000000000);
    if (value / step == 0) {
        spell_integer(text, (int64_t)value);
    } else {
        spell_whole_decimal(text, value / step);
        tv_text_printf(text, "%018" PRId64, imaxabs((int64_t)(value % step)));
    }
}

static void spell_time(tv_text *text, const tv_arrow_field *field, int64_t time) {
    enum { DATE_SIZE = 10 };
    const int64_t first = tv_day_of_date((tv_date){1, 1, 1}), last = tv_day_of_date((tv_date){9999, 1, 1});
    char iso[TV_TIME_TEXT];
    size_t size = tv_write_time(iso, TV_CLAMP(time, first * TV_DAY, last * TV_DAY));
    size_t begin = field->kind == TV_ARROW_CLOCK ? DATE_SIZE + 1 : 0;
    tv_text_append(text, iso + begin, (field->is_date ? DATE_SIZE : size - !field->has_zone) - begin);
}

static void spell_geometry(tv_text *text, const tv_arrow_field *field, const struct ArrowArray *array,
                           int64_t row) {
    double x = NAN, y = NAN;
    if (tv_arrow_point(field, array, row, &x, &y)) {
        if (!isnan(x) || !isnan(y)) tv_text_printf(text, "POINT(%.17g %.17g)", x, y);
        return;
    }
    int64_t start = start_of(field, array, row), end = start_of(field, array, row + 1);
    for (int64_t i = start; i < end; i++) {
        if (!tv_arrow_point(field->nested, array->children[0], i, &x, &y)) x = y = NAN;
        tv_text_printf(text, "%s%.17g %.17g%s", i == start ? "LINESTRING(" : "", x, y,
                       i + 1 < end ? "," : ")");
    }
}

tv_span tv_arrow_text(const tv_arrow_field *field, const struct ArrowArray *array, int64_t row,
                      tv_text *room) {
    const tv_span empty = {"", 0};
    if (field->kind <= TV_ARROW_NULL || tv_arrow_is_null(array, row)) return empty;
    room->size = 0;
    switch (field->kind) {
    case TV_ARROW_BYTES:
    case TV_ARROW_FIXED_BYTES: {
        int64_t start = start_of(field, array, row), size = start_of(field, array, row + 1) - start;
        const char *bytes = array->buffers[field->kind == TV_ARROW_BYTES ? 2 : 1];
        return size ? (tv_span){bytes + start, (size_t)size} : empty;
    }
    case TV_ARROW_BYTE_VIEW:
        return viewed_bytes(array, row);
    case TV_ARROW_DICTIONARY:
        return tv_arrow_text(field->nested, array->dictionary, tv_arrow_integer(field, array, row), room);
    case TV_ARROW_SIGNED:
        spell_integer(room, tv_arrow_integer(field, array, row));
        break;
    case TV_ARROW_UNSIGNED:
        spell_whole_decimal(room, (uint64_t)tv_arrow_integer(field, array, row));
        break;
    case TV_ARROW_DECIMAL:
    case TV_ARROW_FLOAT:
        if (field->kind == TV_ARROW_DECIMAL && field->scale == 0)
            spell_whole_decimal(room, unscaled_decimal(field, array, row));
        else
            spell_number(room, tv_arrow_number(field, array, row));
        break;
    case TV_ARROW_TIMESTAMP:
    case TV_ARROW_CLOCK: {
        int64_t time;
        tv_arrow_milliseconds(field, array, row, 1, &time);
        spell_time(room, field, time);
        break;
    }
    default:
        spell_geometry(room, field, array, row);
    }
    return room->size ? (tv_span){room->bytes, room->size} : empty;
}
