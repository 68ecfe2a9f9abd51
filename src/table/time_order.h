/* Puts the points of each track in order of time, in place. */
#pragma once

#include "base/scope.h"
#include "geo/sphere.h"

/* `starts` has the first point of each track, and then the number of points. Of points with one time the most
 * southern and then western is kept; the rest move up, and `starts` with them. */
tv_status tv_order_by_time(tv_context *ctx, int64_t *time, tv_position *position, size_t *starts,
                           size_t track_count);
