/* The people of the history, as keyed hashes. A set that few of them stand behind is for their trips alone.
 */
#pragma once

#include "mech/decoy/frozen.h"

/* With `trip_id`, which may be NULL, the hash is of that trip of the person. */
int64_t tv_hash_person(const tv_store *store, tv_span person_id, const tv_span *trip_id);

tv_status tv_freeze_people(tv_frozen *frozen, const tv_table *history);

typedef struct {
    tv_frozen *frozen;
    bool looked_for;
    const struct tv_frozen_people *record;
} tv_known_people;

/* Nobody is known to sets that were frozen without their people. */
tv_status tv_is_known(tv_known_people *known, tv_span person_id, bool *is_known);
