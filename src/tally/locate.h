/* The first thing that a mechanism learns: where the data is, and roughly how much there is. */
#pragma once

#include "geo/region.h"
#include "tally/session.h"

typedef struct {
    tv_region region;
    bool region_was_given;
    /* Noisy counts of the units with a point in the region, and of those with none. */
    double units, units_elsewhere;
    double deviation;
} tv_location;

/* With `given` NULL, finds the main city by a noisy descent, to within cells of about 20 km. It spends more
 * where units are few, so ask tv_session_share_left() afterwards. Too few units give TV_REFUSED. */
tv_status tv_locate(tv_context *ctx, tv_session *session, const tv_region *given, tv_location *location);

/* The refusal for too little data, which says what would help. `finding` must rest on noisy figures alone. */
tv_status tv_refuse_too_few(tv_context *ctx, const tv_session *session, const tv_location *location,
                            const char *finding);

/* Whether a share worth mentioning lies wholly outside the region. */
static inline bool tv_location_leaves_many_out(const tv_location *location) {
    return location->units_elsewhere > fmax(3 * location->deviation, 0.03 * location->units);
}
