/* One route for each crowd. */
#pragma once

#include "mech/decoy/rules.h"

typedef struct {
    tv_track track; /* with times since its start; empty where no route could be drawn */
    tv_shape shape;
    float reach;    /* a trip whose shape is further off than this is not stood for */
    size_t trips;   /* of the crowd that are within reach: how popular the route is */
    double samples; /* how many independent ones they are worth, since one person's trips come together */
    tv_hours hours; /* when the crowd mostly travels */
} tv_route;

/* `routes` has one for each crowd. */
tv_status tv_draw_routes(tv_scope *scope, const tv_decoy_source *source, tv_route *routes);
