/* Requests to the provider. Nothing here knows who asked. */
#pragma once

#include <glib.h>

#include "server/places/description.h"

typedef struct {
    gw_description description;
    int64_t timeout;
    GAsyncQueue *idle; /* one libcurl handle for each connection allowed */
    atomic_bool closing;
    _Atomic uint64_t requests, failures;
} gw_upstream;

/* Takes the description and the timeout as set. */
tv_status gw_upstream_open(tv_scope *scope, gw_upstream *upstream);

/* The work for one question, which several threads may share. */
typedef struct {
    gw_upstream *upstream;
    int64_t deadline; /* on the steady clock */
    atomic_int requests;
    atomic_size_t bytes; /* of the places kept */
    atomic_bool timed_out;
} gw_errand;

gw_errand gw_errand_new(gw_upstream *upstream);

/* Sends one request, and follows redirects within its origin. `request->url` becomes the one that replied. No
 * error repeats anything of the request or the reply. */
tv_status gw_transfer(tv_scope *scope, gw_errand *errand, gw_upstream_request *request, json_t **reply);

/* Moves the request to a link, which may be relative and must lie in the same origin. */
tv_status gw_follow_link(tv_scope *scope, const char *link, gw_upstream_request *request);
