/* From a bundle and a question to a stock of places. The asker's position and identity are no arguments here,
 * which is why they cannot reach the provider. See GUARANTEE.md. */
#pragma once

#include "mech/partners/groups.h"
#include "server/places/cache.h"

enum { GW_MOST_CATEGORY_CHARACTERS = 100, GW_MOST_CATEGORY_BYTES = 4 * GW_MOST_CATEGORY_CHARACTERS };

typedef struct {
    gw_upstream upstream;
    gw_cache cache;
    _Atomic uint64_t hits, misses;
} gw_provider;

typedef struct {
    const tv_quad *cells;
    size_t cell_count;
    gw_question question; /* rounded up to the public ladders */
} gw_order;

gw_order gw_order_of(const tv_quad *cells, size_t cell_count, gw_question question);

/* Never waits. The stock is NULL unless the cache can answer for every cell, and belongs to the scope. */
tv_status gw_provider_recall(tv_scope *scope, gw_provider *provider, const gw_order *order, gw_stock **stock);
/* Asks the provider for what is missing. */
tv_status gw_provider_obtain(tv_scope *scope, gw_provider *provider, const gw_order *order, gw_stock **stock,
                             gw_fault *fault);

/* The question to put to a stock: without its category, where the provider has seen to that. */
gw_question gw_local_question(const gw_provider *provider, gw_question question);
