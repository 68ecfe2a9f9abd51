#include "io/csv_layout.h"

#include "io/coordinate.h"
#include "io/csv_index.h"
#include "io/words.h"

enum { USUAL_HEAD = 1 << 13, LONGEST_HEAD = 1 << 20, LINES_TRIED = 100, ROWS_SAMPLED = 8 };

typedef struct {
    tv_scope *scratch;
    tv_stream *stream;
    const char *chosen;
    tv_text head;
    size_t peeked;
    tv_csv_index index;
    tv_csv_record record;
    tv_csv_layout *best;
    size_t best_score;
} search;

size_t tv_count_decimals(tv_span number) {
    size_t digits = 0;
    while (digits < number.size && tv_is_digit(number.bytes[number.size - 1 - digits])) digits++;
    const char *point = number.bytes + number.size - digits - (digits < number.size);
    return digits < number.size && (*point == '.' || *point == ',') ? digits : 0;
}

/* Takes the current record as the names, or as many empty ones. */
static tv_status take_names(search *work, bool is_header, const tv_columns *columns) {
    tv_scope *scope = work->stream->scope;
    tv_csv_layout *layout = work->best;
    *layout = (tv_csv_layout){work->index.separator, work->record.fields.count, .columns = *columns,
                              .has_header = is_header};
    TV_ALLOC(scope, layout->names, layout->width);
    for (size_t i = 0; i < layout->width; i++) {
        tv_span name = is_header ? work->record.fields.items[i] : tv_span_of("");
        layout->names[i] = (tv_span){tv_copy_text(scope, name.bytes, name.size), name.size};
        if (!layout->names[i].bytes) return TV_FAILED;
    }
    return TV_OK;
}

static tv_status find_columns(search *work, bool is_header, tv_columns *columns) {
    TV_SCOPE(scratch, work->scratch->ctx);
    tv_span *names = work->record.fields.items;
    if (!is_header) TV_ALLOC(scratch, names, work->record.fields.count);
    return tv_find_columns(scratch->ctx, work->chosen, names, work->record.fields.count, columns);
}

static bool is_a_point(const search *work, const tv_columns *columns) {
    const tv_span *fields = work->record.fields.items;
    if (!tv_holds_points(columns) || !tv_has_digit(fields[columns->at[TV_ROLE_TIME]])) return false;
    if (tv_has_role(columns, TV_ROLE_GEOMETRY))
        return tv_geometry_open(fields[columns->at[TV_ROLE_GEOMETRY]], &(tv_geometry){0});
    return tv_parse_coordinate(fields[columns->at[TV_ROLE_LAT]], &(double){0}) &&
           tv_parse_coordinate(fields[columns->at[TV_ROLE_LON]], &(double){0});
}

/* pandas names the columns of a frame that has no names 0, 1, 2... */
static bool counts_from_zero(const tv_csv_record *record) {
    for (size_t i = 0; i < TV_MIN(record->fields.count, 10); i++)
        if (!tv_spans_equal(record->fields.items[i], (tv_span){&"0123456789"[i], 1})) return false;
    return true;
}

static size_t likelihood(const search *work, const tv_columns *columns) {
    size_t score = TV_MIN(work->record.fields.count, work->index.separator == ' ' ? 1 : 3);
    for (int role = 0; role < TV_ROLE_COUNT && work->index.separator != ' '; role++)
        score += 4 * tv_has_role(columns, role);
    return score;
}

/* With columns given by number, a header also fits the other separators, but then no point follows it. */
static tv_status leads_to_points(search *work, size_t header, const tv_columns *columns, bool *leads) {
    size_t width = work->record.fields.count;
    *leads = false;
    for (size_t r = header + 1; r < TV_MIN(work->index.record_count, header + ROWS_SAMPLED) && !*leads; r++) {
        TV_TRY(tv_split_record(&work->index, r, &work->record));
        *leads = work->record.fields.count >= width && is_a_point(work, columns);
    }
    return tv_split_record(&work->index, header, &work->record);
}

/* Sets `*first_row` where the record settles the layout. */
static tv_status try_record(search *work, size_t number, size_t *first_row) {
    TV_TRY(tv_split_record(&work->index, number, &work->record));
    if (tv_record_is_empty(&work->record)) return TV_OK;
    tv_columns columns;
    bool by_number = false;
    if (work->chosen && !counts_from_zero(&work->record)) {
        TV_TRY(find_columns(work, false, &columns));
        by_number = tv_holds_points(&columns);
        if (is_a_point(work, &columns)) return *first_row = number, take_names(work, false, &columns);
    }
    TV_TRY(find_columns(work, true, &columns));
    bool settles = tv_holds_points(&columns);
    if (settles && (by_number || work->index.separator == ' ')) {
        TV_TRY(leads_to_points(work, number, &columns, &settles));
        if (!settles) return TV_OK;
    }
    if (settles) *first_row = number + 1;
    if (!settles && likelihood(work, &columns) <= work->best_score) return TV_OK;
    work->best_score = likelihood(work, &columns);
    return take_names(work, true, &columns);
}

static tv_status sample_rows(search *work, size_t first_row) {
    tv_csv_layout *layout = work->best;
    for (int role = 0; role < TV_ROLE_COUNT; role++)
        layout->needed = TV_MAX(layout->needed, (size_t)(layout->columns.at[role] + 1));
    layout->usual_width = layout->width;
    /* The last record may be the one that is cut short. */
    for (size_t r = first_row; r + 1 < work->index.record_count && r < first_row + ROWS_SAMPLED; r++) {
        TV_TRY(tv_split_record(&work->index, r, &work->record));
        size_t count = work->record.fields.count,
               decimals = tv_count_decimals(work->record.fields.items[count - 1]);
        layout->decimals = r == first_row ? decimals : TV_MIN(layout->decimals, decimals);
        if (count >= layout->needed && count <= layout->width + 1) layout->usual_width = count;
        tv_span text = tv_record_text(&work->index, r);
        layout->padded |= memmem(text.bytes, text.size, (char[]){layout->separator, ' '}, 2) != NULL;
    }
    int32_t before = work->index.ends.items[work->index.firsts.items[first_row]] + 1;
    layout->first_line = 1 + tv_count_lines((tv_span){work->head.bytes, (size_t)before});
    tv_stream_skip(work->stream, TV_MIN((size_t)before, work->peeked));
    return TV_OK;
}

static tv_status search_head(search *work, size_t size, bool *done) {
    tv_span head;
    TV_TRY(tv_stream_peek(work->stream, size, &head));
    work->head.size = 0;
    work->peeked = head.size;
    tv_text_append(&work->head, head.bytes, head.size);
    for (const char *separator = ",;\t| "; *separator; separator++) {
        work->index.separator = *separator;
        TV_TRY(tv_index_csv_text(&work->index, &work->head, head.size < size));
        size_t first_row = SIZE_MAX;
        for (size_t r = 0; r < TV_MIN(work->index.record_count, LINES_TRIED) && first_row == SIZE_MAX; r++)
            TV_TRY(try_record(work, r, &first_row));
        if (first_row != SIZE_MAX) return *done = true, sample_rows(work, first_row);
    }
    *done = head.size < size;
    return TV_OK;
}

tv_status tv_find_csv_layout(tv_stream *stream, const char *chosen, tv_csv_layout *layout) {
    TV_SCOPE(scratch, stream->scope->ctx);
    search work = {scratch, stream, chosen, tv_text_new(scratch), .index = {scratch}, .best = layout};
    *layout = (tv_csv_layout){0};
    bool done = false;
    TV_TRY(search_head(&work, USUAL_HEAD, &done));
    return done ? TV_OK : search_head(&work, LONGEST_HEAD, &done);
}
