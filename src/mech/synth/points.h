/* From fitted paths to trips of timed points. */
#pragma once

#include "mech/synth/demand.h"

/* `trips` comes with its trip_count, which is at most `path_count`. Any run of the trips is an even sample of
 * them. */
tv_status tv_trips_of_paths(tv_scope *scope, const tv_evidence *evidence, const tv_path *paths,
                            size_t path_count, tv_rng *rng, tv_table *trips);
