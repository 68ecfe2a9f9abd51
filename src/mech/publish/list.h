/* Step 3, the list: the routes that cleared the threshold, and fillers drawn from the model. */
#pragma once

#include "mech/publish/model.h"

typedef struct {
    tv_routes routes;  /* distinct, in order of common prefix */
    double *expected;  /* people nearest to each, from the measurements so far */
    float *unlikeness; /* to the days of the model; see tv_unlikeness() */
} tv_route_list;

/* With up to `filler_count` fillers, which is at least 1. */
tv_status tv_list_routes(tv_scope *scope, const tv_model *model, size_t filler_count, tv_route_list *list);
