/* Plain rows are converted a column at a time. Any other is spelled as text and read as a row of CSV is, so
 * what a row means, and what is wrong with it, is decided in one place. */
#include "io/arrow_rows.h"

#include "io/coordinate.h"
#include "io/csv_columns.h"
#include "io/text_row.h"

enum { CHUNK = 1024, SHORT_NUMBERS = 100000000 };

typedef struct {
    const tv_arrow_field *field; /* NULL where no column has the role */
    const struct ArrowArray *array;
} column;

typedef struct {
    const tv_arrow_layout *layout;
    tv_sink *sink;
    column of[TV_ROLE_COUNT];
    tv_text rooms[TV_ROLE_COUNT];
    tv_span *texts;
    int64_t first; /* the chunk's first row */
    size_t count;
    bool odd[CHUNK];
    tv_label person[CHUNK], trip[CHUNK];
    int64_t time[CHUNK];
    double x[CHUNK], y[CHUNK];
    tv_position position[CHUNK];
} chunk;

static void mark_nulls(chunk *rows, const struct ArrowArray *array) {
    for (size_t i = 0; array->null_count && i < rows->count; i++)
        rows->odd[i] |= tv_arrow_is_null(array, rows->first + (int64_t)i);
}

/* The label of a number's digits, for up to 8 of them. They are worked out side by side in one word. */
static inline tv_label label_of_number(uint32_t number) {
    uint64_t fours = (uint64_t)(number / 10000) << 32 | number % 10000;
    uint64_t hundreds = fours * 5243 >> 19 & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds << 16 | (fours - 100 * hundreds);
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    uint64_t digits = tens << 8 | (twos - 10 * tens);
    uint64_t used = digits | digits >> 8 | 1;
    used |= used >> 16;
    used |= used >> 32;
    return digits | ((used + UINT64_C(0x0f0f0f0f0f0f0f0f)) & UINT64_C(0x1010101010101010)) * 3;
}

/* False where any is too large. */
TV_VECTORISED static bool take_short_numbers(const chunk *rows, column ids, tv_label *labels) {
    uint64_t any = 0;
    size_t count = rows->count;
    if (ids.field->width == sizeof *labels)
        memcpy(labels, (const uint64_t *)ids.array->buffers[1] + ids.array->offset + rows->first,
               count * sizeof *labels);
    else
        for (size_t i = 0; i < count; i++)
            labels[i] = (uint64_t)tv_arrow_integer(ids.field, ids.array, rows->first + (int64_t)i);
    for (size_t i = 0; i < count; i++) {
        any |= labels[i] >= SHORT_NUMBERS;
        labels[i] = label_of_number((uint32_t)labels[i]);
    }
    return !any;
}

/* Text is scanned as a column of CSV is, as far as its buffer allows reading ahead.  */
static tv_status take_text_labels(chunk *rows, column ids, tv_label *labels, size_t *done) {
    tv_csv_column text = {ids.array->buffers[2]};
    const int32_t *ends = (const int32_t *)ids.array->buffers[1] + ids.array->offset;
    int32_t limit = ends[ids.array->length] - TV_SHORT_LABEL_BYTES;
    for (ends += rows->first; *done < rows->count; *done += text.count) {
        text.count = TV_MIN(rows->count - *done, TV_CSV_BATCH);
        if (ends[*done + text.count] > limit) break;
        for (size_t i = 0; i < text.count; i++) {
            text.begin[i] = ends[*done + i];
            text.size[i] = ends[*done + i + 1] - text.begin[i];
        }
        TV_TRY(
            tv_scan_labels(&text, &rows->sink->rows->long_ids, labels + *done, (uint8_t *)rows->odd + *done));
    }
    return TV_OK;
}

static tv_status take_labels(chunk *rows, tv_role role, tv_label *labels) {
    const column ids = rows->of[role];
    if (!ids.field) return TV_OK;
    bool are_numbers = ids.field->kind == TV_ARROW_SIGNED || ids.field->kind == TV_ARROW_UNSIGNED;
    size_t done = 0;
    mark_nulls(rows, ids.array);
    if (are_numbers && take_short_numbers(rows, ids, labels)) return TV_OK;
    if (ids.field->kind == TV_ARROW_BYTES && ids.field->width == sizeof(int32_t))
        TV_TRY(take_text_labels(rows, ids, labels, &done));
    tv_interner *long_ids = &rows->sink->rows->long_ids;
    tv_label last = 0;
    for (size_t i = done; i < rows->count; i++) {
        int64_t row = rows->first + (int64_t)i;
        uint64_t number = are_numbers ? (uint64_t)tv_arrow_integer(ids.field, ids.array, row) : UINT64_MAX;
        if (number < SHORT_NUMBERS) {
            labels[i] = label_of_number((uint32_t)number);
            continue;
        }
        tv_span id = tv_arrow_text(ids.field, ids.array, row, &rows->rooms[role]);
        if (!id.size || id.size > TV_LONGEST_ID)
            rows->odd[i] = true;
        else
            TV_TRY(tv_next_label(long_ids, id, &last));
        labels[i] = last;
    }
    return TV_OK;
}

static void take_times(chunk *rows) {
    const column times = rows->of[TV_ROLE_TIME];
    const tv_time_rules *rules = &rows->sink->times;
    if (times.field->kind != TV_ARROW_TIMESTAMP) {
        for (size_t i = 0; i < rows->count; i++) {
            tv_span text =
                tv_arrow_text(times.field, times.array, rows->first + (int64_t)i, &rows->rooms[TV_ROLE_TIME]);
            tv_parsed_time parsed = tv_parse_time(text, rules);
            rows->time[i] = parsed.time;
            rows->odd[i] |= parsed.fault || parsed.shows || tv_is_unsettled(parsed.time);
        }
        return;
    }
    mark_nulls(rows, times.array);
    tv_arrow_milliseconds(times.field, times.array, rows->first, rows->count, rows->time);
    for (size_t i = 0; i < rows->count; i++) rows->odd[i] |= !tv_is_plausible_time(rows->time[i]);
    if (times.field->has_zone || !rules->zone || (!rules->zone->count && !rules->zone->offsets[0])) return;
    for (size_t i = 0; i < rows->count; i++)
        if (!rows->odd[i]) rows->time[i] = tv_from_local(rules->zone, rows->time[i]);
}

static void take_numbers(chunk *rows, column numbers, int64_t first, double *values) {
    if (numbers.field->kind == TV_ARROW_FLOAT && numbers.field->width == 8 && !numbers.array->null_count)
        memcpy(values, (const double *)numbers.array->buffers[1] + numbers.array->offset + first,
               rows->count * sizeof *values);
    else
        for (size_t i = 0; i < rows->count; i++)
            values[i] = tv_arrow_number(numbers.field, numbers.array, first + (int64_t)i);
}

static bool take_point(chunk *rows, column points, size_t i) {
    int64_t row = rows->first + (int64_t)i;
    if (tv_arrow_point(points.field, points.array, row, &rows->x[i], &rows->y[i])) return true;
    tv_geometry shape;
    tv_span text = tv_arrow_text(points.field, points.array, row, &rows->rooms[TV_ROLE_GEOMETRY]);
    return tv_geometry_open(text, &shape) && !shape.is_line &&
           (!shape.srid || tv_srid_is_wgs_84(shape.srid)) &&
           tv_geometry_next(&shape, &rows->x[i], &rows->y[i]) &&
           !tv_geometry_next(&shape, &(double){0}, &(double){0}) && !shape.damaged;
}

static void take_coordinates(chunk *rows) {
    const column points = rows->of[TV_ROLE_GEOMETRY];
    if (!points.field) {
        take_numbers(rows, rows->of[TV_ROLE_LON], rows->first, rows->x);
        take_numbers(rows, rows->of[TV_ROLE_LAT], rows->first, rows->y);
    } else if (points.field->kind == TV_ARROW_XY_STRUCT) {
        const tv_arrow_field *type = points.field;
        int64_t first = points.array->offset + rows->first;
        mark_nulls(rows, points.array);
        take_numbers(rows, (column){&type->nested[0], points.array->children[type->x_child]}, first, rows->x);
        take_numbers(rows, (column){&type->nested[1], points.array->children[type->y_child]}, first, rows->y);
    } else {
        for (size_t i = 0; i < rows->count; i++) rows->odd[i] |= !take_point(rows, points, i);
    }
    for (size_t i = 0; rows->sink->crs && i < rows->count; i++)
        rows->odd[i] = rows->odd[i] || !tv_crs_to_degrees(rows->sink->crs, &rows->x[i], &rows->y[i]);
}

TV_VECTORISED static void take_positions(chunk *rows) {
    size_t count = rows->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        bool fits = (fabs(rows->y[i]) <= 90) & (fabs(rows->x[i]) <= 180);
        rows->odd[i] |= !fits;
        rows->position[i].lat = tv_e7_of(fits ? rows->y[i] : 0);
        rows->position[i].lon = tv_e7_of(fits ? rows->x[i] : 0);
    }
}

static tv_status add_as_text(chunk *rows, int64_t row, size_t line) {
    const tv_columns *columns = rows->layout->columns;
    for (tv_role role = 0; role < TV_ROLE_COUNT; role++) {
        if (!rows->of[role].field) continue;
        rows->texts[columns->at[role]] =
            tv_arrow_text(rows->of[role].field, rows->of[role].array, row, &rows->rooms[role]);
        TV_TRY(tv_text_status(&rows->rooms[role]));
    }
    return tv_sink_add_row(rows->sink, columns, (tv_text_row){rows->texts, rows->layout->field_count, line});
}

static tv_status convert_columns(chunk *rows) {
    bool one_fix_each =
        !rows->of[TV_ROLE_END_LAT].field && !rows->of[TV_ROLE_DATE].field && !rows->of[TV_ROLE_SET].field;
    memset(rows->odd, !one_fix_each, sizeof rows->odd);
    if (!one_fix_each) return TV_OK;
    TV_TRY(take_labels(rows, TV_ROLE_USER, rows->person));
    TV_TRY(take_labels(rows, TV_ROLE_TRIP, rows->trip));
    take_times(rows);
    take_coordinates(rows);
    take_positions(rows);
    return TV_OK;
}

static tv_status add_chunk(chunk *rows, size_t first_line) {
    TV_TRY(convert_columns(rows));
    for (size_t begin = 0, end; begin < rows->count; begin = end + 1) {
        const bool *odd = memchr(rows->odd + begin, true, rows->count - begin);
        end = odd ? (size_t)(odd - rows->odd) : rows->count;
        TV_TRY(tv_sink_add_batch(rows->sink,
                                 (tv_row_batch){rows->of[TV_ROLE_USER].field ? rows->person + begin : NULL,
                                                rows->of[TV_ROLE_TRIP].field ? rows->trip + begin : NULL,
                                                rows->time + begin, rows->position + begin, end - begin}));
        if (odd) TV_TRY(add_as_text(rows, rows->first + (int64_t)end, first_line + end));
    }
    return TV_OK;
}

tv_status tv_add_arrow_rows(tv_context *ctx, const tv_arrow_layout *layout, tv_arrow_slice slice) {
    TV_SCOPE(scope, ctx);
    chunk *rows;
    TV_ALLOC(scope, rows, 1);
    TV_ALLOC(scope, rows->texts, layout->field_count);
    rows->layout = layout;
    TV_TRY(tv_sink_open(scope, layout->source, &rows->sink));
    TV_TRY(tv_sink_continue_at(rows->sink, slice.part));
    for (tv_role role = 0; role < TV_ROLE_COUNT; role++) {
        int at = layout->columns->at[role];
        if (at != TV_NO_COLUMN) rows->of[role] = (column){&layout->fields[at], slice.batch->children[at]};
        rows->rooms[role] = tv_text_new(scope);
    }
    if (layout->columns->times_in_utc) rows->sink->times.zone = NULL;
    if (rows->of[TV_ROLE_TIME].field->kind == TV_ARROW_TIMESTAMP) rows->sink->times.pattern = NULL;
    for (size_t done = 0; done < slice.row_count; done += CHUNK) {
        rows->first = slice.first_row + (int64_t)done;
        rows->count = TV_MIN(slice.row_count - done, (size_t)CHUNK);
        TV_TRY(add_chunk(rows, slice.rows_before + done + 1));
    }
    return TV_OK;
}
