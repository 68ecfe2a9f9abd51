/* The tallies behind tv_locate(). */
#pragma once

#include "geo/region.h"
#include "tally/tally.h"

/* Cells over a box, row by row from the south-west. In 1e-7 degrees. */
typedef struct {
    int32_t west, south;
    uint32_t cell_width, cell_height, columns, rows;
} tv_degree_grid;

/* Plan: a tv_degree_grid. A unit's weight in each cell. */
extern const tv_tally tv_whereabouts_tally;
/* Plan: a tv_region. Cell 0 for a unit with a point in it, cell 1 for any other. */
extern const tv_tally tv_inside_tally;
