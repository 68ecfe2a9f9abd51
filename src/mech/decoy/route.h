/* One route for each crowd. */
#pragma once

#include "mech/decoy/rules.h"

/* A trip of the crowd for which the route stands in. */
typedef struct {
    float distance;
    /* Of this and all nearer followers: how many people they are, and how many independent trips they are
     * worth, since one person's trips come together. */
    uint32_t people;
    double samples;
} tv_follower;

typedef struct {
    tv_track track; /* with times since its start; empty where no route could be drawn */
    tv_shape shape;
    tv_hours hours;               /* when the crowd mostly travels */
    float reach;                  /* a trip whose shape is further off than this is withheld */
    size_t trips;                 /* followers within reach: how popular the route is */
    const tv_follower *followers; /* nearest first */
} tv_route;

static inline double tv_route_samples(const tv_route *route) {
    return route->followers[route->trips - 1].samples;
}

/* Shortens the reach until only `trips` followers are within it. Gives false where too few people would be.
 */
bool tv_narrow_route(tv_route *route, size_t trips);

/* `routes` has one for each crowd. */
tv_status tv_draw_routes(tv_scope *scope, const tv_decoy_source *source, tv_route *routes);
