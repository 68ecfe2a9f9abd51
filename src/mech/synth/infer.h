/* From noisy sums over cells to a field: the likeliest one, given that busy places have busy neighbours, that
 * travel carries on along its heading, and that it mostly comes back the same way. */
#pragma once

#include "mech/synth/denoise.h"
#include "mech/synth/field.h"

typedef struct {
    tv_partition partition;
    tv_answer answer;
    bool superseded; /* by a later map with finer cells, in which trips weigh a little differently */
} tv_map_answer;

/* The field comes in as the guess before any of these maps. */
tv_status tv_infer_field(tv_context *ctx, const tv_map_answer *maps, size_t count, tv_field *field);
