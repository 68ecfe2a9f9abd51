/* From a history and a key to frozen sets. */
#pragma once

#include "mech/decoy/frozen.h"

typedef struct {
    const tv_table *trips;
    const tv_zone *zone;
    const tv_places *places; /* NULL turns the filter of meaning off */
    tv_wordnet *wordnet;
} tv_decoy_history;

/* TV_REFUSED where the history is too thin for even one set. */
tv_status tv_freeze_sets(tv_frozen *frozen, const tv_decoy_rules *rules, const tv_decoy_history *history);
