/* Matches cells into blocks. */
#pragma once

#include "mech/partners/survey.h"

/* Cells are numbered tile by tile. Fills `next` so that following it from any cell goes once round its block.
 */
tv_status tv_match_cells(tv_context *ctx, const tv_survey *survey, const tv_tile_weights *tiles,
                         size_t tile_count, uint32_t *next);
