/* Totals in the text format of Prometheus. No label comes from a request. */
#pragma once

#include "base/text.h"

enum { GW_ROUTE_ROWS = 10, GW_STATUS_CODES = 600, GW_DURATION_BUCKETS = 10 };

typedef struct {
    _Atomic uint64_t by_status[GW_STATUS_CODES], by_duration[GW_DURATION_BUCKETS], microseconds;
} gw_route_metrics;

typedef struct {
    gw_route_metrics routes[GW_ROUTE_ROWS];
    _Atomic int64_t connections, regroupings, regroup_milliseconds, upkeep_failures;
} gw_metrics;

struct gw_gateway;
void gw_write_metrics(struct gw_gateway *gateway, tv_text *text);
