#pragma once

#include "mech/mask/people.h"

/* Gives each heir a copy of the places of the other spelling, which count as remembered. A copy has the
 * position of its original and rests on the same look, so it matches the same visits and reveals nothing
 * more. */
tv_status tv_inherit_places(tv_scope *scope, tv_people *people, tv_mask_memory *memory);
