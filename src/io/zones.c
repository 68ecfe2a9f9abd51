#include "io/zones.h"

#include <glib.h>

#include "base/interner.h"
#include "base/sort.h"
#include "io/cell.h"
#include "io/geos.h"
#include "io/inputs.h"
#include "io/postgres.h"
#include "io/record_shapes.h"
#include "io/words.h"

enum { WKB_POLYGON = 3, LEAST_RING_POINTS = 4, MOST_ID_SHOWN = 60, MOST_NAMES_SHOWN = 30 };

typedef struct {
    tv_scope *scope, *scratch;
    const tv_records *records;
    const char *id_name;
    tv_zones *zones;
    int id_column;
    tv_shapes shapes;
    tv_geos *geos;
    tv_interner ids;
    TV_VECTOR(double) largest_part; /* of each zone */
    tv_text wkb, name;
    size_t row, rows_of_points;
    uint32_t zone;
} reading;

/* A line helps only in CSV: other files may be all one. */
static const char *where(const reading *r) {
    const tv_records *records = r->records;
    const char *place =
        records->names_are_data
            ? tv_format(r->scratch, "%s, line %zu", records->source, records->lines.items[r->row])
            : tv_format(r->scratch, "%s: feature %zu", records->source, r->row + 1);
    return place ? place : records->source;
}

static tv_status bad_zone(const reading *r, const char *cause) {
    tv_span id = r->zones->labels.items[r->zone].id;
    return tv_fail(r->scope->ctx, TV_FAILED, "%s, zone '%.*s': %s", where(r),
                   (int)TV_MIN(id.size, (size_t)MOST_ID_SHOWN), id.bytes, cause ? cause : "");
}

/* ---- Polygons ---- */

static void put_word(tv_text *wkb, size_t word) {
    tv_text_append(wkb, &(uint32_t){(uint32_t)word}, sizeof(uint32_t));
}

static tv_status take_vertex(reading *r, tv_vertex vertex) {
    if (isnan(vertex.x) || isnan(vertex.y)) return bad_zone(r, "a position is not [longitude, latitude]");
    double lon = round(vertex.x * TV_E7), lat = round(vertex.y * TV_E7);
    if (fabs(lon) > TV_HALF_TURN || 2 * fabs(lat) > TV_HALF_TURN)
        return bad_zone(
            r, tv_format(
                   r->scratch,
                   "[%g, %g] is not [longitude, latitude] in degrees. If the file is projected and does not "
                   "say how, convert it with: ogr2ogr -s_srs SYSTEM -t_srs EPSG:4326 new.geojson FILE",
                   vertex.x, vertex.y));
    tv_text_append(&r->wkb, (double[]){vertex.x, vertex.y}, 2 * sizeof(double));
    TV_PUSH(r->scope, r->zones->points, (tv_position){(int32_t)lat, (int32_t)lon});
    return TV_OK;
}

static tv_status take_ring(reading *r, const tv_vertex *ring, size_t count) {
    size_t begin = r->zones->points.count;
    put_word(&r->wkb, count);
    for (size_t i = 0; i < count; i++) TV_TRY(take_vertex(r, ring[i]));
    if (count < LEAST_RING_POINTS || ring->x != ring[count - 1].x || ring->y != ring[count - 1].y)
        return bad_zone(r, "a ring must have at least four positions, and end where it starts");
    TV_PUSH(r->scope, r->zones->rings, (tv_ring){r->zone, ring->begins == TV_HOLE, begin, begin + count});
    return TV_OK;
}

static tv_status check_polygon(reading *r) {
    tv_polygon_check check;
    TV_TRY(tv_text_status(&r->wkb));
    TV_TRY(tv_check_polygon(r->geos, (tv_span){r->wkb.bytes, r->wkb.size}, &check));
    if (*check.fault)
        return bad_zone(
            r, tv_format(r->scratch,
                         "the polygon is invalid (%s at longitude %.6f, latitude %.6f). Repair it, as with: "
                         "ogr2ogr -makevalid new.geojson FILE",
                         check.fault, check.x, check.y));
    if (check.area < r->largest_part.items[r->zone]) return TV_OK;
    r->largest_part.items[r->zone] = check.area;
    r->zones->labels.items[r->zone].centre = tv_position_of_degrees(check.y, check.x);
    return TV_OK;
}

/* An outline and its holes. */
static tv_status take_polygon(reading *r, const tv_vertex *vertices, size_t count) {
    size_t rings = 0;
    for (size_t i = 0; i < count; i++) rings += vertices[i].begins != TV_CONTINUES;
    r->wkb.size = 0;
    tv_text_append(&r->wkb, &(uint8_t){__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__}, 1);
    put_word(&r->wkb, WKB_POLYGON);
    put_word(&r->wkb, rings);
    for (size_t begin = 0, end; begin < count; begin = end) {
        for (end = begin + 1; end < count && vertices[end].begins == TV_CONTINUES;) end++;
        TV_TRY(take_ring(r, vertices + begin, end - begin));
    }
    return check_polygon(r);
}

/* Passes over points and lines, which repairing a polygon can leave beside it. */
static tv_status take_shape(reading *r, const tv_vertex *vertices, size_t count) {
    size_t rings_before = r->zones->rings.count;
    for (size_t begin = 0, end; begin < count; begin = end) {
        bool is_polygon = vertices[begin].begins == TV_OUTLINE;
        if (vertices[begin].begins == TV_HOLE) return bad_zone(r, "a hole comes before its outline");
        for (end = begin + 1; end < count; end++)
            if (vertices[end].begins != TV_CONTINUES && !(is_polygon && vertices[end].begins == TV_HOLE))
                break;
        if (is_polygon) TV_TRY(take_polygon(r, vertices + begin, end - begin));
    }
    if (r->zones->rings.count > rings_before) return TV_OK;
    return bad_zone(r, count && isnan(vertices->x)
                           ? "its geometry is damaged or cut short, has curves, or is neither WKT nor WKB"
                           : "it is no Polygon or MultiPolygon");
}

/* ---- Rows ---- */

static tv_status unnamed(const reading *r) {
    const tv_records *records = r->records;
    tv_text names = tv_text_new(r->scratch);
    for (size_t i = 0, shown = 0; i < records->column_count && shown < MOST_NAMES_SHOWN; i++)
        if (tv_record_cell(records, r->row, (int)i).size)
            tv_text_printf(&names, "%s%.*s", shown++ ? ", " : "", TV_SHOWN(records->names[i]));
    return tv_fail(
        r->scope->ctx, TV_FAILED,
        "%s has no text or number as its '%s'. Pick the property that names a zone with --zone-id; "
        "this feature has: %s",
        where(r), r->id_name, names.size ? names.bytes : "none");
}

/* The numbers 7 and 7.0 name one zone. */
static tv_span plain_number(tv_span text, char room[G_ASCII_DTOSTR_BUF_SIZE]) {
    if (strspn(text.bytes, "-0123456789") == text.size) return text;
    double number = g_ascii_strtod(text.bytes, NULL);
    return isfinite(number) ? tv_span_of(g_ascii_formatd(room, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", number))
                            : text;
}

static tv_status take_name(reading *r) {
    const tv_records *records = r->records;
    tv_span name = tv_record_cell(records, r->row, r->id_column);
    if (!name.size) return unnamed(r);
    char room[G_ASCII_DTOSTR_BUF_SIZE];
    bool is_number =
        records->are_numbers && records->are_numbers[r->row * records->column_count + (size_t)r->id_column];
    if (is_number) name = plain_number(name, room);
    /* The table and the GeoJSON of a release must spell it alike, so it becomes UTF-8. */
    for (r->name.size = 0; name.size;) tv_put_character(&r->name, tv_take_character(&name));
    TV_TRY(tv_text_status(&r->name));
    name = (tv_span){r->name.bytes, r->name.size};
    TV_TRY(tv_intern(&r->ids, name.bytes, name.size, &r->zone));
    if (r->zone < r->zones->labels.count) return TV_OK;
    name.bytes = tv_copy_text(r->scope, name.bytes, name.size);
    if (!name.bytes) return TV_FAILED;
    TV_PUSH(r->scope, r->zones->labels, (tv_zone_label){name, is_number});
    TV_PUSH(r->scratch, r->largest_part, 0);
    return TV_OK;
}

static tv_status take_rows(reading *r) {
    const tv_vertices *all = &r->shapes.vertices;
    bool has_polygons = tv_has_part(all, 0, all->count, TV_OUTLINE);
    for (r->row = 0; r->row < r->records->lines.count; r->row++) {
        size_t begin = tv_shape_begin(&r->shapes, r->row), count = r->shapes.ends.items[r->row] - begin;
        TV_TRY(tv_check_cancelled(r->scope->ctx));
        /* Maps carry their labels as points beside the polygons. */
        if (has_polygons && count == 1 && all->items[begin].begins == TV_POINT) {
            r->rows_of_points++;
            continue;
        }
        TV_TRY(take_name(r));
        TV_TRY(take_shape(r, all->items + begin, count));
    }
    return TV_OK;
}

static tv_status begins_with_polygon(const reading *r, int column, bool *found) {
    tv_vertices vertices = {0};
    TV_TRY(tv_parse_shape(r->scratch, tv_record_cell(r->records, 0, column), &vertices, &(uint32_t){0}));
    *found = tv_has_part(&vertices, 0, vertices.count, TV_OUTLINE);
    tv_free(r->scratch, vertices.items);
    return TV_OK;
}

/* The column that the file declares or that is named for geometry, unless only another holds polygons. */
static tv_status find_shapes(reading *r, const char *points_crs) {
    const tv_records *records = r->records;
    tv_columns columns;
    TV_TRY(tv_find_columns(r->scope->ctx, "lat=,lon=", records->names, records->column_count, &columns));
    int *chosen = &columns.at[TV_ROLE_GEOMETRY];
    bool found = records->shapes.vertices.count || records->shape_column.size;
    if (records->shape_column.size) *chosen = tv_column_named(records, records->shape_column);
    if (!found) TV_TRY(begins_with_polygon(r, *chosen, &found));
    for (int column = 0; !found && column < (int)records->column_count; column++) {
        TV_TRY(begins_with_polygon(r, column, &found));
        if (found) *chosen = column;
    }
    if (!found && *chosen == TV_NO_COLUMN)
        return tv_fail(
            r->scope->ctx, TV_FAILED,
            "%s: it holds no polygons. Zones are GeoJSON, KML, or a table with a column of WKT or WKB.",
            records->source);
    return tv_shapes_of_records(r->scratch, records, &columns, points_crs, &r->shapes);
}

static tv_status order_rings(const reading *r) {
    tv_ring *rings = r->zones->rings.items, *as_read;
    size_t count = r->zones->rings.count;
    tv_pair *order;
    TV_ALLOC(r->scratch, order, count);
    TV_ALLOC(r->scratch, as_read, count);
    for (size_t i = 0; i < count; i++) order[i] = (tv_pair){rings[i].zone, i}, as_read[i] = rings[i];
    TV_TRY(tv_sort_pairs(r->scope->ctx, order, count));
    for (size_t i = 0; i < count; i++) rings[i] = as_read[order[i].value];
    return TV_OK;
}

static void tell_oddities(const reading *r) {
    const tv_zones *zones = r->zones;
    tv_span first = zones->labels.items[zones->overlap[0]].id,
            second = zones->labels.items[zones->overlap[1]].id;
    const char *source = r->records->source;
    size_t features = r->records->lines.count - r->rows_of_points;
    if (r->rows_of_points)
        tv_notice(r->scope->ctx, "%s: passed over %zu point%s, since zones are polygons.", source,
                  r->rows_of_points, r->rows_of_points == 1 ? "" : "s");
    if (features > zones->labels.count)
        tv_notice(r->scope->ctx,
                  "%s: features with the same id count as one zone, so %zu features make %zu zone%s.", source,
                  features, zones->labels.count, zones->labels.count == 1 ? "" : "s");
    if (zones->overlap[0] != zones->overlap[1])
        tv_notice(r->scope->ctx,
                  "%s: zones overlap, such as '%.*s' and '%.*s'. A position in several belongs to the first "
                  "in the file.",
                  source, (int)first.size, first.bytes, (int)second.size, second.bytes);
}

static tv_status load(tv_scope *scope, const tv_read_settings *settings, tv_zone_source source,
                      tv_records *records) {
    if (tv_is_database(source.path) != (source.query != NULL))
        return tv_fail(scope->ctx, TV_BAD_USAGE, "%s",
                       source.query
                           ? "--zones-query needs the address of a database as --zones"
                           : "zones from a database need --zones-query, with a SELECT statement or the "
                             "name of a table");
    TV_TRY(source.query ? tv_read_postgres_records(scope, source.path, source.query, records)
                        : tv_read_records(scope, settings, source.path, records));
    if (records->lines.count && records->lines.count <= TV_MOST_ZONES) return TV_OK;
    return tv_fail(scope->ctx, TV_FAILED, "%s: it has %zu rows, but zones must be 1 to %d polygons",
                   records->source, records->lines.count, TV_MOST_ZONES);
}

static const char *usual_id(const tv_records *records) {
    bool has_id = tv_column_named(records, tv_span_of("id")) != TV_NO_COLUMN,
         has_name = tv_column_named(records, tv_span_of("name")) != TV_NO_COLUMN;
    return has_name && !has_id ? "name" : "id";
}

tv_status tv_read_zones_from(tv_scope *scope, const tv_read_settings *settings, tv_zone_source source,
                             tv_zones *zones) {
    TV_SCOPE(scratch, scope->ctx);
    tv_records records;
    *zones = (tv_zones){0};
    TV_TRY(load(scratch, settings, source, &records));
    const char *id = source.id ? source.id : usual_id(&records);
    reading r = {scope,
                 scratch,
                 &records,
                 id,
                 zones,
                 tv_column_named(&records, tv_span_of(id)),
                 .ids = tv_interner_new(scratch),
                 .wkb = tv_text_new(scratch),
                 .name = tv_text_new(scratch)};
    TV_TRY(find_shapes(&r, settings->crs));
    TV_TRY(tv_geos_open(scratch, &r.geos));
    TV_TRY(take_rows(&r));
    TV_TRY(order_rings(&r));
    TV_TRY(tv_index_zones(scope, zones));
    tell_oddities(&r);
    return TV_OK;
}

tv_status tv_read_zones(tv_scope *scope, const char *path, const char *id, tv_zones *zones) {
    return tv_read_zones_from(scope, &(tv_read_settings){0}, (tv_zone_source){path, .id = id}, zones);
}
