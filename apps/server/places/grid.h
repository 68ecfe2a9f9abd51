/* A provider is asked for whole pieces of a public grid, so that neighbouring bundles share what was fetched.
 * Level L has 2^L rows. The pieces of a level cover each position once, and nest in those of the level
 * before. */
#pragma once

#include "mech/partners/quad.h"

typedef uint64_t gw_piece;
typedef TV_VECTOR(gw_piece) gw_pieces;

/* The finest level whose pieces are at least this many metres from south to north. */
int gw_level_for(double metres);
int gw_piece_level(gw_piece piece);
/* The piece of the same or a coarser level, from 1 on, that holds this one. */
gw_piece gw_piece_enlarged(gw_piece piece, int level);
/* Edges included, and shared with no neighbour. */
tv_region gw_piece_box(gw_piece piece);

/* Sorted and distinct: the pieces that hold everything within `reach` metres of any of the cells. */
tv_status gw_cover(tv_scope *scope, const tv_quad *cells, size_t count, double reach, int level,
                   gw_pieces *pieces);
void gw_pieces_sort(gw_pieces *pieces);

/* The box with more than `metres` added all round, since positions are rounded, and cut off at the poles and
 * the antimeridian. */
tv_region gw_padded(tv_region box, double metres);
