/* What listener.c and exchange.c share. */
#pragma once

#include <microhttpd.h>

#include "server/http/call.h"
#include "server/http/listener.h"

/* A request must arrive whole this soon after the connection opens, or after the reply before it. */
#define GW_STRANGER_TIME (30 * TV_SECOND)
#define GW_CLIENT_TIME (75 * TV_SECOND)

struct gw_listener {
    gw_gateway *gateway;
    struct MHD_Daemon *daemon;
    int socket;
    atomic_int calls; /* under way */
    atomic_bool draining;
    GMutex lock; /* for the two below */
    GQueue connections;
    GThreadPool *lanes[GW_LANES]; /* NULL once closed */
};

typedef struct {
    GList link;
    gw_listener *listener;
    struct MHD_Connection *http;
    int socket;
    _Atomic int64_t deadline; /* on the steady clock */

    /* Known after the first call that needs a certificate. */
    gw_client *client;
    tv_span certificate;
    int64_t certificate_expires;

    const gw_route *route;
    size_t received; /* bytes of the body, kept or not */
    size_t held;     /* of the client's */
    bool failed;
    gw_call call;
} gw_connection;

/* The callbacks of libmicrohttpd for a request. */
enum MHD_Result gw_on_request(void *listener, struct MHD_Connection *http, const char *path,
                              const char *method, const char *version, const char *bytes, size_t *size,
                              void **state);
void gw_on_completed(void *listener, struct MHD_Connection *http, void **state,
                     enum MHD_RequestTerminationCode why);

/* The work of a lane's thread. */
void gw_run_in_lane(void *connection, void *unused);

/* Sets the call's client from the connection's certificate, or refuses the call. */
tv_status gw_admit(gw_connection *connection);
