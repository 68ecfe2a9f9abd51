#include "server/http/address.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/socket.h>

typedef struct addrinfo addrinfo;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(addrinfo, freeaddrinfo)

tv_status gw_listen(tv_scope *scope, const char *text, gw_address *address) {
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, NULL, NULL))
        return tv_fail(scope->ctx, TV_BAD_USAGE,
                       "--listen takes HOST:PORT, such as 127.0.0.1:8443, 0.0.0.0:443 or [::]:443, not '%s'",
                       text);
    size_t brackets = text[0] == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(text + brackets, (size_t)(colon - text) - 2 * brackets);
    g_autoptr(addrinfo) found = NULL;
    int code = getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code) return tv_fail(scope->ctx, TV_FAILED, "cannot listen on %s: %s", text, gai_strerror(code));

    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    int listening = address->socket = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listening >= 0) TV_TRY(tv_defer_close(scope, listening));
    if (listening < 0 || setsockopt(listening, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listening, found->ai_addr, found->ai_addrlen) || listen(listening, SOMAXCONN) ||
        getsockname(listening, (struct sockaddr *)&bound, &size) ||
        getnameinfo((struct sockaddr *)&bound, size, address->host, sizeof address->host, address->port,
                    sizeof address->port, NI_NUMERICHOST | NI_NUMERICSERV))
        return tv_fail(scope->ctx, TV_FAILED, "cannot listen on %s: %s", text, strerror(errno));
    address->is_loopback = g_str_has_prefix(address->host, "127.") || g_str_equal(address->host, "::1");
    address->is_any = g_str_equal(address->host, "0.0.0.0") || g_str_equal(address->host, "::");
    return TV_OK;
}
