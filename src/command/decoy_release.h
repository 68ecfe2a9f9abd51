/* The files of `decoy`. */
#pragma once

#include "mech/decoy/select.h"
#include "release/result.h"

/* The mean of the sets' expected chances, and the highest of their high ones. */
tv_chance tv_chance_of_release(const tv_shown_set *shown, size_t count);

/* Nothing of the real trips is at hand here, so nothing of them can reach the release. With `may_stream`, the
 * rows of a long table are made only as they are saved. */
tv_status tv_add_decoy_release(tv_result *result, const tv_shown_set *shown, size_t count,
                               const tv_frozen_summary *summary, int64_t rounding, bool may_stream);

tv_status tv_add_decoy_answers(tv_result *result, const char *path, const tv_selection *selection,
                               const tv_table *trips);
tv_status tv_add_withheld_trips(tv_result *result, const char *path, const tv_selection *selection,
                                const tv_table *trips);
