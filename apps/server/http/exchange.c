/* One request from its headers to its reply. libmicrohttpd calls gw_on_request() for the headers, for each
 * part of the body, at the body's end, and again after a lane has resumed the connection. */
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "server/clock.h"
#include "server/http/connection.h"
#include "server/lock.h"

/* A refused body is read to its end up to this size, since a client that is still sending may miss the reply.
 */
enum { MOST_DISCARDED = 16 << 20 };
enum { LONGEST_QUEUE = 1024, LARGE_BODY = 16 << 10, MOST_HELD_A_CLIENT = 64 << 20 };

void gw_complain(gw_gateway *gateway, const char *message) {
    int64_t now = gw_steady_clock(), last = gateway->complained_at;
    if (now - last >= TV_SECOND && atomic_compare_exchange_strong(&gateway->complained_at, &last, now))
        tv_notice(gateway->ctx, "%s", message);
}

static const char *header(const gw_connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection->http, MHD_HEADER_KIND, name);
}

static tv_status refuse_size(gw_connection *connection) {
    return gw_refuse(&connection->call, 413, "the body may have at most %zu bytes",
                     connection->route->most_body);
}

/* A client that sends or reads slowly on many connections must not fill the memory. */
static tv_status hold_memory(gw_connection *connection, size_t bytes) {
    gw_client *client = connection->call.client;
    if (!client || bytes <= LARGE_BODY) return TV_OK;
    if (client->held >= MOST_HELD_A_CLIENT)
        return gw_refuse(&connection->call, 429, "too many large calls of this client are under way");
    client->held += bytes;
    connection->held += bytes;
    return TV_OK;
}

static enum MHD_Result take_argument(void *data, enum MHD_ValueKind kind, const char *name, size_t name_size,
                                     const char *value, size_t size) {
    (void)kind;
    gw_call *call = data;
    if (name_size != strlen("user") || !g_str_equal(name, "user")) return MHD_YES;
    /* A second name makes it empty, which is refused. */
    call->query_user = call->query_user.bytes || !value ? tv_span_of("") : (tv_span){value, size};
    return MHD_YES;
}

static tv_status check_headers(gw_connection *connection, const char *method, size_t announced) {
    gw_call *call = &connection->call;
    const gw_route *route = connection->route;
    if (!route->path) return gw_refuse(call, 404, "there is no such call; see /openapi.json");
    if (!g_str_equal(route->method, g_str_equal(method, "HEAD") ? "GET" : method))
        return gw_refuse(call, 405, "%s takes %s", route->path, route->method);
    if (!route->is_public) TV_TRY(gw_admit(connection));
    if (announced > route->most_body) return refuse_size(connection);
    TV_TRY(hold_memory(connection,
                       header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING) ? route->most_body : announced));
    MHD_get_connection_values_n(connection->http, MHD_GET_ARGUMENT_KIND, take_argument, call);
    return gw_continue_in(call, route->lane, route->first);
}

/* Gives false where the refusal cannot wait for the body. */
static bool begin(gw_connection *connection, const char *path, const char *method) {
    gw_call *call = &connection->call;
    *call = (gw_call){.ctx = tv_context_branch(connection->listener->gateway->ctx),
                      .scope = tv_scope_new(&call->ctx),
                      .gateway = connection->listener->gateway,
                      .body = tv_text_new(&call->scope),
                      .reply = tv_text_new(&call->scope),
                      .began = g_get_monotonic_time(),
                      .status = 200,
                      .type = "application/json"};
    connection->listener->calls++;
    connection->received = connection->held = 0;
    for (connection->route = gw_routes;
         connection->route->path && !g_str_equal(connection->route->path, path);)
        connection->route++;
    call->metrics = &call->gateway->metrics.routes[connection->route - gw_routes];
    const char *length = header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    size_t announced = length ? strtoull(length, NULL, 10) : 0;
    connection->failed = check_headers(connection, method, announced) != TV_OK;
    return !connection->failed ||
           (announced <= MOST_DISCARDED && !header(connection, MHD_HTTP_HEADER_EXPECT));
}

static enum MHD_Result take_body(gw_connection *connection, const char *bytes, size_t *size) {
    connection->received += *size;
    if (!connection->failed && connection->received > connection->route->most_body)
        connection->failed = refuse_size(connection) != TV_OK;
    if (!connection->failed) tv_text_append(&connection->call.body, bytes, *size);
    *size = 0;
    return connection->received <= MOST_DISCARDED && !connection->call.body.failed ? MHD_YES : MHD_NO;
}

/* A client may have been revoked while its body arrived, or while the call waited in a lane. */
static void take_step(gw_connection *connection) {
    gw_call *call = &connection->call;
    gw_step step = g_steal_pointer(&call->next);
    bool revoked = call->client && call->client->revoked;
    tv_status status = revoked ? gw_refuse(call, 403, "this client is revoked") : step(call);
    connection->failed = status != TV_OK || call->reply.failed;
}

void gw_run_in_lane(void *data, void *unused) {
    (void)unused;
    gw_connection *connection = data;
    take_step(connection);
    MHD_resume_connection(connection->http);
}

static tv_status hand_to_lane(gw_connection *connection) {
    gw_listener *listener = connection->listener;
    GW_LOCK(&listener->lock);
    GThreadPool *lane = listener->lanes[connection->call.lane];
    if (!lane) return gw_refuse(&connection->call, 503, "the gateway is shutting down");
    if (g_thread_pool_unprocessed(lane) >= LONGEST_QUEUE)
        return gw_refuse(&connection->call, 503, "the gateway is overloaded");
    connection->deadline = INT64_MAX;
    MHD_suspend_connection(connection->http);
    g_thread_pool_push(lane, connection, NULL);
    return TV_OK;
}

/* RFC 9457. The cause of a 500 may name files, so it goes to the log alone. */
static void write_problem(gw_call *call) {
    if (call->status < 400) call->status = 500;
    if (call->status >= 500) gw_complain(call->gateway, call->ctx.error);
    call->type = "application/problem+json";
    tv_free(&call->scope, call->reply.bytes);
    call->reply = tv_text_new(&call->scope);
    tv_text_printf(&call->reply, "{\"type\":\"about:blank\",\"title\":\"%s\",\"status\":%u,\"detail\":",
                   MHD_get_reason_phrase_for(call->status), call->status);
    gw_put_string(&call->reply,
                  tv_span_of(call->status == 500 ? "the gateway failed; its log says why" : call->ctx.error));
    tv_text_put(&call->reply, "}\n");
}

static void add_headers(const gw_connection *connection, struct MHD_Response *response) {
    const gw_call *call = &connection->call;
    if (call->reply.size) MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, call->type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    if (call->status == 405)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, connection->route->method);
    if (call->status == 429 || call->status == 503)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    if (connection->listener->draining)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
}

/* Under TLS the library sends a reply's head and body as two packets, and a packet is half of a call's cost.
 */
static void hold_packets(const gw_connection *connection, int hold) {
    setsockopt(connection->socket, IPPROTO_TCP, TCP_CORK, &hold, sizeof hold);
}

static enum MHD_Result reply(gw_connection *connection) {
    gw_call *call = &connection->call;
    if (connection->failed || hold_memory(connection, call->reply.size) != TV_OK) write_problem(call);
    struct MHD_Response *response =
        call->reply.failed
            ? NULL
            : MHD_create_response_from_buffer(call->reply.size, call->reply.bytes, MHD_RESPMEM_PERSISTENT);
    if (!response) return MHD_NO;
    add_headers(connection, response);
    hold_packets(connection, true);
    enum MHD_Result queued = MHD_queue_response(connection->http, call->status, response);
    MHD_destroy_response(response);
    connection->deadline =
        gw_steady_clock() +
        (connection->client && !connection->client->revoked ? GW_CLIENT_TIME : GW_STRANGER_TIME);
    gw_count_call(call);
    return queued;
}

enum MHD_Result gw_on_request(void *listener, struct MHD_Connection *http, const char *path,
                              const char *method, const char *version, const char *bytes, size_t *size,
                              void **state) {
    (void)listener, (void)version;
    gw_connection *connection = *state;
    if (!connection) {
        *state = connection =
            MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        return begin(connection, path, method) ? MHD_YES : reply(connection);
    }
    if (*size) return take_body(connection, bytes, size);
    while (!connection->failed && connection->call.next) {
        if (connection->call.lane == GW_AT_ONCE)
            take_step(connection);
        else if (hand_to_lane(connection) == TV_OK)
            return MHD_YES;
        else
            connection->failed = true;
    }
    return reply(connection);
}

void gw_on_completed(void *listener, struct MHD_Connection *http, void **state,
                     enum MHD_RequestTerminationCode why) {
    (void)listener, (void)http, (void)why;
    gw_connection *connection = g_steal_pointer(state);
    if (!connection) return;
    hold_packets(connection, false);
    if (connection->held) connection->client->held -= connection->held;
    tv_scope_release(&connection->call.scope);
    connection->listener->calls--;
}
