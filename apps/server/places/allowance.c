#include "server/places/allowance.h"

#include "server/lock.h"

static bool resize_if_room(gw_share *share, size_t bytes) {
    gw_allowance *allowance = share->allowance;
    size_t total = allowance->taken - share->bytes + bytes;
    if (total > allowance->most) return false;
    if (bytes < share->bytes) g_cond_broadcast(&allowance->freed);
    allowance->taken = total;
    share->bytes = bytes;
    return true;
}

bool gw_share_resize(gw_share *share, size_t bytes) {
    GW_LOCK(&share->allowance->lock);
    return resize_if_room(share, bytes);
}

void gw_share_await(gw_share *share, size_t bytes) {
    GW_LOCK(&share->allowance->lock);
    while (!resize_if_room(share, bytes)) g_cond_wait(&share->allowance->freed, &share->allowance->lock);
}

static void give_back(void *share) {
    gw_share_resize(share, 0);
}

tv_status gw_share_new(tv_scope *scope, gw_allowance *allowance, gw_share **share) {
    TV_ALLOC(scope, *share, 1);
    (*share)->allowance = allowance;
    return tv_defer(scope, give_back, *share);
}
