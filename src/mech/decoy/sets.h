/* Sets: k routes that are about equally popular, with like ends, and yet apart. */
#pragma once

#include "mech/decoy/route.h"

/* Set s is the crowds from members.items[s * k] on, in the order in which they are released. */
typedef TV_VECTOR(uint32_t) tv_members;

/* A route that finds no such company is in no set. One that is too popular for its company is narrowed. */
tv_status tv_group_routes(tv_scope *scope, const tv_decoy_source *source, tv_route *routes,
                          tv_members *members);
