/* Blocks: a fixed partition of all cells into sets of k or more that are near each other and about equally
 * busy. Whatever goes to a provider is made of whole blocks. */
#pragma once

#include "mech/partners/quad.h"
#include "noise/entropy.h"
#include "table/places.h"
#include "table/table.h"

enum { TV_LEAST_K = 2, TV_MOST_K = 32, TV_MOST_BLOCK_CELLS = 3 * TV_MOST_K, TV_MOST_BUNDLE_CELLS = 256 };

/* One flat run of bytes, never changed once built, so any number of threads may read it. It holds a secret.
 */
typedef struct tv_blocks tv_blocks;

/* What is known of where people may be. Each of the pointers may be NULL. */
typedef struct {
    int k;
    const uint8_t *key; /* TV_KEY_SIZE bytes; never NULL */
    const tv_places *places;
    const tv_region *area;
    const tv_table *history; /* counted with noise */
    /* Blocks of the same k and key whose surveyed and pinned tiles shall stay as they are. */
    const tv_blocks *earlier;
} tv_survey;

/* Build once for each k, store the bytes and never build again: where an old block meets a new one, few cells
 * are left. */
tv_status tv_blocks_build(tv_scope *scope, const tv_survey *survey, const tv_blocks **blocks);
/* The same blocks, in a copy in which no later survey can change those of `cells`. */
tv_status tv_blocks_pin(tv_scope *scope, const tv_quad *cells, size_t count, const tv_blocks **blocks);
tv_span tv_blocks_bytes(const tv_blocks *blocks);
/* Checks and copies stored bytes. */
tv_status tv_blocks_load(tv_scope *scope, tv_span bytes, const tv_blocks **blocks);
int tv_blocks_k(const tv_blocks *blocks);

/* The cells of the block that holds `cell`, of the same size and sorted. Gives their number. */
size_t tv_block_of(const tv_blocks *blocks, tv_quad cell, tv_quad cells[TV_MOST_BLOCK_CELLS]);
