/* What is known about the ground, in cells of about 100 m: whether several people pass, and what kind of
 * place lies there. Any number of threads may ask. */
#pragma once

#include "base/word_map.h"
#include "mech/decoy/wordnet.h"
#include "table/places.h"
#include "table/table.h"

enum { TV_SEVERAL_PEOPLE = 3, TV_MOST_KINDS = 512 };
#define TV_NO_KIND UINT16_MAX

/* How alike the kinds of place are, from 0 to 1. With no kinds, the filter of meaning is off. */
typedef struct {
    size_t count;
    float *similarity; /* count by count */
} tv_kinds;

typedef struct {
    uint32_t latest, count; /* of the people who pass, up to several */
    uint16_t kind;
} tv_ground_cell;

typedef struct {
    tv_word_map keys;
    TV_VECTOR(tv_ground_cell) cells;
    double columns_per_e7[91]; /* for each degree of latitude */
    _Atomic uint64_t *fixes;   /* a Bloom filter */
    uint64_t fix_mask;
    tv_kinds kinds;
} tv_ground;

/* `history` must have trips. */
tv_status tv_ground_survey(tv_scope *scope, const tv_table *history, tv_ground *ground);
/* Gives each cell the commonest kind of its places. Only the commonest TV_MOST_KINDS categories count. */
tv_status tv_ground_add_places(tv_ground *ground, const tv_places *places, tv_wordnet *wordnet);

bool tv_several_pass(const tv_ground *ground, tv_position position);
uint16_t tv_kind_at(const tv_ground *ground, tv_position position);
/* The position at six decimals, moved by a few decimetres if it would be a fix of the history. */
tv_position tv_off_the_fixes(const tv_ground *ground, tv_position position);
