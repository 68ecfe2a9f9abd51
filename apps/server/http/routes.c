#include "server/http/call.h"

enum { SMALL_BODY = 16 << 10, LARGE_BODY = 1 << 20 };

extern const char gw_openapi[];

static tv_status get_health(gw_call *call) {
    tv_text_put(&call->reply, "{\"status\":\"ok\"}\n");
    return TV_OK;
}

static tv_status get_openapi(gw_call *call) {
    tv_text_put(&call->reply, gw_openapi);
    return TV_OK;
}

static tv_status get_metrics(gw_call *call) {
    call->type = "text/plain; version=0.0.4; charset=utf-8";
    gw_write_metrics(call->gateway, &call->reply);
    return TV_OK;
}

const gw_route gw_routes[] = {
    {"POST", "/v1/nearby", gw_post_nearby, GW_AT_ONCE, SMALL_BODY},
    {"POST", "/v1/positions", gw_post_positions, GW_DISK_LANE, LARGE_BODY},
    {"GET", "/v1/partners", gw_get_partners, GW_AT_ONCE, SMALL_BODY},
    {"DELETE", "/v1/me", gw_delete_me, GW_DISK_LANE, SMALL_BODY},
    {"POST", "/v1/enroll", gw_post_enroll, GW_AT_ONCE, SMALL_BODY, .is_public = true},
    {"POST", "/v1/renew", gw_post_renew, GW_AT_ONCE, SMALL_BODY},
    {"GET", "/healthz", get_health, GW_AT_ONCE, SMALL_BODY, .is_public = true},
    {"GET", "/openapi.json", get_openapi, GW_AT_ONCE, SMALL_BODY, .is_public = true},
    {"GET", "/metrics", get_metrics, GW_AT_ONCE, SMALL_BODY},
    {0},
};

_Static_assert(TV_COUNT(gw_routes) == GW_ROUTE_ROWS,
               "the metrics have a row for each route, and one for none");
