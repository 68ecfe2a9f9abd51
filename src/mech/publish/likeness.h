/* How unlike a crowd of days the listed routes are, as wholes, for any counts: their energy distance. Nearest
 * counts favour central routes, so alone they make a crowd look calmer than it is. */
#pragma once

#include "mech/publish/nearest.h"

/* For counts w that add up to the crowd's people, the distance is w K w, in spreads times squared people.
 * Gives K, row by row. */
tv_status tv_unlikeness(tv_scope *scope, const tv_clusters *clusters, tv_routes routes, tv_routes days,
                        const double *people, float **matrix);
