/* Connections: TLS, time limits, lanes of threads, and draining. */
#pragma once

#include "server/gateway.h"

typedef struct {
    int socket; /* listening; it stays the caller's */
    int threads;
    int64_t connections, connections_per_address; /* the second is 0 for no limit */
} gw_listener_settings;

typedef struct gw_listener gw_listener;

/* Serves until the scope ends, which first gives calls under way some time to finish. */
tv_status gw_listener_start(tv_scope *scope, gw_gateway *gateway, gw_listener_settings settings,
                            gw_listener **listener);

/* Cuts the connections that take too long to send a request or to read a reply. */
void gw_listener_cut_slow(gw_listener *listener);
