/* A fixed set of positions, for exact questions of distance on the sphere. Any number of threads may ask. */
#pragma once

#include "base/scope.h"
#include "geo/sphere.h"

typedef struct {
    size_t count;
    struct tv_indexed_point *points;
    struct tv_index_node *nodes;
} tv_point_index;

typedef struct {
    uint32_t index;  /* into the positions that the index was built from */
    double distance; /* in metres along the great circle; within a micrometre of tv_distance() in a city */
} tv_neighbour;

typedef TV_VECTOR(tv_neighbour) tv_neighbours;

/* Copies `count` positions that lie `stride` bytes apart, such as &places->items[0].position with
 * sizeof(tv_place). There may be none. */
tv_status tv_point_index_build(tv_scope *scope, const tv_position *positions, size_t stride, size_t count,
                               tv_point_index *index);

/* Writes up to `wanted` positions that are at most `radius` away, which may be INFINITY: nearest first, and
 * the lower index first among equals. Gives their number. */
size_t tv_points_nearest(const tv_point_index *index, tv_position centre, double radius, size_t wanted,
                         tv_neighbour *found);

/* Replaces the contents of `found` with all positions at most `radius` away, in no useful order. */
tv_status tv_points_within(tv_scope *scope, const tv_point_index *index, tv_position centre, double radius,
                           tv_neighbours *found);
/* Their number alone, which is quick however large it is. */
size_t tv_points_count_within(const tv_point_index *index, tv_position centre, double radius);

/* Nearest first, and the lower index first among equals. */
void tv_neighbours_sort(tv_neighbour *neighbours, size_t count);
