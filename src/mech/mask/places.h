/* Which visits of a person are to one place, in this run and earlier ones. */
#pragma once

#include "mech/mask/people.h"

/* Gives each visit the number of a known place in `place_of`. Places that are new are added to the memory,
 * with no draws yet, and to people->owner; `scope` is the one that holds both. */
tv_status tv_recognise_places(tv_scope *scope, const tv_visits *visits, tv_people *people,
                              tv_mask_memory *memory, uint32_t *place_of);
