/* What was fetched, within a memory limit and a time to live. The oldest goes first, however often it is
 * read, so that what the cache holds never depends on where in a bundle someone asked. For any number of
 * threads. */
#pragma once

#include "server/places/fetch.h"
#include "server/places/grid.h"

/* The places of one piece. */
typedef struct gw_lot gw_lot;

/* Enough lots to answer one question for every point of one bundle. */
typedef struct {
    tv_span key;
    size_t count;
    gw_lot **lots;
    const gw_shelf **shelves;
    int64_t expires;
} gw_stock;

typedef struct {
    int64_t most_bytes, lifetime;
    GMutex lock;
    GCond fetched;
    GHashTable *lots, *stocks;
    GQueue by_age;
    uint64_t arrivals;
    _Atomic int64_t bytes;
} gw_cache;

/* Takes the limits as set. */
tv_status gw_cache_open(tv_scope *scope, gw_cache *cache);
void gw_cache_expire(gw_cache *cache);

/* NULL where there is none. The caller releases it. */
gw_stock *gw_cache_find(gw_cache *cache, tv_span key);
/* A stock of these pieces, or of larger ones that the cache holds already. A piece is fetched once, however
 * many wait for it. */
tv_status gw_cache_gather(tv_scope *scope, gw_cache *cache, gw_errand *errand, const gw_pieces *pieces,
                          tv_span category, gw_stock **stock);
/* Lets gw_cache_find() give this stock for as long as all of its lots last. */
void gw_cache_keep(gw_cache *cache, tv_span key, gw_stock *stock);
void gw_stock_release(void *stock);
