/* Who is who across runs. People are known by a keyed hash of their id. */
#pragma once

#include "mech/mask/mask.h"
#include "mech/mask/memory.h"

/* The people of this run are numbered first, in the order of their pseudonyms; those of earlier runs follow.
 */
typedef struct {
    size_t present;
    uint32_t *in_table;  /* for each one present */
    uint64_t *pseudonym; /* likewise */
    tv_interner numbers; /* of everyone, by pseudonym */
    uint8_t key[16];
    /* Who stands for each person in this run: themselves, or a 7.0 who is present for an absent 7. */
    _Atomic uint32_t *heir;
    size_t respelled;          /* people of earlier runs who have such an heir */
    TV_VECTOR(uint32_t) owner; /* of each known place */
} tv_people;

tv_status tv_people_of(tv_scope *scope, const tv_visits *visits, const tv_mask_memory *memory,
                       tv_people *people);
/* Gives their heir, or TV_NONE for someone of neither this run nor an earlier one. */
uint32_t tv_person_with_id(const tv_people *people, tv_span id);
