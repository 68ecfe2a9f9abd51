/* serve: puts the gateway together from its options, and runs it. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "server/commands.h"
#include "server/http/address.h"
#include "server/people/storage.h"
#include "server/upkeep.h"

enum { USUAL_CONNECTIONS_PER_ADDRESS = 256 };

typedef struct {
    const char *listen, *places, *provider, *provider_key, *area, *certificate, *key;
    tv_paths history, hosts;
    int64_t k, regroup_every, rate, service_rate, connections, connections_per_address;
    int64_t timeout, cache_bytes, cache_lifetime, fetch_bytes;
    gw_people_limits people;
    bool redraw;
} serve_settings;

#define AT(field) offsetof(serve_settings, field)

static const tv_option options[] = {
    {{"listen", "HOST:PORT", "127.0.0.1:8443", "where to listen, always with TLS"},
     TV_OPTION_TEXT,
     AT(listen)},
    {{"places", "FILE", NULL, "answer from this file; with --provider, it only shows where people may be"},
     TV_OPTION_TEXT,
     AT(places)},
    {{"provider", "URL|FILE", NULL, "the items URL of an OGC API Features collection, or a description file"},
     TV_OPTION_TEXT,
     AT(provider)},
    {{"provider-key", "FILE", NULL, "holds the key that a description asks for"},
     TV_OPTION_TEXT,
     AT(provider_key)},
    {{"k", "N", "5", "fewest people in a group, and fewest cells in a bundle", 'k'},
     TV_OPTION_INTEGER,
     AT(k),
     TV_LEAST_K,
     TV_MOST_K},
    {{"history", "INPUT", NULL, "past trajectories, whose noisy counts show which cells are equally busy"},
     TV_OPTION_PATHS,
     AT(history)},
    {{"area", "W,S,E,N", NULL, "where people may be"}, TV_OPTION_TEXT, AT(area)},
    {{"redraw-blocks", NULL, NULL,
      "replace the blocks of the first start; the provider can compare old with new"},
     TV_OPTION_FLAG,
     AT(redraw)},
    {{"update-every", "DURATION", "15m", "time between updates of the groups"},
     TV_OPTION_DURATION,
     AT(regroup_every),
     TV_SECOND,
     TV_DAY},
    {{"keep", "DURATION", "30d", "erase a person this long after their last report"},
     TV_OPTION_DURATION,
     AT(people.kept_for),
     TV_SECOND,
     365 * TV_DAY},
    {{"host", "NAME", NULL,
      "a name or address for the server's certificate, besides localhost; may be repeated"},
     TV_OPTION_PATHS,
     AT(hosts)},
    {{"cert", "FILE", NULL, "your own certificate chain for the server; SIGHUP reads it again"},
     TV_OPTION_TEXT,
     AT(certificate)},
    {{"key", "FILE", NULL, "the key of --cert"}, TV_OPTION_TEXT, AT(key)},
    {{"rate", "N", "50", "calls a second for each client; 0 for no limit"},
     TV_OPTION_INTEGER,
     AT(rate),
     0,
     1e6},
    {{"service-rate", "N", NULL, "calls a second for each service, where that differs from --rate"},
     TV_OPTION_INTEGER,
     AT(service_rate),
     1,
     1e6},
    {{"connections", "N", "8192", "open connections"}, TV_OPTION_INTEGER, AT(connections), 1, 1e6},
    {{"per-address", "N", NULL,
      "open connections from one address; 256 unless the gateway listens on loopback"},
     TV_OPTION_INTEGER,
     AT(connections_per_address),
     1,
     1e6},
    {{"most-people", "N", "2000000", "people on record"}, TV_OPTION_INTEGER, AT(people.most_people), 1, 2e7},
    {{"timeout", "DURATION", "10s",
      "for a request to the provider; all those of a question get 30 times that"},
     TV_OPTION_DURATION,
     AT(timeout),
     100,
     10 * TV_MINUTE},
    {{"cache", "SIZE", "256MB", "memory for the provider's places; 0 for none"},
     TV_OPTION_BYTES,
     AT(cache_bytes),
     0,
     1e12},
    {{"fetch-memory", "SIZE", "1GB", "memory beyond the cache for all the provider's replies together"},
     TV_OPTION_BYTES,
     AT(fetch_bytes),
     1e6,
     1e12},
    {{"cache-ttl", "DURATION", "1h", "how long the cache keeps places"},
     TV_OPTION_DURATION,
     AT(cache_lifetime),
     0,
     30 * TV_DAY},
    {0},
};

static tv_status check_usage(tv_context *ctx, const serve_settings *settings) {
    if (!settings->places && !settings->provider)
        return tv_fail(ctx, TV_BAD_USAGE, "serve needs --places FILE or --provider URL");
    if (!settings->certificate != !settings->key)
        return tv_fail(ctx, TV_BAD_USAGE, "--cert and --key go together");
    if (settings->certificate && settings->hosts.count)
        return tv_fail(ctx, TV_BAD_USAGE, "--host cannot add a name to the certificate of --cert");
    return TV_OK;
}

static tv_status claim_state(tv_scope *scope, const char *folder) {
    g_autofree char *path = g_build_filename(folder, "serve.lock", NULL);
    int lock = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0) return tv_fail(scope->ctx, TV_FAILED, "%s: %s", path, strerror(errno));
    TV_TRY(tv_defer_close(scope, lock));
    return flock(lock, LOCK_EX | LOCK_NB) == 0
               ? TV_OK
               : tv_fail(scope->ctx, TV_FAILED,
                         "another gateway is running on %s; give this one its own --state", folder);
}

static tv_status open_provider(tv_scope *scope, const serve_settings *settings, gw_gateway *gateway) {
    TV_ALLOC(scope, gateway->provider, 1);
    gw_provider *provider = gateway->provider;
    provider->upstream.timeout = settings->timeout;
    provider->upstream.kept.most = (size_t)(settings->cache_bytes + settings->fetch_bytes);
    provider->cache.most_bytes = settings->cache_bytes;
    provider->cache.lifetime = settings->cache_lifetime;
    TV_TRY(gw_description_load(scope, settings->provider, settings->provider_key,
                               &provider->upstream.description));
    TV_TRY(gw_upstream_open(scope, &provider->upstream));
    return gw_cache_open(scope, &provider->cache);
}

static tv_status draw_blocks(tv_scope *scope, const tv_request *request, tv_survey survey,
                             gw_gateway *gateway) {
    TV_SCOPE(scratch, scope->ctx);
    const serve_settings *settings = request->settings;
    tv_table history;
    if (settings->history.count) {
        TV_TRY(tv_read_table(scratch, &request->read, &settings->history, &history, NULL));
        TV_TRY(tv_require_people(request, &history));
        survey.history = &history;
    } else if (gateway->provider) {
        tv_notice(scope->ctx,
                  "With no --history to show which cells are equally busy, blocks are made larger.");
    }
    TV_TRY(tv_blocks_build(scope, &survey, &gateway->blocks));
    return gw_save_blocks(gw_people_store(gateway->people), gateway->blocks);
}

/* Blocks that a provider may have seen stay: where an old one meets a new one, few cells are left to hide
 * among. */
static tv_status settle_blocks(tv_scope *scope, const tv_request *request, tv_survey survey,
                               gw_gateway *gateway) {
    const serve_settings *settings = request->settings;
    const tv_store *store = gw_people_store(gateway->people);
    survey.key = store->key;
    if (!settings->redraw) TV_TRY(gw_load_blocks(scope, store, &gateway->blocks));
    if (!gateway->blocks) return draw_blocks(scope, request, survey, gateway);
    int k = tv_blocks_k(gateway->blocks);
    if (k != survey.k)
        return tv_fail(scope->ctx, TV_REFUSED,
                       "%s holds blocks for -k %d. A provider that has seen both those and new ones can "
                       "narrow a regular asker down to fewer cells. Keep -k %d, or accept that once with "
                       "--redraw-blocks.",
                       store->folder, k, k);
    if (!settings->history.count && !settings->area) return TV_OK;
    bool unseen;
    TV_TRY(gw_blocks_are_unseen(store, &unseen));
    if (unseen && gateway->provider && settings->history.count)
        return draw_blocks(scope, request, survey, gateway);
    tv_notice(scope->ctx, "The stored blocks are kept, so --history and --area change nothing.");
    return TV_OK;
}

static tv_status open_places(tv_scope *scope, const tv_request *request, const tv_region *area,
                             gw_gateway *gateway) {
    TV_SCOPE(scratch, scope->ctx);
    const serve_settings *settings = request->settings;
    tv_places places;
    if (settings->places) TV_TRY(tv_read_places(scratch, &request->read, settings->places, &places));
    if (settings->provider) {
        TV_TRY(open_provider(scope, settings, gateway));
    } else {
        gw_shelf *shelf;
        TV_ALLOC(scope, shelf, 1);
        TV_TRY(gw_shelf_of_places(scope, &places, shelf));
        gateway->places = shelf;
    }
    tv_survey survey = {.k = (int)settings->k, .places = settings->places ? &places : NULL, .area = area};
    TV_TRY(settle_blocks(scope, request, survey, gateway));
    return gateway->provider ? gw_mark_blocks_seen(gw_people_store(gateway->people)) : TV_OK;
}

static tv_status open_access(tv_scope *scope, const serve_settings *settings, const char *folder,
                             const gw_address *address, gw_gateway *gateway) {
    gw_identity *identity = &gateway->identity;
    TV_TRY(gw_clients_open(scope, folder, &gateway->clients));
    TV_TRY(gw_authority_open(scope, folder, &gateway->authority));
    *identity = (gw_identity){scope, &gateway->authority, settings->certificate, settings->key};
    const char *own[] = {"localhost", "127.0.0.1", "::1", address->host};
    for (size_t i = 0; i < TV_COUNT(own) - address->is_any; i++) TV_PUSH(scope, identity->hosts, own[i]);
    for (size_t i = 0; i < settings->hosts.count; i++)
        TV_PUSH(scope, identity->hosts, settings->hosts.items[i]);
    return gw_identity_renew(scope->ctx, identity);
}

static tv_status run_gateway(const serve_settings *settings, const gw_address *address, gw_gateway *gateway) {
    TV_SCOPE(serving, gateway->ctx);
    gw_listener_settings limits = {address->socket, gateway->ctx->threads, settings->connections,
                                   settings->connections_per_address};
    /* On loopback all callers share one address. */
    if (!limits.connections_per_address && !address->is_loopback)
        limits.connections_per_address = USUAL_CONNECTIONS_PER_ADDRESS;
    gw_listener *listener;
    gw_hold_signals();
    TV_TRY(gw_listener_start(serving, gateway, limits, &listener));
    tv_notice(gateway->ctx,
              strchr(address->host, ':') ? "Listening on https://[%s]:%s" : "Listening on https://%s:%s",
              address->host, address->port);
    gw_keep_running(gateway, listener, settings->regroup_every);
    return TV_OK;
}

static tv_status serve(tv_request *request, tv_result *result) {
    (void)result;
    TV_SCOPE(scope, request->ctx);
    const serve_settings *settings = request->settings;
    const char *folder;
    tv_region area;
    gw_address address;
    gw_gateway *gateway;
    TV_TRY(check_usage(request->ctx, settings));
    if (settings->area) TV_TRY(tv_region_parse(request->ctx, "area", settings->area, &area));
    TV_TRY(gw_listen(scope, settings->listen, &address));
    TV_ALLOC(scope, gateway, 1);
    gateway->ctx = request->ctx;
    gateway->rate = settings->rate;
    gateway->service_rate = settings->service_rate ? settings->service_rate : settings->rate;
    TV_TRY(tv_state_folder(scope, request->state, &folder));
    TV_TRY(claim_state(scope, folder));
    TV_TRY(open_access(scope, settings, folder, &address, gateway));
    TV_TRY(gw_people_open(scope, folder, settings->people, &gateway->people));
    TV_TRY(open_places(scope, request, settings->area ? &area : NULL, gateway));
    TV_TRY(gw_people_load_groups(gateway->people));
    return run_gateway(settings, &address, gateway);
}

const tv_command gw_serve_command = {
    .info =
        {.name = "serve",
         .summary = "run the gateway, which answers \"what is near me?\" without saying where",
         .arguments = "(--places FILE | --provider URL) [--listen HOST:PORT] [-k 5]",
         .example = "trajveil serve --state gateway --places city/places.csv",
         .details =
             "The first start makes a certificate authority, ca.pem in the state folder. Clients get their\n"
             "certificates from 'trajveil enroll'; /openapi.json lists the calls. SIGTERM lets calls under\n"
             "way finish."},
    .options = options,
    .settings_size = sizeof(serve_settings),
    .run = serve,
};
