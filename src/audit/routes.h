/* Published routes, and the input seen at their times. */
#pragma once

#include "audit/use.h"

typedef struct {
    tv_table table; /* a person for each route that has a position */
    double *counts;
    bool typical_day; /* the times are times of day, counted from 1970 */
} tv_routes;

tv_status tv_load_routes(tv_scope *scope, const char *path, tv_routes *routes);
/* Adds the steps from each time to the next. `zone` is that of a typical day. */
tv_status tv_use_of_routes(tv_context *ctx, const tv_routes *routes, const tv_dataset *input,
                           const tv_zone *zone, tv_use *real, tv_use *released);
