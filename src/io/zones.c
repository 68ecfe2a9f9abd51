#include "io/zones.h"

#include <errno.h>
#include <stdio.h>

#include "base/sort.h"
#include "io/geos.h"

enum { WKB_POLYGON = 3, LEAST_RING_POINTS = 4, MOST_ID_SHOWN = 60 };

typedef struct {
    tv_scope *scope, *scratch;
    const char *path, *id_property;
    tv_zones *zones;
    tv_geos *geos;
    tv_interner ids;
    TV_VECTOR(double) largest_part; /* of each zone */
    tv_text wkb;
    size_t feature; /* from 1 */
    uint32_t zone;
} reading;

static tv_status bad_zone(const reading *r, const char *cause) {
    tv_span id = r->zones->labels.items[r->zone].id;
    return tv_fail(r->scope->ctx, TV_FAILED, "%s: feature %zu, zone '%.*s': %s", r->path, r->feature,
                   (int)TV_MIN(id.size, (size_t)MOST_ID_SHOWN), id.bytes, cause ? cause : "");
}

static bool is_type(const json_t *object, const char *type) {
    const char *found = json_string_value(json_object_get(object, "type"));
    return found && strcmp(found, type) == 0;
}

static void put_word(tv_text *wkb, size_t word) {
    tv_text_append(wkb, &(uint32_t){(uint32_t)word}, sizeof(uint32_t));
}

static tv_status read_position(reading *r, const json_t *pair) {
    const json_t *x = json_array_get(pair, 0), *y = json_array_get(pair, 1);
    if (!json_is_number(x) || !json_is_number(y))
        return bad_zone(r, "a position is not [longitude, latitude]");
    double degrees[] = {json_number_value(x), json_number_value(y)};
    double lon = round(degrees[0] * TV_E7), lat = round(degrees[1] * TV_E7);
    if (fabs(lon) > TV_HALF_TURN || 2 * fabs(lat) > TV_HALF_TURN)
        return bad_zone(
            r,
            tv_format(r->scratch,
                      "[%g, %g] is not [longitude, latitude] in degrees. If the file is projected, convert "
                      "it with: ogr2ogr -t_srs EPSG:4326 new.geojson old.geojson",
                      degrees[0], degrees[1]));
    tv_text_append(&r->wkb, degrees, sizeof degrees);
    TV_PUSH(r->scope, r->zones->points, (tv_position){(int32_t)lat, (int32_t)lon});
    return TV_OK;
}

static bool is_closed(const json_t *ring) {
    const json_t *first = json_array_get(ring, 0), *last = json_array_get(ring, json_array_size(ring) - 1);
    for (size_t axis = 0; axis < 2; axis++)
        if (json_number_value(json_array_get(first, axis)) != json_number_value(json_array_get(last, axis)))
            return false;
    return true;
}

static tv_status read_ring(reading *r, const json_t *ring, bool is_hole) {
    size_t count = json_array_size(ring), begin = r->zones->points.count;
    if (count < LEAST_RING_POINTS || !is_closed(ring))
        return bad_zone(r, "a ring must have at least four positions, and end where it starts");
    put_word(&r->wkb, count);
    for (size_t i = 0; i < count; i++) TV_TRY(read_position(r, json_array_get(ring, i)));
    TV_PUSH(r->scope, r->zones->rings, (tv_ring){r->zone, is_hole, begin, begin + count});
    return TV_OK;
}

static tv_status read_polygon(reading *r, const json_t *rings) {
    if (!json_array_size(rings)) return bad_zone(r, "it has no coordinates");
    r->wkb.size = 0;
    tv_text_append(&r->wkb, &(uint8_t){__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__}, 1);
    put_word(&r->wkb, WKB_POLYGON);
    put_word(&r->wkb, json_array_size(rings));
    for (size_t i = 0; i < json_array_size(rings); i++) TV_TRY(read_ring(r, json_array_get(rings, i), i > 0));
    TV_TRY(tv_text_status(&r->wkb));
    tv_polygon_check check;
    TV_TRY(tv_check_polygon(r->geos, (tv_span){r->wkb.bytes, r->wkb.size}, &check));
    if (*check.fault)
        return bad_zone(
            r, tv_format(r->scratch,
                         "the polygon is invalid (%s at longitude %.6f, latitude %.6f). Repair it, as with: "
                         "ogr2ogr -makevalid new.geojson old.geojson",
                         check.fault, check.x, check.y));
    if (check.area < r->largest_part.items[r->zone]) return TV_OK;
    r->largest_part.items[r->zone] = check.area;
    r->zones->labels.items[r->zone].centre = tv_position_of_degrees(check.y, check.x);
    return TV_OK;
}

/* Passes over points and lines, which repairing a polygon can leave beside it. */
static tv_status read_geometry(reading *r, const json_t *geometry) {
    const json_t *coordinates = json_object_get(geometry, "coordinates"),
                 *parts = json_object_get(geometry, "geometries");
    if (is_type(geometry, "Polygon")) return read_polygon(r, coordinates);
    for (size_t i = 0; is_type(geometry, "MultiPolygon") && i < json_array_size(coordinates); i++)
        TV_TRY(read_polygon(r, json_array_get(coordinates, i)));
    for (size_t i = 0; i < json_array_size(parts); i++) TV_TRY(read_geometry(r, json_array_get(parts, i)));
    return TV_OK;
}

static tv_status unnamed(const reading *r, json_t *properties) {
    tv_text names = tv_text_new(r->scratch);
    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at))
        tv_text_printf(&names, "%s%s", names.size ? ", " : "", json_object_iter_key(at));
    return tv_fail(
        r->scope->ctx, TV_FAILED,
        "%s: feature %zu has no text or number as its '%s'. Pick the property that names a zone with "
        "--zone-id; this feature has: %s",
        r->path, r->feature, r->id_property ? r->id_property : "id", names.size ? names.bytes : "none");
}

static tv_status read_name(reading *r, const json_t *feature) {
    json_t *properties = json_object_get(feature, "properties");
    const json_t *id = json_object_get(properties, r->id_property ? r->id_property : "id");
    if (!r->id_property && (!id || json_is_null(id))) id = json_object_get(feature, "id");
    char number[32];
    tv_span name = {json_string_value(id), json_string_length(id)};
    if (json_is_integer(id)) snprintf(number, sizeof number, "%lld", (long long)json_integer_value(id));
    if (json_is_real(id)) snprintf(number, sizeof number, "%.15g", json_real_value(id));
    if (json_is_number(id)) name = tv_span_of(number);
    if (!name.size) return unnamed(r, properties);
    TV_TRY(tv_intern(&r->ids, name.bytes, name.size, &r->zone));
    if (r->zone < r->zones->labels.count) return TV_OK;
    name.bytes = tv_copy_text(r->scope, name.bytes, name.size);
    if (!name.bytes) return TV_FAILED;
    TV_PUSH(r->scope, r->zones->labels, (tv_zone_label){name, json_is_number(id)});
    TV_PUSH(r->scratch, r->largest_part, 0);
    return TV_OK;
}

static tv_status read_feature(reading *r, const json_t *feature) {
    size_t rings_before = r->zones->rings.count;
    r->feature++;
    TV_TRY(read_name(r, feature));
    TV_TRY(read_geometry(r, json_object_get(feature, "geometry")));
    return r->zones->rings.count > rings_before ? TV_OK : bad_zone(r, "it is no Polygon or MultiPolygon");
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

static tv_status load(tv_scope *scope, const char *path, json_t **root) {
    static const char mark[] = "\xEF\xBB\xBF";
    FILE *file = fopen(path, "rbe");
    if (!file) return tv_fail(scope->ctx, TV_FAILED, "%s: %s", path, strerror(errno));
    int first = getc(file);
    for (const char *byte = mark; *byte && first == (uint8_t)*byte; byte++) first = getc(file);
    ungetc(first, file);
    json_error_t error;
    errno = 0;
    *root = json_loadf(file, 0, &error);
    int cause = errno; /* jansson tells a lack of memory as a fault of syntax */
    fclose(file);
    if (*root || cause == ENOMEM) return tv_json_own(scope, *root);
    return tv_fail(
        scope->ctx, TV_FAILED,
        "%s: line %d: %s. Zones must be GeoJSON; convert other formats with: ogr2ogr -t_srs EPSG:4326 "
        "zones.geojson FILE",
        path, error.line, error.text);
}

static void tell_oddities(const reading *r) {
    const tv_zones *zones = r->zones;
    tv_span first = zones->labels.items[zones->overlap[0]].id,
            second = zones->labels.items[zones->overlap[1]].id;
    if (r->feature > zones->labels.count)
        tv_notice(r->scope->ctx,
                  "%s: features with the same id count as one zone, so %zu features make %zu zone%s.",
                  r->path, r->feature, zones->labels.count, zones->labels.count == 1 ? "" : "s");
    if (zones->overlap[0] != zones->overlap[1])
        tv_notice(r->scope->ctx,
                  "%s: zones overlap, such as '%.*s' and '%.*s'. A position in several belongs to the first "
                  "in the file.",
                  r->path, (int)first.size, first.bytes, (int)second.size, second.bytes);
}

tv_status tv_read_zones(tv_scope *scope, const char *path, const char *id_property, tv_zones *zones) {
    TV_SCOPE(scratch, scope->ctx);
    reading r = {scope,
                 scratch,
                 path,
                 id_property,
                 zones,
                 .ids = tv_interner_new(scratch),
                 .wkb = tv_text_new(scratch)};
    json_t *root;
    *zones = (tv_zones){0};
    TV_TRY(load(scratch, path, &root));
    const json_t *features = json_object_get(root, "features");
    size_t count = is_type(root, "Feature") ? 1 : json_array_size(features);
    if (!count || count > TV_MOST_ZONES)
        return tv_fail(scope->ctx, TV_FAILED,
                       "%s: zones must be a GeoJSON FeatureCollection of 1 to %d polygons", path,
                       TV_MOST_ZONES);
    TV_TRY(tv_geos_open(scratch, &r.geos));
    for (size_t i = 0; i < count; i++)
        TV_TRY(read_feature(&r, is_type(root, "Feature") ? root : json_array_get(features, i)));
    TV_TRY(order_rings(&r));
    TV_TRY(tv_index_zones(scope, zones));
    tell_oddities(&r);
    return TV_OK;
}
