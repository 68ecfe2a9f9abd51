/* Who is who across runs, and who is whose friend. People are known by a keyed hash of their id. */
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
    TV_VECTOR(uint32_t) owner; /* of each known place */
} tv_people;

tv_status tv_people_of(tv_scope *scope, const tv_visits *visits, const tv_mask_memory *memory,
                       tv_people *people);

/* For each person, their distinct friends in rising order. */
typedef struct {
    size_t *start;
    uint32_t *friends;
} tv_friend_graph;

tv_status tv_friend_graph_of(tv_scope *scope, const tv_people *people, const tv_friend_list *list,
                             tv_friend_graph *graph, tv_friend_counts *counts);
