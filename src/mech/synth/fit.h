/* Bends straight paths until together they match the evidence. */
#pragma once

#include "mech/synth/demand.h"

/* `paths` are as tv_draw_demand() left them. */
tv_status tv_fit_paths(tv_context *ctx, const tv_evidence *evidence, tv_rng *rng, size_t count,
                       tv_path *paths);
