#include "server/http/metrics.h"

#include <inttypes.h>

#include "server/http/call.h"

/* In microseconds. The last bucket has no bound. */
static const int64_t bucket_bounds[GW_DURATION_BUCKETS - 1] = {250,    1000,    2500,     10000,   25000,
                                                               100000, 1000000, 10000000, 60000000};

void gw_count_call(gw_call *call) {
    gw_route_metrics *route = g_steal_pointer(&call->metrics);
    if (!route) return;
    int64_t microseconds = g_get_monotonic_time() - call->began;
    size_t bucket = 0;
    while (bucket < TV_COUNT(bucket_bounds) && microseconds > bucket_bounds[bucket]) bucket++;
    route->by_status[call->status]++;
    route->by_duration[bucket]++;
    route->microseconds += (uint64_t)microseconds;
}

static void write_head(tv_text *text, const char *name, const char *type, const char *help) {
    tv_text_printf(text, "# HELP trajveil_%s %s\n# TYPE trajveil_%s %s\n", name, help, name, type);
}

static void write_one(tv_text *text, const char *name, double value, const char *help) {
    write_head(text, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge", help);
    tv_text_printf(text, "trajveil_%s %.15g\n", name, value);
}

static const char *label_of(size_t route) {
    return gw_routes[route].path ? gw_routes[route].path : "other";
}

static void write_counts(tv_text *text, const gw_metrics *metrics) {
    write_head(text, "requests_total", "counter", "Calls answered.");
    for (size_t route = 0; route < GW_ROUTE_ROWS; route++)
        for (int status = 0; status < GW_STATUS_CODES; status++) {
            uint64_t count = metrics->routes[route].by_status[status];
            if (count)
                tv_text_printf(text, "trajveil_requests_total{route=\"%s\",status=\"%d\"} %" PRIu64 "\n",
                               label_of(route), status, count);
        }
}

static void write_durations(tv_text *text, const gw_route_metrics *route, const char *label) {
    const char *name = "trajveil_request_duration_seconds";
    uint64_t count = 0;
    for (size_t bucket = 0; bucket < GW_DURATION_BUCKETS; bucket++) {
        char bound[32] = "+Inf";
        if (bucket < TV_COUNT(bucket_bounds))
            g_snprintf(bound, sizeof bound, "%g", (double)bucket_bounds[bucket] / 1e6);
        count += route->by_duration[bucket];
        tv_text_printf(text, "%s_bucket{route=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, label, bound, count);
    }
    tv_text_printf(text, "%s_sum{route=\"%s\"} %.6f\n%s_count{route=\"%s\"} %" PRIu64 "\n", name, label,
                   (double)route->microseconds / 1e6, name, label, count);
}

static void write_provider(tv_text *text, const gw_provider *provider) {
    write_one(text, "cache_hits_total", provider->hits, "Questions that the cache had ready.");
    write_one(text, "cache_misses_total", provider->misses, "Questions that it had not.");
    write_one(text, "cache_bytes", provider->cache.bytes, "Memory that the cache takes.");
    write_one(text, "provider_requests_total", provider->upstream.requests, "Requests sent to the provider.");
    write_one(text, "provider_failures_total", provider->upstream.failures,
              "Pieces that could not be fetched.");
}

void gw_write_metrics(gw_gateway *gateway, tv_text *text) {
    const gw_metrics *metrics = &gateway->metrics;
    gw_census census = gw_people_census(gateway->people);
    write_counts(text, metrics);
    write_head(text, "request_duration_seconds", "histogram",
               "From a call's headers to its reply, or until a question's places are at hand.");
    for (size_t route = 0; route < GW_ROUTE_ROWS; route++)
        write_durations(text, &metrics->routes[route], label_of(route));
    write_one(text, "connections", metrics->connections, "Open connections.");
    write_one(text, "people", census.people, "People on record.");
    write_one(text, "groups", census.groups, "Groups of partners.");
    write_one(text, "regroupings_total", metrics->regroupings, "Scheduled updates of the groups.");
    write_one(text, "regroup_duration_seconds", metrics->regroup_milliseconds / 1e3,
              "How long the last one took.");
    write_one(text, "upkeep_failures_total", metrics->upkeep_failures,
              "Background work that failed; see the log.");
    write_one(text, "certificate_expiry_timestamp_seconds", gateway->identity.current->expires / 1e3,
              "When the server's certificate ends.");
    if (gateway->provider) write_provider(text, gateway->provider);
}
