#include "server/places/upstream.h"

#include <curl/curl.h>

#include "server/clock.h"
#include "server/parsed_size.h"

enum {
    MOST_REDIRECTS = 3,
    MOST_REPLY_MEGABYTES = 16,
    MOST_PARSED_BYTES = 256 << 20,
    PARSED_BYTES_IN_ALL = 2 * MOST_PARSED_BYTES,
    TIMEOUTS_A_QUESTION = 30
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

static void close_handle(void *handle) {
    curl_easy_cleanup(handle);
}

static void release(void *idle) {
    g_async_queue_unref(idle);
    curl_global_cleanup();
}

tv_status gw_upstream_open(tv_scope *scope, gw_upstream *upstream) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return tv_fail(scope->ctx, TV_FAILED, "cannot start libcurl");
    upstream->parsing.most = PARSED_BYTES_IN_ALL;
    upstream->idle = g_async_queue_new_full(close_handle);
    TV_TRY(tv_defer(scope, release, upstream->idle));
    for (int i = 0; i < upstream->description.connections; i++) {
        CURL *handle = curl_easy_init();
        if (!handle) return tv_out_of_memory(scope->ctx);
        g_async_queue_push(upstream->idle, handle);
    }
    return TV_OK;
}

gw_errand gw_errand_new(gw_upstream *upstream) {
    return (gw_errand){upstream, gw_steady_clock() + TIMEOUTS_A_QUESTION * upstream->timeout};
}

tv_status gw_keep_bytes(tv_context *ctx, gw_errand *errand, gw_share *share, size_t bytes) {
    if (gw_share_resize(share, bytes)) return TV_OK;
    errand->fault = GW_NO_ROOM;
    return tv_fail(ctx, TV_FAILED,
                   "the provider's replies take all of --fetch-memory; ask again soon, or for less");
}

static bool have_same_part(CURLU *a, CURLU *b, CURLUPart part) {
    char *first = NULL, *second = NULL;
    bool same = curl_url_get(a, part, &first, CURLU_DEFAULT_PORT) == CURLUE_OK &&
                curl_url_get(b, part, &second, CURLU_DEFAULT_PORT) == CURLUE_OK &&
                !g_ascii_strcasecmp(first, second);
    curl_free(first);
    curl_free(second);
    return same;
}

/* The parser that judges the link is the one that will connect to it. */
tv_status gw_follow_link(tv_scope *scope, const char *link, gw_upstream_request *request) {
    g_autoptr(CURLU) from = curl_url(), to = curl_url();
    char *url;
    if (!from || !to || curl_url_set(from, CURLUPART_URL, request->url, 0) ||
        curl_url_set(to, CURLUPART_URL, request->url, 0) || curl_url_set(to, CURLUPART_URL, link, 0) ||
        !have_same_part(from, to, CURLUPART_SCHEME) || !have_same_part(from, to, CURLUPART_HOST) ||
        !have_same_part(from, to, CURLUPART_PORT) || curl_url_get(to, CURLUPART_URL, &url, 0))
        return tv_fail(scope->ctx, TV_FAILED, "the provider links or redirects outside its origin");
    request->url = url;
    return tv_defer(scope, curl_free, url);
}

typedef struct {
    gw_errand *errand;
    gw_share *share;
    tv_text body;
} arrival;

static tv_status take_bytes(arrival *reply, const char *bytes, size_t size) {
    tv_context *ctx = reply->body.scope->ctx;
    if (reply->body.size + size > (size_t)MOST_REPLY_MEGABYTES << 20)
        return tv_fail(ctx, TV_FAILED, "the provider's reply is larger than %d MB", MOST_REPLY_MEGABYTES);
    TV_TRY(gw_keep_bytes(ctx, reply->errand, reply->share, reply->body.size + size));
    tv_text_append(&reply->body, bytes, size);
    return tv_text_status(&reply->body);
}

static size_t receive(char *bytes, size_t one, size_t size, void *reply) {
    return take_bytes(reply, bytes, one * size) == TV_OK ? size : 0;
}

static int is_closing(void *upstream, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d) {
    (void)a, (void)b, (void)c, (void)d;
    return ((gw_upstream *)upstream)->closing;
}

static void free_headers(void *headers) {
    curl_slist_free_all(headers);
}

static tv_status set_up(CURL *handle, const gw_upstream_request *request, arrival *reply) {
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    TV_TRY(tv_defer(reply->body.scope, free_headers, headers));
    bool listed = headers;
    for (size_t i = 0; listed && i < request->headers.count; i++)
        listed = curl_slist_append(headers, request->headers.items[i]);
    if (!listed) return tv_out_of_memory(reply->body.scope->ctx);
    curl_easy_reset(handle);
    curl_easy_setopt(handle, CURLOPT_URL, request->url);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    if (request->body) curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "trajveil");
    curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, reply);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, is_closing);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, reply->errand->upstream);
    return TV_OK;
}

static tv_status too_slow(tv_context *ctx, gw_errand *errand) {
    errand->fault = GW_TOO_SLOW;
    return tv_fail(ctx, TV_FAILED, "the provider did not answer in time");
}

static int64_t time_allowed(const gw_errand *errand) {
    return errand->upstream->closing
               ? 0
               : TV_MIN(errand->upstream->timeout, errand->deadline - gw_steady_clock());
}

static tv_status parse(tv_scope *scope, gw_upstream *upstream, const tv_text *body, json_t **reply) {
    size_t parsed_size = gw_parsed_size(body);
    if (parsed_size > MOST_PARSED_BYTES)
        return tv_fail(scope->ctx, TV_FAILED,
                       "the provider's reply holds too many values; ask it for smaller pages");
    gw_share *share;
    TV_TRY(gw_share_new(scope, &upstream->parsing, &share));
    gw_share_await(share, parsed_size + body->size);
    *reply = json_loadb(body->size ? body->bytes : "", body->size, JSON_ALLOW_NUL, NULL);
    return *reply ? tv_json_own(scope, *reply)
                  : tv_fail(scope->ctx, TV_FAILED, "the provider's reply is not JSON");
}

/* Leaves `reply` NULL after a redirect. */
static tv_status exchange(tv_scope *scope, CURL *handle, gw_errand *errand, gw_upstream_request *request,
                          json_t **reply) {
    tv_context *ctx = scope->ctx;
    TV_SCOPE(scratch, ctx);
    arrival arriving = {errand, .body = tv_text_new(scratch)};
    TV_TRY(gw_share_new(scratch, &errand->upstream->kept, &arriving.share));
    TV_TRY(set_up(handle, request, &arriving));
    long allowed = time_allowed(errand), status = 0;
    if (allowed <= 0) return too_slow(ctx, errand);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, allowed);
    errand->upstream->requests++;
    CURLcode code = curl_easy_perform(handle);
    if (code == CURLE_OPERATION_TIMEDOUT || code == CURLE_ABORTED_BY_CALLBACK) return too_slow(ctx, errand);
    if (code == CURLE_WRITE_ERROR && *ctx->error) return TV_FAILED; /* take_bytes() has said why */
    if (code != CURLE_OK)
        return tv_fail(ctx, TV_FAILED, "no reply from the provider: %s", curl_easy_strerror(code));

    char *redirect = NULL;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &redirect);
    if (redirect && status == 303) request->body = NULL;
    if (redirect) return gw_follow_link(scope, redirect, request);
    if (status != 200) return tv_fail(ctx, TV_FAILED, "the provider answered with status %ld", status);
    return parse(scope, errand->upstream, &arriving.body, reply);
}

static tv_status exchange_until_reply(tv_scope *scope, CURL *handle, gw_errand *errand,
                                      gw_upstream_request *request, json_t **reply) {
    int most_requests = errand->upstream->description.most_requests;
    for (int redirects = 0; !*reply; redirects++) {
        if (redirects > MOST_REDIRECTS)
            return tv_fail(scope->ctx, TV_FAILED, "the provider redirects too often");
        if (errand->requests++ >= most_requests)
            return tv_fail(scope->ctx, TV_FAILED,
                           "an exact answer needs more than %d requests to the provider; ask for less",
                           most_requests);
        TV_TRY(exchange(scope, handle, errand, request, reply));
    }
    return TV_OK;
}

tv_status gw_transfer(tv_scope *scope, gw_errand *errand, gw_upstream_request *request, json_t **reply) {
    GAsyncQueue *idle = errand->upstream->idle;
    *reply = NULL;
    CURL *handle =
        g_async_queue_timeout_pop(idle, (guint64)TV_MAX(time_allowed(errand), 0) * G_TIME_SPAN_MILLISECOND);
    if (!handle) return too_slow(scope->ctx, errand);
    tv_status status = exchange_until_reply(scope, handle, errand, request, reply);
    g_async_queue_push_front(idle, handle); /* its connection is the likeliest to be open still */
    return status;
}
