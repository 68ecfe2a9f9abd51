/* Any geometry as a run of vertices: the one form in which all formats hand over places and zones. */
#pragma once

#include <math.h>

#include "base/text.h"

typedef enum { TV_CONTINUES, TV_POINT, TV_LINE, TV_OUTLINE, TV_HOLE } tv_part_kind;

typedef struct {
    double x, y;         /* NaN where they cannot be read */
    tv_part_kind begins; /* a hole belongs to the outline before it */
} tv_vertex;
typedef TV_VECTOR(tv_vertex) tv_vertices;

/* One shape for each row of a table. A row with no geometry has no vertex. */
typedef struct {
    tv_vertices vertices;
    TV_VECTOR(size_t) ends;
} tv_shapes;

static inline size_t tv_shape_begin(const tv_shapes *shapes, size_t row) {
    return row ? shapes->ends.items[row - 1] : 0;
}
static inline bool tv_has_part(const tv_vertices *vertices, size_t begin, size_t end, tv_part_kind kind) {
    for (size_t i = begin; i < end; i++)
        if (vertices->items[i].begins == kind) return true;
    return false;
}

/* Stands for a geometry that is damaged, curved, or none. */
#define TV_UNREADABLE_SHAPE ((tv_vertex){NAN, NAN, TV_LINE})

/* Appends the vertices of WKT or of WKB, hex or raw, or else TV_UNREADABLE_SHAPE. `srid` becomes the one that
 * it names, or 0. */
tv_status tv_parse_shape(tv_scope *scope, tv_span text, tv_vertices *vertices, uint32_t *srid);
