/* Strays: fixes at which nobody can have been, given the fixes around them. */
#pragma once

#include <stdlib.h>

#include "table/table.h"

/* Rules out nearly every move as one too fast for a road, in integers: latitude plus longitude overstate a
 * distance, and these bounds, in 1e-7 degrees, are under a fix's error and under a road's speed by the
 * millisecond. */
static inline bool tv_may_be_a_jump(tv_track track, size_t from, size_t to) {
    tv_position a = track.position[from], b = track.position[to];
    return llabs((int64_t)b.lat - a.lat) + llabs((int64_t)b.lon - a.lon) >
           17000 + 4 * (track.time[to] - track.time[from]);
}

/* Whether even a flight could not get from point `from` of the track to the later point `to`. */
bool tv_is_impossible_move(tv_track track, size_t from, size_t to);

/* Keeps the points that are no strays at the front of the two arrays, and gives their number. A track of one
 * or two points is kept whole. */
size_t tv_drop_strays(int64_t *time, tv_position *position, size_t count);

/* The same for a view. The result is the track itself where nothing is amiss, and else a copy in `scope`. */
tv_status tv_without_strays(tv_scope *scope, tv_track track, tv_track *clean);
