/* Which shared places have one obfuscated centre. */
#pragma once

#include "mech/mask/grid.h"

/* Sets `centre` in each new place that is shared. In every new place that must take a look at the truth,
 * leaves in `look` the point to draw around: its own position, or the mean of the places whose centre it
 * holds. */
tv_status tv_choose_centres(tv_context *ctx, const tv_place_grid *grid, const bool *shared,
                            tv_mask_memory *memory);
