/* Making the draws of new places, and turning any place's draws into its output. */
#pragma once

#include "mech/mask/memory.h"

/* After tv_choose_centres(). From here on no `look` is a true position. */
tv_status tv_draw_new_places(tv_context *ctx, tv_mask_memory *memory, uint32_t scale);

/* The place whose look at the truth another's output rests on. */
static inline const tv_known_place *tv_look_holder(const tv_mask_memory *memory, size_t place) {
    uint32_t centre = memory->places.items[place].centre;
    return &memory->places.items[centre == TV_NONE ? place : centre];
}
/* Where a remembered draw is narrower than `scale`, a further one is added to it, the same each time. */
tv_position tv_output_of_place(const tv_mask_memory *memory, size_t place, uint32_t scale);
