/* Named areas that divide up a region: the user's polygons, or the cells of a grid. */
#pragma once

#include "geo/zone_index.h"

typedef struct {
    tv_span id;
    bool id_is_number;
    tv_position centre; /* lies inside */
} tv_zone_label;

/* A closed line: its last point is its first. Edges are straight in degrees, and do not cross the
 * antimeridian. */
typedef struct {
    uint32_t zone;
    bool is_hole; /* in the last ring before it that is none */
    size_t begin, end;
} tv_ring;

typedef struct {
    TV_VECTOR(tv_zone_label) labels; /* one for each zone */
    TV_VECTOR(tv_ring) rings;        /* zone by zone */
    TV_VECTOR(tv_position) points;
    const tv_zone_index *index;
    uint32_t overlap[2]; /* two zones that overlap by more than a sliver; equal where none do */
} tv_zones;

enum { TV_MOST_ZONES = 1000000 };

/* Sets `index` and `overlap` from the rings, of which there must be one at least. */
tv_status tv_index_zones(tv_scope *scope, tv_zones *zones);

/* Square cells, named by row and column. They start at the region's south-west corner and end at its edges,
 * or with `aligned` they are the whole cells that it touches of a grid that regions nearby share. */
tv_status tv_grid_zones(tv_scope *scope, tv_region region, double metres, bool aligned, tv_zones *zones);
