#include "io/records.h"

#include "io/intake.h"
#include "io/record_shapes.h"
#include "io/words.h"

/* The first column with a name from the first list that any has. */
static int column_among(const tv_records *records, const char *first, const char *second) {
    for (const char *words = first; words; words = words == first ? second : NULL)
        for (size_t i = 0; i < records->column_count; i++)
            if (tv_name_is_among(records->names[i], words)) return (int)i;
    return TV_NO_COLUMN;
}

int tv_column_named(const tv_records *records, tv_span name) {
    int found = TV_NO_COLUMN;
    for (size_t i = 0; name.size && i < records->column_count; i++) {
        tv_span own = records->names[i];
        if (tv_spans_equal(own, name)) return (int)i;
        if (found == TV_NO_COLUMN && own.size == name.size && !strncasecmp(own.bytes, name.bytes, name.size))
            found = (int)i;
    }
    return found;
}

typedef enum { FOUND, ABSENT, BAD, NO_PLACE } finding;

/* A place that is drawn as a building or a park lies at the mean of its vertices. */
static finding find_position(const tv_shapes *shapes, size_t row, bool only_points, tv_position *position) {
    double x = 0, y = 0, first_x = 0;
    size_t count = 0;
    for (size_t i = tv_shape_begin(shapes, row); i < shapes->ends.items[row]; i++) {
        tv_vertex vertex = shapes->vertices.items[i];
        if (only_points && vertex.begins != TV_POINT) continue;
        if (!(fabs(vertex.y) <= 90 && vertex.x >= -180 && vertex.x <= 360)) return BAD;
        if (!count++) first_x = vertex.x;
        x += remainder(vertex.x - first_x, 360); /* it may lie across the antimeridian */
        y += vertex.y;
    }
    if (!count) return only_points ? NO_PLACE : ABSENT;
    *position =
        (tv_position){tv_e7_of(y / (double)count), tv_e7_of(remainder(first_x + x / (double)count, 360))};
    return FOUND;
}

static tv_status find_shapes(tv_scope *scope, const tv_read_settings *settings, const tv_records *records,
                             tv_shapes *shapes) {
    tv_columns columns;
    TV_TRY(tv_find_columns(scope->ctx, NULL, records->names, records->column_count, &columns));
    int declared = tv_column_named(records, records->shape_column);
    if (declared != TV_NO_COLUMN) columns.at[TV_ROLE_GEOMETRY] = declared;
    if (!tv_has_position(&columns) && !records->shapes.vertices.count)
        return tv_fail(scope->ctx, TV_FAILED,
                       "%s: a list of places needs columns called lat and lon, or geometry", records->source);
    return tv_shapes_of_records(scope, records, &columns, settings->crs, shapes);
}

/* A filling station may be called Total too, but its position is on the earth, and not the sum of the others.
 */
static bool ends_with_sums(const tv_records *records, const tv_shapes *shapes) {
    static const double rounding = 0.01;
    size_t rows = records->lines.count, others = shapes->vertices.count - 1;
    if (!rows || !records->column_count || !tv_labels_a_total(tv_record_cell(records, rows - 1, 0)) ||
        tv_shape_begin(shapes, rows - 1) != others || others < 2)
        return false;
    tv_vertex rest = shapes->vertices.items[others];
    if (fabs(rest.y) > 90 || fabs(rest.x) > 180) return true;
    for (const tv_vertex *vertex = shapes->vertices.items; others--; vertex++)
        if (!isnan(vertex->x)) rest.x -= vertex->x, rest.y -= vertex->y;
    return fabs(rest.x) < rounding && fabs(rest.y) < rounding;
}

static tv_status judge_places(tv_context *ctx, const tv_read_settings *settings, const tv_records *records,
                              const size_t *counts, size_t first_bad) {
    size_t bad = counts[BAD], rows = counts[FOUND] + counts[ABSENT] + bad;
    if (bad && (settings->strict || bad * 100 > rows))
        return tv_fail(ctx, TV_FAILED,
                       "%s, line %zu: the position is not a point in degrees (%zu of %zu rows are so). If it "
                       "is projected, name the system with --crs.",
                       records->source, first_bad, bad, rows);
    if (!counts[FOUND]) return tv_fail(ctx, TV_FAILED, "%s: it holds no places", records->source);
    if (bad)
        tv_notice(ctx, "%s: skipped %zu places with a bad position, the first on line %zu.", records->source,
                  bad, first_bad);
    if (counts[ABSENT])
        tv_notice(ctx, "%s: skipped %zu places with no position.", records->source, counts[ABSENT]);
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
    tv_shapes shapes;
    TV_TRY(find_shapes(scratch, settings, records, &shapes));
    int id = column_among(records, "id placeid poiid venueid ", "osmid venue place stopid fid ");
    int name = column_among(records, "name ", "*name title label ");
    int category =
        column_among(records, "category ", "*category categories type kind class fclass amenity tag ");
    tv_interner categories = tv_interner_new(scope);
    size_t counts[NO_PLACE + 1] = {0}, first_bad = 0;
    *places = (tv_places){0};
    TV_ALLOC(scope, places->items, records->lines.count);
    for (size_t row = 0, rows = records->lines.count - ends_with_sums(records, &shapes); row < rows; row++) {
        tv_place place = {.id = tv_record_cell(records, row, id), .name = tv_record_cell(records, row, name)};
        finding result = find_position(&shapes, row, records->places_are_points, &place.position);
        if (!counts[result]++ && result == BAD) first_bad = records->lines.items[row];
        if (result != FOUND) continue;
        tv_span kind = tv_record_cell(records, row, category);
        TV_TRY(tv_intern(&categories, kind.bytes, kind.size, &place.category));
        places->items[places->count++] = place;
    }
    TV_TRY(judge_places(scope->ctx, settings, records, counts, first_bad));
    places->category_count = categories.count;
    TV_ALLOC(scope, places->categories, categories.count);
    for (size_t i = 0; i < categories.count; i++) places->categories[i] = tv_interner_key(&categories, i);
    return number_places(scope, places);
}

#define ID_NAMES                                                                                             \
    "user userid usera userb user1 user2 userid1 userid2 uid uid1 uid2 person persona personb person1 "      \
    "person2 id id1 id2 friend friendid source target src dst from to fromnodeid tonodeid node1 node2 "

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
        tv_id_pair pair = {tv_record_cell(records, row, a), tv_record_cell(records, row, b)};
        if (!pair.a.size || !pair.b.size)
            return tv_fail(scope->ctx, TV_FAILED, "%s, line %zu: a pair needs two ids", records->source,
                           records->lines.items[row]);
        TV_PUSH(scope, *pairs, pair);
    }
    return TV_OK;
}
