/* Which places are shared: those that enough of their person's friends also visit, now or in an earlier run.
 */
#pragma once

#include "mech/mask/friends.h"
#include "mech/mask/grid.h"

/* Sets `shared` for the places of everyone present. With no `graph`, everyone counts as a friend. */
tv_status tv_find_shared(tv_context *ctx, const tv_place_grid *grid, const tv_people *people,
                         const tv_friend_graph *graph, size_t shared_by, bool *shared);
