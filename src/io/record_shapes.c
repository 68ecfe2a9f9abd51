#include "io/record_shapes.h"

#include "io/coordinate.h"
#include "io/crs.h"

typedef struct {
    tv_scope *scope;
    const tv_records *records;
    const tv_columns *columns;
    tv_vertices *vertices;
    uint32_t srid;
} locating;

static tv_status add_geometry(locating *work, size_t row) {
    tv_span text = tv_record_cell(work->records, row, work->columns->at[TV_ROLE_GEOMETRY]);
    uint32_t srid;
    if (tv_is_missing(text)) return TV_OK;
    TV_TRY(tv_parse_shape(work->scope, text, work->vertices, &srid));
    if (srid && work->srid && srid != work->srid)
        return tv_fail(
            work->scope->ctx, TV_FAILED,
            "%s, line %zu: its SRID is %u, but the rows before have %u. Bring all into one system, as "
            "with ST_Transform.",
            work->records->source, work->records->lines.items[row], srid, work->srid);
    if (srid) work->srid = srid;
    return TV_OK;
}

static tv_status add_row(locating *work, size_t row) {
    const tv_shapes *given = &work->records->shapes;
    if (given->ends.count && tv_shape_begin(given, row) < given->ends.items[row]) {
        for (size_t i = tv_shape_begin(given, row); i < given->ends.items[row]; i++)
            TV_PUSH(work->scope, *work->vertices, given->vertices.items[i]);
        return TV_OK;
    }
    if (tv_has_role(work->columns, TV_ROLE_GEOMETRY)) return add_geometry(work, row);
    tv_span lat = tv_record_cell(work->records, row, work->columns->at[TV_ROLE_LAT]),
            lon = tv_record_cell(work->records, row, work->columns->at[TV_ROLE_LON]);
    if (tv_is_missing(lat) || tv_is_missing(lon)) return TV_OK;
    tv_vertex point = {.begins = TV_POINT};
    if (!tv_parse_coordinate(lat, &point.y) || !tv_parse_coordinate(lon, &point.x)) point.x = point.y = NAN;
    TV_PUSH(work->scope, *work->vertices, point);
    return TV_OK;
}

/* By a majority, so that one mistyped position does not move the others. */
static bool could_be_degrees(const tv_vertices *vertices) {
    size_t beyond = 0;
    for (size_t i = 0; i < vertices->count; i++)
        beyond += fabs(vertices->items[i].x) > 360 || fabs(vertices->items[i].y) > 90;
    return 2 * beyond <= vertices->count;
}

static tv_status to_degrees(const locating *work, const char *points_crs) {
    TV_SCOPE(scratch, work->scope->ctx);
    const char *declared = work->records->crs;
    if (!declared && work->srid && !(declared = tv_format(scratch, "EPSG:%u", work->srid))) return TV_FAILED;
    bool seem_degrees = could_be_degrees(work->vertices);
    if (declared ? tv_code_is_wgs_84(declared) : seem_degrees || !points_crs) return TV_OK;
    tv_crs *crs;
    TV_TRY(tv_crs_open(scratch, declared ? work->records->source : NULL, declared ? declared : points_crs,
                       &crs));
    /* Some programs convert the coordinates, and leave the old system's name on them. */
    if (seem_degrees && tv_crs_is_projected(crs)) return TV_OK;
    for (size_t i = 0; i < work->vertices->count; i++) {
        tv_vertex *vertex = &work->vertices->items[i];
        if (!isnan(vertex->x) && !tv_crs_to_degrees(crs, &vertex->x, &vertex->y))
            vertex->x = vertex->y = HUGE_VAL;
    }
    return TV_OK;
}

tv_status tv_shapes_of_records(tv_scope *scope, const tv_records *records, const tv_columns *columns,
                               const char *points_crs, tv_shapes *shapes) {
    locating work = {scope, records, columns, &shapes->vertices};
    *shapes = (tv_shapes){0};
    TV_RESERVE(scope, shapes->vertices, TV_MAX(records->shapes.vertices.count, records->lines.count));
    for (size_t row = 0; row < records->lines.count; row++) {
        TV_TRY(add_row(&work, row));
        TV_PUSH(scope, shapes->ends, shapes->vertices.count);
    }
    return to_degrees(&work, points_crs);
}
