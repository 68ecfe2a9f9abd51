/* Both in milliseconds. */
#pragma once

#include <glib.h>

#include "base/calendar.h"

static inline int64_t gw_wall_clock(void) {
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}
/* For time limits, which a change of the date must not move. */
static inline int64_t gw_steady_clock(void) {
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}
