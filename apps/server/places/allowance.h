/* A limit on memory that any number of threads draw on. */
#pragma once

#include <glib.h>

#include "base/scope.h"

typedef struct {
    size_t most, taken;
    GMutex lock;
    GCond freed;
} gw_allowance;

/* One user's part of it. */
typedef struct {
    gw_allowance *allowance;
    size_t bytes;
} gw_share;

/* An empty share, which is given back when the scope ends. */
tv_status gw_share_new(tv_scope *scope, gw_allowance *allowance, gw_share **share);
/* False, with the share unchanged, where there is no room. */
bool gw_share_resize(gw_share *share, size_t bytes);
/* Waits for room in an empty share. Whoever holds a share of this allowance must wait for nothing else. */
void gw_share_await(gw_share *share, size_t bytes);
