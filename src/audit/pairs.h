/* Everyone's rarest pair of places at once. Where many people each visit a few places, counting all pairs is
 * far quicker than a search for each person. */
#pragma once

#include "audit/visits.h"

/* How many people fit a person's most telling two facts of each kind. */
typedef struct {
    uint32_t distinct, with_repeats, in_order;
    uint32_t places[2]; /* that give `distinct` */
} tv_rarest_pair;

/* The steps that it takes. */
double tv_pairs_effort(const tv_visits *visits);
/* `pairs` has room for everyone. */
tv_status tv_find_rarest_pairs(tv_context *ctx, const tv_visits *visits, tv_rarest_pair *pairs);
