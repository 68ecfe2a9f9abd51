#include "audit/cells.h"

#include <sys/stat.h>

#include "io/coordinate.h"
#include "io/csv.h"

enum { LONGEST_HEADER = 64, LONGEST_QUOTE = 40 };

/* The first that fits counts. */
static const struct {
    const char *begins;
    tv_contents contents;
} HEADERS[] = {
    {"trip,time,lat,lon", TV_HOLDS_TRIPS},        {"route,count,time,lat,lon", TV_HOLDS_ROUTES},
    {"origin,destination,", TV_HOLDS_FLOWS},      {"set,member,time,lat,lon,size_m", TV_HOLDS_PARTNERS},
    {"set,member,time,lat,lon", TV_HOLDS_DECOYS}, {"user,place,time,end,lat,lon", TV_HOLDS_VISITS},
    {"set,member,user", TV_HOLDS_SET_ANSWERS},    {"user,time,lat,lon,shared", TV_HOLDS_MASK_ANSWERS},
};

static tv_status open_text(tv_scope *scope, const char *path, tv_stream **stream) {
    TV_TRY(tv_stream_open(scope, path, stream));
    TV_TRY(tv_stream_unpack(stream));
    return tv_stream_decode(stream, NULL);
}

tv_status tv_recognise_file(tv_context *ctx, const char *path, tv_contents *contents) {
    TV_SCOPE(scope, ctx);
    struct stat status;
    tv_stream *stream;
    tv_span start;
    *contents = TV_HOLDS_OTHER;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) return TV_OK;
    TV_TRY(open_text(scope, path, &stream));
    TV_TRY(tv_stream_peek(stream, LONGEST_HEADER, &start));
    for (size_t i = 0; i < TV_COUNT(HEADERS) && *contents == TV_HOLDS_OTHER; i++) {
        size_t size = strlen(HEADERS[i].begins);
        if (start.size >= size && memcmp(start.bytes, HEADERS[i].begins, size) == 0)
            *contents = HEADERS[i].contents;
    }
    return TV_OK;
}

tv_status tv_load_cells(tv_scope *scope, const char *path, tv_records *records) {
    tv_stream *stream;
    TV_TRY(open_text(scope, path, &stream));
    return tv_read_csv_records(scope, stream, records);
}

tv_status tv_bad_cell(tv_context *ctx, const tv_records *records, size_t row, size_t column,
                      const char *wanted) {
    tv_span cell = tv_cell_at(records, row, column);
    return tv_fail(ctx, TV_FAILED, "%s:%zu: '%.*s' is not %s", records->source, records->lines.items[row],
                   (int)TV_MIN(cell.size, (size_t)LONGEST_QUOTE), cell.bytes, wanted);
}

tv_status tv_number_at(tv_context *ctx, const tv_records *records, size_t row, size_t column,
                       double *number) {
    return tv_parse_coordinate(tv_cell_at(records, row, column), number) && isfinite(*number)
               ? TV_OK
               : tv_bad_cell(ctx, records, row, column, "a number");
}

tv_status tv_id_at(const tv_interner *ids, const tv_records *records, size_t row, size_t column,
                   const char *wanted, uint32_t *number) {
    tv_span id = tv_cell_at(records, row, column);
    *number = tv_interner_find(ids, id.bytes, id.size);
    /* The CSV writer puts an apostrophe before an id that a spreadsheet would run. */
    if (*number == TV_NONE && id.size && id.bytes[0] == '\'')
        *number = tv_interner_find(ids, id.bytes + 1, id.size - 1);
    return *number == TV_NONE ? tv_bad_cell(ids->scope->ctx, records, row, column, wanted) : TV_OK;
}

tv_status tv_position_in(tv_context *ctx, const tv_records *records, size_t row, size_t column,
                         tv_position *position) {
    double lat, lon;
    TV_TRY(tv_number_at(ctx, records, row, column, &lat));
    TV_TRY(tv_number_at(ctx, records, row, column + 1, &lon));
    *position = tv_position_of_degrees(lat, lon);
    return TV_OK;
}
