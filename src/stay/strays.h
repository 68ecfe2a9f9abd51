/* Strays: fixes at which nobody can have been, given the fixes around them. */
#pragma once

#include "table/table.h"

/* Whether even a flight could not get from point `from` of the track to the later point `to`. */
bool tv_is_impossible_move(tv_track track, size_t from, size_t to);

/* Keeps the points that are no strays at the front of the two arrays, and gives their number. A track of one
 * or two points is kept whole. */
size_t tv_drop_strays(int64_t *time, tv_position *position, size_t count);

/* The same for a view. The result is the track itself where nothing is amiss, and else a copy in `scope`. */
tv_status tv_without_strays(tv_scope *scope, tv_track track, tv_track *clean);
