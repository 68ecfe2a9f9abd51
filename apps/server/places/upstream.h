/* Requests to the provider. Nothing here knows who asked. */
#pragma once

#include <glib.h>

#include "server/places/allowance.h"
#include "server/places/template.h"

typedef struct {
    gw_description description;
    int64_t timeout;
    GAsyncQueue *idle;    /* one libcurl handle for each connection allowed */
    gw_allowance kept;    /* replies as they arrive, and the places from them, in the cache or not */
    gw_allowance parsing; /* replies as trees, which last only a moment and are waited for */
    atomic_bool closing;
    _Atomic uint64_t requests, failures;
} gw_upstream;

/* Takes the description, the timeout and the limit of `kept` as set. */
tv_status gw_upstream_open(tv_scope *scope, gw_upstream *upstream);

/* Why a question failed, if it did. */
typedef enum { GW_BROKEN, GW_TOO_SLOW, GW_NO_ROOM } gw_fault;

/* The work for one question, which several threads may share. */
typedef struct {
    gw_upstream *upstream;
    int64_t deadline; /* on the steady clock */
    atomic_int requests;
    atomic_size_t bytes; /* of the places kept */
    _Atomic gw_fault fault;
} gw_errand;

gw_errand gw_errand_new(gw_upstream *upstream);
/* Resizes a share of `kept`, or fails the errand. */
tv_status gw_keep_bytes(tv_context *ctx, gw_errand *errand, gw_share *share, size_t bytes);

/* Sends one request, and follows redirects within its origin. `request->url` becomes the one that replied. No
 * error repeats anything of the request or the reply. */
tv_status gw_transfer(tv_scope *scope, gw_errand *errand, gw_upstream_request *request, json_t **reply);

/* Moves the request to a link, which may be relative and must lie in the same origin. */
tv_status gw_follow_link(tv_scope *scope, const char *link, gw_upstream_request *request);
