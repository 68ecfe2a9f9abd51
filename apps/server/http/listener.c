#include <sys/resource.h>
#include <sys/socket.h>

#include "server/clock.h"
#include "server/http/connection.h"
#include "server/lock.h"

enum { DISK_THREADS = 256, PROVIDER_THREADS = 512, SPARE_FILES = 512, HEADER_BYTES = 16 << 10 };
static const int64_t draining_time = 20 * TV_SECOND, farewell_time = 2 * TV_SECOND;

static const char tls_priorities[] =
    "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:"
    "+CHACHA20-POLY1305:-KX-ALL:+ECDHE-ECDSA:+ECDHE-RSA:%SERVER_PRECEDENCE";

/* GnuTLS gives this callback no argument of ours. */
static const gw_identity *served_identity;

static int present_certificate(gnutls_session_t session, const gnutls_datum_t *issuers, int issuer_count,
                               const gnutls_pk_algorithm_t *algorithms, int algorithm_count,
                               gnutls_pcert_st **chain, unsigned *length, gnutls_privkey_t *key) {
    (void)session, (void)issuers, (void)issuer_count, (void)algorithms, (void)algorithm_count;
    gw_credentials *credentials = served_identity->current;
    *chain = credentials->chain;
    *length = credentials->chain_length;
    *key = credentials->key;
    return 0;
}

static void on_connection(void *data, struct MHD_Connection *http, void **state,
                          enum MHD_ConnectionNotificationCode what) {
    gw_listener *listener = data;
    gw_connection *connection = *state;
    GW_LOCK(&listener->lock);
    if (what == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = connection = g_new(gw_connection, 1);
        *connection =
            (gw_connection){{connection},
                            listener,
                            http,
                            MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                            gw_steady_clock() + GW_STRANGER_TIME};
        g_queue_push_tail_link(&listener->connections, &connection->link);
    } else if (connection) {
        g_queue_unlink(&listener->connections, &connection->link);
        g_free(connection);
    }
    listener->gateway->metrics.connections = listener->connections.length;
}

/* The library's own time limit starts anew with each byte, so a trickle would hold a connection for ever. */
void gw_listener_cut_slow(gw_listener *listener) {
    int64_t now = gw_steady_clock();
    GW_LOCK(&listener->lock);
    for (const GList *link = listener->connections.head; link; link = link->next) {
        const gw_connection *connection = link->data;
        if (connection->deadline < now) shutdown(connection->socket, SHUT_RDWR);
    }
}

static void wait_for_calls(const gw_listener *listener, int64_t longest) {
    for (int64_t end = gw_steady_clock() + longest; listener->calls && gw_steady_clock() < end;)
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
}

/* The daemon may stop only when no lane holds a connection. */
static void drain(void *data) {
    gw_listener *listener = data;
    listener->draining = true;
    MHD_quiesce_daemon(listener->daemon);
    shutdown(listener->socket, SHUT_RDWR);
    wait_for_calls(listener, draining_time);
    if (listener->gateway->provider) listener->gateway->provider->upstream.closing = true;
    for (int lane = GW_DISK_LANE; lane < GW_LANES; lane++) {
        g_mutex_lock(&listener->lock);
        GThreadPool *pool = g_steal_pointer(&listener->lanes[lane]);
        g_mutex_unlock(&listener->lock);
        g_thread_pool_free(pool, false, true);
    }
    wait_for_calls(listener, farewell_time);
    MHD_stop_daemon(listener->daemon);
}

/* Gives the number of connections that fit. */
static unsigned allow_open_files(tv_context *ctx, int64_t connections) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    int64_t files = (int64_t)TV_MIN(limit.rlim_max, INT32_MAX), room = TV_MAX(files - SPARE_FILES, files / 2);
    if (room < connections)
        tv_notice(ctx, "The limit on open files leaves room for %d connections.", (int)room);
    return (unsigned)TV_MIN(room, connections);
}

tv_status gw_listener_start(tv_scope *scope, gw_gateway *gateway, gw_listener_settings settings,
                            gw_listener **started) {
    gw_listener *listener;
    TV_ALLOC(scope, listener, 1);
    *listener = (gw_listener){.gateway = gateway, .socket = settings.socket};
    listener->lanes[GW_DISK_LANE] = g_thread_pool_new(gw_run_in_lane, NULL, DISK_THREADS, false, NULL);
    listener->lanes[GW_PROVIDER_LANE] =
        g_thread_pool_new(gw_run_in_lane, NULL, PROVIDER_THREADS, false, NULL);
    served_identity = &gateway->identity;
    unsigned connections = allow_open_files(scope->ctx, settings.connections);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, settings.socket},
        {MHD_OPTION_THREAD_POOL_SIZE, settings.threads > 1 ? TV_MIN(settings.threads, (int)connections) : 0},
        {MHD_OPTION_CONNECTION_LIMIT, connections},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, settings.connections_per_address},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, HEADER_BYTES},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)tls_priorities},
        {MHD_OPTION_HTTPS_MEM_TRUST, 0, (void *)gateway->authority.pem.bytes},
        {MHD_OPTION_END},
    };
    /* Not epoll: there the library (0.9.75) spins for as long as any handshake waits for its peer. */
    listener->daemon =
        MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_TLS | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
                         gw_on_request, listener, MHD_OPTION_ARRAY, options, MHD_OPTION_HTTPS_CERT_CALLBACK,
                         present_certificate, MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener,
                         MHD_OPTION_NOTIFY_COMPLETED, gw_on_completed, listener, MHD_OPTION_END);
    if (!listener->daemon)
        return tv_fail(scope->ctx, TV_FAILED, "libmicrohttpd could not start a server with TLS");
    *started = listener;
    return tv_defer(scope, drain, listener);
}
