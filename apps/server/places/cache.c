#include "server/places/cache.h"

#include <xxhash.h>

#include "base/parallel.h"
#include "server/clock.h"
#include "server/lock.h"

/* Lots and stocks count their references. The cache holds one, and so does each reader. */
struct gw_lot {
    tv_span key;
    enum { FETCHING, READY, FAILED, EVICTED } state;
    gw_fault fault;
    tv_context ctx; /* says why it failed */
    tv_scope scope;
    gw_shelf shelf;
    uint64_t arrival;
    int64_t expires, bytes;
    GSList *stocks; /* those in which this lot is the oldest; they leave with it */
};

static guint hash_key(const void *key) {
    const tv_span *span = key;
    return (guint)XXH3_64bits(span->bytes, span->size);
}

static gboolean is_same_key(const void *first, const void *second) {
    return tv_spans_equal(*(const tv_span *)first, *(const tv_span *)second);
}

static void clear_lot(void *data) {
    gw_lot *lot = data;
    tv_scope_release(&lot->scope);
    g_free((char *)lot->key.bytes);
}

static void release_lot(gw_lot *lot) {
    if (lot) g_atomic_rc_box_release_full(lot, clear_lot);
}

static void clear_stock(void *data) {
    gw_stock *stock = data;
    for (size_t i = 0; i < stock->count; i++) release_lot(stock->lots[i]);
    g_free(stock->lots);
    g_free(stock->shelves);
    g_free((char *)stock->key.bytes);
}

void gw_stock_release(void *stock) {
    g_atomic_rc_box_release_full(stock, clear_stock);
}

/* ---- With the lock held ---- */

static void evict_oldest(gw_cache *cache) {
    gw_lot *lot = g_queue_pop_head(&cache->by_age);
    for (GSList *link = lot->stocks; link; link = link->next)
        g_hash_table_remove(cache->stocks, &((gw_stock *)link->data)->key);
    g_slist_free_full(lot->stocks, gw_stock_release);
    g_hash_table_remove(cache->lots, &lot->key);
    cache->bytes -= lot->bytes;
    lot->state = EVICTED;
    release_lot(lot);
}

static void make_room(gw_cache *cache) {
    int64_t now = gw_steady_clock();
    for (const gw_lot *oldest; (oldest = g_queue_peek_head(&cache->by_age));) {
        if (oldest->expires > now && cache->bytes <= cache->most_bytes) return;
        evict_oldest(cache);
    }
}

static tv_span key_of(gw_piece piece, tv_span category) {
    char *bytes = g_malloc(sizeof piece + category.size);
    memcpy(bytes, &piece, sizeof piece);
    if (category.size) memcpy(bytes + sizeof piece, category.bytes, category.size);
    return (tv_span){bytes, sizeof piece + category.size};
}

static gw_lot *find_lot(gw_cache *cache, gw_piece piece, tv_span category) {
    tv_span key = key_of(piece, category);
    gw_lot *lot = g_hash_table_lookup(cache->lots, &key);
    g_free((char *)key.bytes);
    return lot;
}

/* Looks from the coarsest level down, so that no piece chosen lies within another. */
static gw_piece largest_held(gw_cache *cache, gw_piece piece, tv_span category) {
    for (int level = 1; level < gw_piece_level(piece); level++) {
        const gw_lot *lot = find_lot(cache, gw_piece_enlarged(piece, level), category);
        if (lot && lot->state == READY) return gw_piece_enlarged(piece, level);
    }
    return piece;
}

static gw_lot *claim(gw_cache *cache, gw_piece piece, tv_span category) {
    gw_lot *lot = g_atomic_rc_box_new0(gw_lot);
    lot->key = key_of(piece, category);
    lot->ctx = tv_context_new();
    lot->ctx.threads = 1;
    lot->scope = tv_scope_new(&lot->ctx);
    lot->shelf = gw_shelf_new(&lot->scope, gw_piece_box(piece));
    g_hash_table_insert(cache->lots, &lot->key, lot);
    return lot;
}

static void publish(gw_cache *cache, gw_lot *lot, tv_status status) {
    lot->state = status == TV_OK ? READY : FAILED;
    g_cond_broadcast(&cache->fetched);
    if (status != TV_OK) {
        g_hash_table_remove(cache->lots, &lot->key);
        return;
    }
    lot->arrival = cache->arrivals++;
    lot->expires = gw_steady_clock() + cache->lifetime;
    cache->bytes += lot->bytes = (int64_t)(sizeof *lot + gw_shelf_bytes(&lot->shelf));
    g_queue_push_tail(&cache->by_age, g_atomic_rc_box_acquire(lot));
    make_room(cache);
}

/* ---- Taking the lock ---- */

static void release_cache(void *data) {
    gw_cache *cache = data;
    while (cache->by_age.length) evict_oldest(cache);
    g_hash_table_destroy(cache->lots);
    g_hash_table_destroy(cache->stocks);
}

tv_status gw_cache_open(tv_scope *scope, gw_cache *cache) {
    cache->lots = g_hash_table_new(hash_key, is_same_key);
    cache->stocks = g_hash_table_new(hash_key, is_same_key);
    return tv_defer(scope, release_cache, cache);
}

void gw_cache_expire(gw_cache *cache) {
    GW_LOCK(&cache->lock);
    make_room(cache);
}

gw_stock *gw_cache_find(gw_cache *cache, tv_span key) {
    int64_t now = gw_steady_clock();
    GW_LOCK(&cache->lock);
    gw_stock *stock = g_hash_table_lookup(cache->stocks, &key);
    return stock && stock->expires > now ? g_atomic_rc_box_acquire(stock) : NULL;
}

typedef struct {
    tv_context *ctx;
    gw_cache *cache;
    gw_errand *errand;
    tv_span category;
    gw_pieces pieces;
    gw_stock *stock;
} gathering;

static tv_status obtain_lot(void *data, size_t index, size_t end, int worker) {
    (void)end, (void)worker;
    gathering *work = data;
    gw_cache *cache = work->cache;
    GW_LOCK(&cache->lock);
    gw_lot *lot = work->stock->lots[index];
    if (!lot && (lot = find_lot(cache, work->pieces.items[index], work->category)))
        g_atomic_rc_box_acquire(lot);
    if (!lot) {
        lot = claim(cache, work->pieces.items[index], work->category);
        g_mutex_unlock(&cache->lock);
        tv_status status = gw_fetch(work->errand, work->category, &lot->shelf);
        g_mutex_lock(&cache->lock);
        lot->fault = work->errand->fault;
        work->errand->upstream->failures += status != TV_OK;
        publish(cache, lot, status);
    }
    work->stock->lots[index] = lot;
    work->stock->shelves[index] = &lot->shelf;
    while (lot->state == FETCHING) g_cond_wait(&cache->fetched, &cache->lock);
    if (lot->state != FAILED) return TV_OK;
    if (lot->fault != GW_BROKEN) work->errand->fault = lot->fault;
    return tv_fail(work->ctx, TV_FAILED, "%s", lot->ctx.error);
}

/* Takes what is there in one step, since fetching the rest may evict it. */
static void take_held_lots(gathering *work) {
    GW_LOCK(&work->cache->lock);
    make_room(work->cache);
    for (size_t i = 0; i < work->pieces.count; i++)
        work->pieces.items[i] = largest_held(work->cache, work->pieces.items[i], work->category);
    gw_pieces_sort(&work->pieces);
    size_t count = work->pieces.count;
    *work->stock = (gw_stock){.count = count, g_new0(gw_lot *, count), g_new0(const gw_shelf *, count)};
    for (size_t i = 0; i < count; i++) {
        gw_lot *lot = find_lot(work->cache, work->pieces.items[i], work->category);
        work->stock->lots[i] = lot ? g_atomic_rc_box_acquire(lot) : NULL;
    }
}

tv_status gw_cache_gather(tv_scope *scope, gw_cache *cache, gw_errand *errand, const gw_pieces *pieces,
                          tv_span category, gw_stock **stock) {
    g_autofree gw_piece *copy = g_memdup2(pieces->items, pieces->count * sizeof *copy);
    *stock = g_atomic_rc_box_new0(gw_stock);
    TV_TRY(tv_defer(scope, gw_stock_release, *stock));
    gathering work = {scope->ctx, cache, errand, category, {copy, pieces->count}, *stock};
    take_held_lots(&work);
    tv_context threads = tv_context_branch(scope->ctx);
    threads.threads = errand->upstream->description.parallel;
    return tv_parallel(&threads, work.pieces.count, 1, obtain_lot, &work);
}

void gw_cache_keep(gw_cache *cache, tv_span key, gw_stock *stock) {
    enum { OVERHEAD = 160 };
    GW_LOCK(&cache->lock);
    gw_lot *oldest = stock->lots[0];
    for (size_t i = 1; i < stock->count; i++)
        if (stock->lots[i]->arrival < oldest->arrival) oldest = stock->lots[i];
    if (oldest->state == EVICTED || g_hash_table_contains(cache->stocks, &key)) return;
    stock->key = (tv_span){g_memdup2(key.bytes, key.size), key.size};
    stock->expires = oldest->expires;
    g_hash_table_insert(cache->stocks, &stock->key, stock);
    oldest->stocks = g_slist_prepend(oldest->stocks, g_atomic_rc_box_acquire(stock));
    int64_t bytes = (int64_t)(sizeof *stock + key.size + 2 * stock->count * sizeof(void *) + OVERHEAD);
    oldest->bytes += bytes;
    cache->bytes += bytes;
    make_room(cache);
}
