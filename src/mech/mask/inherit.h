#pragma once

#include "mech/mask/people.h"

/* After tv_recognise_places(). An heir's new place gets the draws of the place in reach that was remembered
 * under the other spelling, instead of a second look. For sharing, the heir then owns all places of that
 * spelling. */
tv_status tv_inherit_places(tv_context *ctx, tv_people *people, tv_mask_memory *memory);
