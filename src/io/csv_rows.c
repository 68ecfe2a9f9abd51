#include "io/csv_rows.h"

#include "io/coordinate.h"
#include "io/csv_columns.h"
#include "io/text_row.h"
#include "io/words.h"

enum { GENERAL_BATCHES_BETWEEN_TRIES = 16, MOST_HEADERS_SOUGHT = 100000 };

struct tv_csv_parser {
    tv_context *ctx;
    const tv_csv_layout *layout;
    tv_sink *sink;
    size_t headers_sought;
    bool may_go_fast;
    int batches_until_try; /* a file whose rows are all unusual is not scanned twice */

    const tv_csv_index *index;
    size_t counted, line; /* the record `counted` starts on `line` */
    tv_csv_record record;

    tv_csv_column column;
    uint8_t unusual[TV_CSV_BATCH];
    int32_t lat[TV_CSV_BATCH], lon[TV_CSV_BATCH];
    int64_t end_time[TV_CSV_BATCH];
    /* A row that is a trip gives two points. */
    int64_t time[2 * TV_CSV_BATCH];
    tv_position position[2 * TV_CSV_BATCH];
    tv_label person[2 * TV_CSV_BATCH], trip[2 * TV_CSV_BATCH];
};

tv_status tv_csv_parser_new(tv_scope *scope, const tv_csv_layout *layout, tv_sink *sink,
                            tv_csv_parser **made) {
    tv_csv_parser *parser;
    TV_ALLOC(scope, parser, 1);
    const tv_columns *columns = &layout->columns;
    if (columns->times_in_utc) sink->times.zone = NULL;
    parser->ctx = scope->ctx;
    parser->layout = layout;
    parser->sink = sink;
    parser->may_go_fast = !tv_has_role(columns, TV_ROLE_GEOMETRY) && !sink->crs && !sink->times.pattern &&
                          sink->times.count != TV_COUNT_EXCEL_DAYS;
    *made = parser;
    return TV_OK;
}

/* ---- One row, by the general rules ---- */

static size_t line_of(tv_csv_parser *parser, size_t number) {
    if (!parser->index->inner_lines) return parser->line + number;
    for (; parser->counted < number; parser->counted++)
        parser->line += tv_count_lines(tv_record_text(parser->index, parser->counted));
    for (; parser->counted > number; parser->counted--)
        parser->line -= tv_count_lines(tv_record_text(parser->index, parser->counted - 1));
    return parser->line;
}

/* Comments, the fence of a pasted block, the row count of psql, and the end mark of DOS. */
static bool is_remark(const tv_csv_record *record) {
    tv_span first = record->fields.items[0];
    return tv_starts_with(first, "#") || tv_starts_with(first, "```") || tv_starts_with(first, "\x1a") ||
           (record->fields.count == 1 && tv_starts_with(first, "(") &&
            memmem(first.bytes, first.size, " row", 4));
}

static bool is_heading(const tv_csv_parser *parser, tv_role role) {
    int at = parser->layout->columns.at[role];
    return at == TV_NO_COLUMN || (size_t)at >= parser->record.fields.count ||
           !tv_has_digit(parser->record.fields.items[at]) ||
           tv_spans_equal(parser->record.fields.items[at], parser->layout->names[at]);
}

static bool repeats_header(const tv_csv_parser *parser) {
    for (size_t i = 0; i < parser->layout->width; i++)
        if (i == parser->record.fields.count ||
            !tv_spans_equal(parser->record.fields.items[i], parser->layout->names[i]))
            return false;
    return true;
}

/* Files that were joined have their header again. If it differs, so may the rows after it. */
static tv_status check_second_header(const tv_csv_parser *parser, size_t line, bool *is_header) {
    const tv_csv_layout *layout = parser->layout;
    tv_columns columns;
    TV_TRY(tv_find_columns(parser->ctx, parser->sink->source->settings->columns, parser->record.fields.items,
                           parser->record.fields.count, &columns));
    *is_header =
        tv_holds_points(&columns) && !tv_is_missing(parser->record.fields.items[columns.at[TV_ROLE_TIME]]);
    if (!*is_header || !layout->has_header || memcmp(columns.at, layout->columns.at, sizeof columns.at) == 0)
        return TV_OK;
    return tv_fail(
        parser->ctx, TV_FAILED,
        "%s, line %zu: this header has other columns than the first. Give its part as a file of its own.",
        parser->sink->source->name, line);
}

static size_t filled_width(const tv_csv_record *record) {
    size_t count = record->fields.count;
    while (count && !record->fields.items[count - 1].size) count--;
    return count;
}

static tv_status is_no_row(tv_csv_parser *parser, size_t line, bool *ignored) {
    const tv_csv_layout *layout = parser->layout;
    tv_csv_record *record = &parser->record;
    bool has_time = !is_heading(parser, TV_ROLE_TIME);
    *ignored = tv_record_is_empty(record) || (!has_time && tv_labels_a_total(record->fields.items[0])) ||
               (record->fields.count != layout->usual_width && is_remark(record));
    if (*ignored || has_time || !is_heading(parser, TV_ROLE_LAT)) return TV_OK;
    if (tv_starts_with(record->fields.items[0], "\xef\xbb\xbf"))
        record->fields.items[0] = tv_span_after(record->fields.items[0], 3);
    *ignored = repeats_header(parser);
    /* Recognising names is slow, and a file of nothing but words is refused anyway. */
    if (!*ignored && parser->headers_sought++ < MOST_HEADERS_SOUGHT)
        TV_TRY(check_second_header(parser, line, ignored));
    if (*ignored && layout->columns.user_doubtful) tv_source_doubt_again(parser->sink->source);
    int lat = layout->columns.at[TV_ROLE_LAT];
    bool gives_units = line == layout->first_line && lat != TV_NO_COLUMN &&
                       (size_t)lat < record->fields.count && !tv_is_missing(record->fields.items[lat]);
    *ignored = *ignored || gives_units || is_remark(record);
    return TV_OK;
}

static tv_status parse_general(tv_csv_parser *parser, size_t number) {
    const tv_csv_layout *layout = parser->layout;
    tv_csv_record *record = &parser->record;
    size_t line = line_of(parser, number);
    bool ignored;
    TV_TRY(tv_split_record(parser->index, number, record));
    TV_TRY(is_no_row(parser, line, &ignored));
    if (ignored) return TV_OK;
    size_t count = record->fields.count;
    if (count >= layout->needed && filled_width(record) <= layout->width)
        return tv_sink_add_row(parser->sink, &layout->columns,
                               (tv_text_row){record->fields.items, count, line});
    tv_sink_reject(
        parser->sink, line, "it has %zu field%s and not %zu%s", count, count == 1 ? "" : "s", layout->width,
        count > layout->width ? "; a field that holds the separator, or a decimal comma, needs quotes" : "");
    /* A stray quote swallows the rows up to the next one, and each of them is lost. */
    for (size_t i = 1, lines = tv_count_lines(tv_record_text(parser->index, number)); i < lines; i++)
        tv_sink_reject(parser->sink, line + i, "it lies inside a quote that opens on line %zu", line);
    return TV_OK;
}

/* ---- Many rows, column by column ---- */

static inline void trim_column(tv_csv_column *column, char last_dropped) {
    for (size_t i = 0; i < column->count; i++) {
        const char *text = column->bytes + column->begin[i];
        int32_t size = column->size[i];
        size -= size && text[size - 1] == last_dropped;
        int32_t lead = size && *text == ' ';
        int32_t quoted = size - lead > 1 && text[lead] == '"' && text[size - 1] == '"';
        column->begin[i] += lead + quoted;
        column->size[i] = size - lead - 2 * quoted;
    }
}

static const tv_csv_column *gather(tv_csv_parser *parser, size_t first, size_t count, tv_role role) {
    const tv_csv_index *index = parser->index;
    size_t width = parser->layout->usual_width, at = (size_t)parser->layout->columns.at[role];
    const int32_t *ends = index->ends.items + index->firsts.items[first] + at;
    tv_csv_column *column = &parser->column;
    column->bytes = index->bytes;
    column->count = count;
    column->may_hold_quotes = index->has_quotes;
    for (size_t i = 0; i < count; i++, ends += width) {
        int32_t begin = ends[0] + 1, end = ends[1];
        column->begin[i] = begin;
        column->size[i] = end - begin;
    }
    if (index->has_quotes || parser->layout->padded || (index->has_returns && at == width - 1))
        trim_column(column, at == width - 1 ? '\r' : ' ');
    return column;
}

static void scan_points(tv_csv_parser *parser, size_t first, size_t count, const tv_role roles[3],
                        int64_t *time) {
    tv_scan_times(gather(parser, first, count, roles[0]), &parser->sink->times, time, parser->unusual);
    tv_scan_degrees(gather(parser, first, count, roles[1]), 90, parser->lat, parser->unusual);
    tv_scan_degrees(gather(parser, first, count, roles[2]), 180, parser->lon, parser->unusual);
}

/* Each row so far holds the start of its trip, and now gets the end after it. */
static tv_status scan_trip_ends(tv_csv_parser *parser, size_t first, size_t count) {
    scan_points(parser, first, count, (tv_role[]){TV_ROLE_END_TIME, TV_ROLE_END_LAT, TV_ROLE_END_LON},
                parser->end_time);
    for (size_t i = 0; i < count && !tv_has_role(&parser->layout->columns, TV_ROLE_TRIP); i++) {
        char room[TV_ROW_ID_BYTES];
        tv_span id = tv_trip_id_of_row(parser->sink->source, line_of(parser, first + i), room);
        TV_TRY(tv_label_of(&parser->sink->rows->long_ids, id, &parser->trip[i]));
    }
    for (size_t i = count; i--;) {
        parser->unusual[i] |= parser->end_time[i] <= parser->time[i];
        parser->time[2 * i + 1] = parser->end_time[i];
        parser->time[2 * i] = parser->time[i];
        parser->position[2 * i + 1] = (tv_position){parser->lat[i], parser->lon[i]};
        parser->position[2 * i] = parser->position[i];
        parser->person[2 * i] = parser->person[2 * i + 1] = parser->person[i];
        parser->trip[2 * i] = parser->trip[2 * i + 1] = parser->trip[i];
    }
    return TV_OK;
}

/* A field past the header's last must be empty. */
static void check_extra_fields(tv_csv_parser *parser, size_t first, size_t count) {
    const tv_csv_index *index = parser->index;
    for (size_t i = 0; i < count; i++) {
        const int32_t *ends = index->ends.items + index->firsts.items[first + i] + parser->layout->width;
        tv_span extra = {index->bytes + ends[0] + 1, (size_t)(ends[1] - ends[0] - 1)};
        parser->unusual[i] |= tv_trimmed(extra).size > 0;
    }
}

static tv_status scan_columns(tv_csv_parser *parser, size_t first, size_t count) {
    const tv_csv_layout *layout = parser->layout;
    tv_interner *long_ids = &parser->sink->rows->long_ids;
    uint8_t *unusual = memset(parser->unusual, tv_has_role(&layout->columns, TV_ROLE_SET), count);
    if (tv_has_role(&layout->columns, TV_ROLE_USER))
        TV_TRY(tv_scan_labels(gather(parser, first, count, TV_ROLE_USER), long_ids, parser->person, unusual));
    if (tv_has_role(&layout->columns, TV_ROLE_TRIP))
        TV_TRY(tv_scan_labels(gather(parser, first, count, TV_ROLE_TRIP), long_ids, parser->trip, unusual));
    scan_points(parser, first, count, (tv_role[]){TV_ROLE_TIME, TV_ROLE_LAT, TV_ROLE_LON}, parser->time);
    for (size_t i = 0; i < count; i++) parser->position[i] = (tv_position){parser->lat[i], parser->lon[i]};
    if (layout->usual_width > layout->width) check_extra_fields(parser, first, count);
    return tv_has_role(&layout->columns, TV_ROLE_END_LAT) ? scan_trip_ends(parser, first, count) : TV_OK;
}

static tv_status add_scanned(tv_csv_parser *parser, size_t row, size_t count) {
    const tv_columns *columns = &parser->layout->columns;
    size_t points = tv_has_role(columns, TV_ROLE_END_LAT) ? 2 : 1, at = row * points;
    bool has_trips = points == 2 || tv_has_role(columns, TV_ROLE_TRIP);
    return tv_sink_add_batch(parser->sink,
                             (tv_row_batch){tv_has_role(columns, TV_ROLE_USER) ? parser->person + at : NULL,
                                            has_trips ? parser->trip + at : NULL, parser->time + at,
                                            parser->position + at, count * points});
}

static tv_status parse_batch(tv_csv_parser *parser, size_t first, size_t count) {
    TV_TRY(scan_columns(parser, first, count));
    size_t fast = 0;
    for (size_t at = 0; at < count; at++) {
        const uint8_t *stop = memchr(parser->unusual + at, true, count - at);
        size_t run = (stop ? (size_t)(stop - parser->unusual) : count) - at;
        TV_TRY(add_scanned(parser, at, run));
        fast += run;
        at += run;
        if (stop) TV_TRY(parse_general(parser, first + at));
    }
    if (!fast && count == TV_CSV_BATCH) parser->batches_until_try = GENERAL_BATCHES_BETWEEN_TRIES;
    return TV_OK;
}

/* How many records from `first` on have the usual width. */
TV_VECTORISED static size_t usual_run(const uint32_t *firsts, size_t most, uint32_t width) {
    if (firsts[1] - firsts[0] != width) return 0;
    uint32_t differs = 0;
    for (size_t i = 0; i < most; i++) differs |= (firsts[i + 1] - firsts[i]) ^ width;
    size_t run = differs ? 0 : most;
    while (run < most && firsts[run + 1] - firsts[run] == width) run++;
    return run;
}

static void start(tv_csv_parser *parser, const tv_csv_index *index, size_t line) {
    parser->index = index;
    parser->counted = 0;
    parser->line = line;
}

tv_status tv_parse_csv_rows(tv_csv_parser *parser, const tv_csv_index *index, size_t line) {
    start(parser, index, line);
    for (size_t at = 0; at < index->record_count;) {
        size_t most = TV_MIN(index->record_count - at, TV_CSV_BATCH);
        if (!parser->may_go_fast || parser->batches_until_try) {
            parser->batches_until_try -= parser->batches_until_try > 0;
            for (size_t end = at + most; at < end; at++) TV_TRY(parse_general(parser, at));
            continue;
        }
        size_t run = usual_run(index->firsts.items + at, most, (uint32_t)parser->layout->usual_width);
        TV_TRY(run ? parse_batch(parser, at, run) : parse_general(parser, at));
        at += TV_MAX(run, 1);
    }
    return TV_OK;
}

tv_status tv_parse_unfinished_row(tv_csv_parser *parser, const tv_csv_index *index, size_t line) {
    const tv_csv_layout *layout = parser->layout;
    const tv_csv_record *record = &parser->record;
    size_t rejected = tv_sink_rejected(parser->sink), kept = parser->sink->rows->count;
    start(parser, index, line);
    TV_TRY(parse_general(parser, 0));
    int last = (int)record->fields.count - 1;
    tv_span value = record->fields.items[last];
    bool is_row = parser->sink->rows->count > kept, is_bad = tv_sink_rejected(parser->sink) > rejected;
    bool ends_in_degrees = last == layout->columns.at[TV_ROLE_LAT] || last == layout->columns.at[TV_ROLE_LON];
    bool lacks_fields =
        (is_row || is_bad) && record->fields.count < TV_MIN(layout->width, layout->usual_width);
    bool lacks_digits = ends_in_degrees && value.size && layout->decimals >= 3 && !tv_count_decimals(value) &&
                        (is_row || is_bad);
    bool lacks_time = is_bad && last == layout->columns.at[TV_ROLE_TIME] && line > layout->first_line;
    if (lacks_fields || lacks_digits || lacks_time)
        return tv_fail(
            parser->ctx, TV_FAILED,
            "%s, line %zu: the file ends in the middle of this row, so it is cut short. Fetch or export "
            "it again, or remove the line to use the rest.",
            parser->sink->source->name, line);
    if (ends_in_degrees && tv_count_decimals(value) < layout->decimals)
        tv_notice(parser->ctx,
                  "%s, line %zu: the last row has fewer digits than others and no line end; the file may be "
                  "cut short.",
                  parser->sink->source->name, line);
    return TV_OK;
}
