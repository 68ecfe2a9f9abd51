/* All that a call can reach. */
#pragma once

#include "server/access/identity.h"
#include "server/http/metrics.h"
#include "server/people/people.h"
#include "server/places/provider.h"

typedef struct gw_gateway {
    tv_context *ctx; /* for notices alone */
    int64_t rate, service_rate;
    gw_authority authority;
    gw_identity identity;
    gw_clients clients;
    gw_people *people;
    const tv_blocks *blocks;
    /* One of these two is NULL. */
    const gw_shelf *places;
    gw_provider *provider;
    gw_metrics metrics;
    _Atomic int64_t complained_at;
} gw_gateway;

/* A notice of a failure, at most once a second. It must hold no position. */
void gw_complain(gw_gateway *gateway, const char *message);
