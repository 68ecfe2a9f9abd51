/* Which shared places have one obfuscated centre. */
#pragma once

#include "mech/mask/grid.h"

/* Sets `centre` in each new place that is shared. In one that holds a new centre, leaves in `look` the point
 * to draw around: the mean of the places that share it. */
tv_status tv_choose_centres(tv_context *ctx, const tv_place_grid *grid, const bool *shared,
                            tv_mask_memory *memory);
