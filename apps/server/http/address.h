#pragma once

#include <netdb.h>

#include "base/scope.h"

typedef struct {
    int socket;
    char host[NI_MAXHOST], port[NI_MAXSERV]; /* as numbers */
    bool is_loopback, is_any;
} gw_address;

/* Listens on HOST:PORT or [IPV6]:PORT. Port 0 picks a free one. The scope closes the socket. */
tv_status gw_listen(tv_scope *scope, const char *text, gw_address *address);
