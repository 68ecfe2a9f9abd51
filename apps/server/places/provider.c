#include "server/places/provider.h"

enum { LOWEST_METRES = 250, LOWEST_COUNT = 8, GROWTH = 4 };

static double rounded_up(double value, double lowest) {
    while (lowest < value) lowest *= 2;
    return lowest;
}

gw_order gw_order_of(const tv_quad *cells, size_t cell_count, gw_question question) {
    if (question.nearest) question.nearest = (size_t)rounded_up((double)question.nearest, LOWEST_COUNT);
    if (isfinite(question.radius)) question.radius = rounded_up(question.radius, LOWEST_METRES);
    return (gw_order){cells, cell_count, question};
}

gw_question gw_local_question(const gw_provider *provider, gw_question question) {
    if (provider->upstream.description.uses.category) question.category.size = 0;
    return question;
}

typedef struct {
    size_t nearest, cell_count;
    double radius;
    char rest[TV_MOST_BUNDLE_CELLS * sizeof(tv_quad) + GW_MOST_CATEGORY_BYTES];
} stock_key;

static tv_span write_key(const gw_order *order, stock_key *key) {
    tv_span category = order->question.category;
    key->nearest = order->question.nearest;
    key->cell_count = order->cell_count;
    key->radius = order->question.radius;
    char *end = mempcpy(key->rest, order->cells, order->cell_count * sizeof *order->cells);
    if (category.size) end = mempcpy(end, category.bytes, category.size);
    return (tv_span){(const char *)key, (size_t)(end - (const char *)key)};
}

tv_status gw_provider_recall(tv_scope *scope, gw_provider *provider, const gw_order *order,
                             gw_stock **stock) {
    stock_key key;
    *stock = gw_cache_find(&provider->cache, write_key(order, &key));
    ++*(*stock ? &provider->hits : &provider->misses);
    return *stock ? tv_defer(scope, gw_stock_release, *stock) : TV_OK;
}

/* N places lie within D of a cell's centre, and so within D + h of any of its points. The stock may lack
 * nearer ones, which only makes D larger than need be. */
static tv_status reach_needed(tv_context *ctx, const gw_provider *provider, const gw_order *order,
                              const gw_stock *stock, double *needed) {
    TV_SCOPE(scratch, ctx);
    gw_question question = gw_local_question(provider, order->question);
    question.radius = INFINITY;
    gw_hits hits = {0};
    *needed = 0;
    for (size_t i = 0; i < order->cell_count; i++) {
        tv_quad cell = order->cells[i];
        TV_TRY(gw_search(scratch, stock->shelves, stock->count, tv_quad_centre(cell), &question, &hits));
        if (hits.count < question.nearest) return *needed = INFINITY, TV_OK;
        *needed = fmax(*needed, hits.items[hits.count - 1].distance + tv_quad_half_diagonal(cell));
    }
    return TV_OK;
}

static tv_status gather(tv_scope *scope, gw_provider *provider, gw_errand *errand, const gw_order *order,
                        double reach, gw_stock **stock) {
    const gw_description *description = &provider->upstream.description;
    gw_pieces pieces = {0};
    TV_TRY(gw_cover(scope, order->cells, order->cell_count, reach,
                    gw_level_for(fmax(reach, description->grid_m)), &pieces));
    tv_span category = description->uses.category ? order->question.category : (tv_span){0};
    return gw_cache_gather(scope, &provider->cache, errand, &pieces, category, stock);
}

static tv_status widen_until_enough(tv_scope *scope, gw_provider *provider, gw_errand *errand,
                                    const gw_order *order, gw_stock **stock) {
    double farthest =
        rounded_up(fmin(provider->upstream.description.farthest_m, M_PI * TV_EARTH_RADIUS), LOWEST_METRES);
    double enough = fmin(order->question.radius, M_PI * TV_EARTH_RADIUS);
    double reach = rounded_up(fmin(tv_quad_metres(tv_quad_size(order->cells[0])) / 2, enough), LOWEST_METRES);
    if (!order->question.nearest) reach = order->question.radius;
    while (reach <= farthest) {
        TV_TRY(gather(scope, provider, errand, order, reach, stock));
        double needed = enough;
        if (reach < enough) TV_TRY(reach_needed(scope->ctx, provider, order, *stock, &needed));
        needed = fmin(needed, enough);
        if (needed <= reach) return TV_OK;
        reach = fmax(2 * reach, fmin(rounded_up(fmin(needed, GROWTH * reach), LOWEST_METRES), farthest));
    }
    return tv_fail(
        scope->ctx, TV_FAILED,
        "an exact answer needs places more than %.0f m away, which is too far for this provider; give a "
        "smaller radius_m or within_m",
        farthest);
}

tv_status gw_provider_obtain(tv_scope *scope, gw_provider *provider, const gw_order *order, gw_stock **stock,
                             gw_fault *fault) {
    gw_errand errand = gw_errand_new(&provider->upstream);
    tv_status status = widen_until_enough(scope, provider, &errand, order, stock);
    *fault = errand.fault;
    stock_key key;
    if (status == TV_OK) gw_cache_keep(&provider->cache, write_key(order, &key), *stock);
    return status;
}
