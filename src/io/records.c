#include "io/records.h"

#include "io/columns.h"
#include "io/coordinate.h"
#include "io/intake.h"
#include "io/words.h"

/* The first column with a name from the first list that any has. */
static int column_among(const tv_records *records, const char *first, const char *second) {
    for (const char *words = first; words; words = words == first ? second : NULL)
        for (size_t i = 0; i < records->column_count; i++)
            if (tv_name_is_among(records->names[i], words)) return (int)i;
    return TV_NO_COLUMN;
}

static tv_span cell(const tv_records *records, size_t row, int column) {
    return column == TV_NO_COLUMN ? tv_span_of("")
                                  : records->cells.items[row * records->column_count + (size_t)column];
}

typedef enum { FOUND, ABSENT, BAD } finding;

static finding find_coordinates(const tv_records *records, const tv_columns *columns, size_t row, double *x,
                                double *y) {
    if (tv_has_role(columns, TV_ROLE_GEOMETRY)) {
        tv_span text = cell(records, row, columns->at[TV_ROLE_GEOMETRY]);
        tv_geometry geometry;
        if (tv_is_missing(text)) return ABSENT;
        if (!tv_geometry_open(text, &geometry) || geometry.is_line) return BAD;
        return tv_geometry_next(&geometry, x, y) ? FOUND : geometry.damaged ? BAD : ABSENT;
    }
    tv_span lat = cell(records, row, columns->at[TV_ROLE_LAT]),
            lon = cell(records, row, columns->at[TV_ROLE_LON]);
    if (tv_is_missing(lat) || tv_is_missing(lon)) return ABSENT;
    return tv_parse_coordinate(lat, y) && tv_parse_coordinate(lon, x) ? FOUND : BAD;
}

/* --crs is that of the points. Places that could be degrees are taken as such, as public lists mostly are. */
static finding find_position(const tv_records *records, const tv_columns *columns, tv_crs *crs, size_t row,
                             tv_position *position) {
    double x, y;
    finding result = find_coordinates(records, columns, row, &x, &y);
    if (result != FOUND) return result;
    if ((fabs(x) > 360 || fabs(y) > 90) && crs && !tv_crs_to_degrees(crs, &x, &y)) return BAD;
    if (!(fabs(y) <= 90 && x >= -180 && x <= 360)) return BAD;
    *position = (tv_position){tv_e7_of(y), tv_e7_of(x > 180 ? x - 360 : x)};
    return FOUND;
}

static tv_status judge_places(tv_context *ctx, const tv_read_settings *settings, const tv_records *records,
                              size_t kept, size_t bad, size_t first_bad) {
    size_t rows = records->lines.count;
    if (bad && (settings->strict || bad * 100 > rows))
        return tv_fail(ctx, TV_FAILED,
                       "%s, line %zu: the position is not a point in degrees (%zu of %zu rows are so). If it "
                       "is projected, "
                       "name the system with --crs.",
                       records->source, first_bad, bad, rows);
    if (!kept) return tv_fail(ctx, TV_FAILED, "%s: it holds no places", records->source);
    if (bad)
        tv_notice(ctx, "%s: skipped %zu places with a bad position, the first on line %zu.", records->source,
                  bad, first_bad);
    if (kept + bad < rows)
        tv_notice(ctx, "%s: skipped %zu places with no position.", records->source, rows - kept - bad);
    return TV_OK;
}

static tv_status number_places(tv_scope *scope, tv_places *places) {
    tv_text numbers = tv_text_new(scope);
    if (!tv_text_room(&numbers, places->count * 21)) return TV_FAILED;
    for (size_t i = 0, start = 0; i < places->count; i++, start = numbers.size) {
        if (places->items[i].id.size) continue;
        tv_text_printf(&numbers, "%zu", i + 1);
        places->items[i].id = (tv_span){numbers.bytes + start, numbers.size - start};
    }
    return TV_OK;
}

tv_status tv_places_of_records(tv_scope *scope, const tv_read_settings *settings, const tv_records *records,
                               tv_places *places) {
    TV_SCOPE(scratch, scope->ctx);
    tv_columns columns;
    tv_crs *crs = NULL;
    TV_TRY(tv_find_columns(scope->ctx, NULL, records->names, records->column_count, &columns));
    if (!tv_has_position(&columns))
        return tv_fail(scope->ctx, TV_FAILED,
                       "%s: a list of places needs columns called lat and lon, or geometry", records->source);
    if (settings->crs) TV_TRY(tv_crs_open(scratch, NULL, settings->crs, &crs));
    int id = column_among(records, "id placeid poiid venueid ", "osmid venue place stopid fid ");
    int name = column_among(records, "name ", "*name title label ");
    int category =
        column_among(records, "category ", "*category categories type kind class fclass amenity tag ");
    tv_interner categories = tv_interner_new(scope);
    size_t bad = 0, first_bad = 0;
    *places = (tv_places){0};
    TV_ALLOC(scope, places->items, records->lines.count);
    for (size_t row = 0; row < records->lines.count; row++) {
        tv_place place = {.id = cell(records, row, id), .name = cell(records, row, name)};
        finding result = find_position(records, &columns, crs, row, &place.position);
        if (result == BAD && !bad++) first_bad = records->lines.items[row];
        if (result != FOUND) continue;
        tv_span kind = cell(records, row, category);
        TV_TRY(tv_intern(&categories, kind.bytes, kind.size, &place.category));
        places->items[places->count++] = place;
    }
    TV_TRY(judge_places(scope->ctx, settings, records, places->count, bad, first_bad));
    places->category_count = categories.count;
    TV_ALLOC(scope, places->categories, categories.count);
    for (size_t i = 0; i < categories.count; i++) places->categories[i] = tv_interner_key(&categories, i);
    return number_places(scope, places);
}

#define ID_NAMES                                                                                             \
    "user userid usera userb user1 user2 userid1 userid2 uid uid1 uid2 person persona personb person1 "      \
    "person2 "                                                                                               \
    "id id1 id2 friend friendid source target src dst from to fromnodeid tonodeid node1 node2 "

tv_status tv_id_pairs_of_records(tv_scope *scope, const tv_records *records, tv_id_pairs *pairs) {
    int named[2], found = 0, first = 0;
    /* pandas writes its index first, with no name. */
    if (records->column_count > 2 && !records->names[0].size) first = 1;
    for (size_t i = 0; i < records->column_count && found < 2; i++)
        if (tv_name_is_among(records->names[i], ID_NAMES) &&
            !(records->column_count > 2 && tv_name_is_among(records->names[i], "id ")))
            named[found++] = (int)i;
    if (records->column_count < 2)
        return tv_fail(scope->ctx, TV_FAILED,
                       "%s: a list of friends needs two columns, such as user_a and user_b", records->source);
    int a = found == 2 ? named[0] : first, b = found == 2 ? named[1] : first + 1;
    *pairs = (tv_id_pairs){0};
    /* A header that is taken for a pair names nobody, so that is the safe mistake. */
    bool has_header = found == 2 || first;
    if (records->names_are_data && !has_header && records->names[a].size && records->names[b].size)
        TV_PUSH(scope, *pairs, (tv_id_pair){records->names[a], records->names[b]});
    for (size_t row = 0; row < records->lines.count; row++) {
        tv_id_pair pair = {cell(records, row, a), cell(records, row, b)};
        if (!pair.a.size || !pair.b.size)
            return tv_fail(scope->ctx, TV_FAILED, "%s, line %zu: a pair needs two ids", records->source,
                           records->lines.items[row]);
        TV_PUSH(scope, *pairs, pair);
    }
    return TV_OK;
}
