/* Every place that was ever masked with one state folder. Places are only added, and never change. */
#pragma once

#include "base/interner.h"
#include "mech/mask/lattice.h"
#include "state/store.h"

/* One place of one person. It is stored byte for byte, so a change here is a new format of the store. */
typedef struct {
    uint64_t pseudonym;
    tv_position position; /* the true one, of its first visit */
    /* The place whose `look` is this one's obfuscated centre, which may be itself. TV_NONE where it was not
     * shared when first seen: its own look is then its output. */
    uint32_t centre;
    uint32_t scale; /* of the draws below */
    tv_node look;   /* a draw around the truth; unused where another place holds the centre */
    tv_node step;   /* from the centre to the output */
} tv_known_place;

typedef struct {
    tv_store store;
    TV_VECTOR(tv_known_place) places;
    size_t stored;     /* how many of them earlier runs added */
    size_t remembered; /* those and the copies for heirs: all that have their draws */
} tv_mask_memory;

/* Loads the places. Other runs wait from here until the commit, or until the scope ends. */
tv_status tv_mask_memory_open(tv_scope *scope, const char *state, tv_mask_memory *memory);
/* Stores the added places durably, all or none. */
tv_status tv_mask_memory_commit(const tv_mask_memory *memory);
