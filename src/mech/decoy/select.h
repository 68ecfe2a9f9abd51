/* All that a real trip does: it selects one of the frozen sets. */
#pragma once

#include "mech/decoy/frozen.h"

typedef enum {
    TV_UNLIKE_HISTORY,
    TV_THIN_HISTORY,
    TV_SENT_BEFORE,
    TV_FEW_PEOPLE,
    TV_WITHHOLDING_REASONS
} tv_withholding;

/* What the recipient gets for one trip. */
typedef struct {
    const tv_frozen_set *set;
    int64_t start;
} tv_shown_set;

/* What only the operator may know of it. */
typedef struct {
    uint32_t person, trip;
    uint32_t member;       /* where it was hidden */
    tv_withholding reason; /* where it was not */
} tv_trip_fate;

typedef struct {
    size_t count;
    tv_shown_set *shown; /* by start and then by set, so that the order says nothing more */
    tv_trip_fate *hidden;
    TV_VECTOR(tv_trip_fate) withheld;
} tv_selection;

typedef struct {
    int64_t rounding; /* a start is shown rounded down to a multiple of this */
    int64_t slack;    /* two copies of one trip may start this far apart */
} tv_start_rules;

/* The selection lives as long as the records. */
tv_status tv_select_sets(tv_frozen *frozen, const tv_table *trips, tv_start_rules starts,
                         tv_selection *selection);
