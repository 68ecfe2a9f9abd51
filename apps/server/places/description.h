/* How to ask a provider, and where its reply holds what. docs/gateway.md gives the file's format. */
#pragma once

#include "base/json.h"
#include "geo/region.h"

/* A place in a reply is a JSON pointer, or a list of them. Any but `results` may be NULL. */
typedef struct {
    const json_t *results, *id, *name, *category, *lat, *lon, *details, *error, *total, *next;
} gw_reply_layout;

/* What the templates send upstream. */
typedef struct {
    bool box;
    bool category; /* otherwise the gateway picks from all places */
    bool category_in_path;
} gw_template_uses;

typedef struct {
    const char *url, *body, *form_field, *key, *attribution;
    const char *filter_any, *filter_category; /* what ${filter} stands for */
    json_t *headers;
    gw_reply_layout reply;
    int is_ogc;         /* positions are GeoJSON geometries, and pages are linked */
    int omits_defaults; /* as JSON from protocol buffers does with zeros and empty lists */
    gw_template_uses uses;
    double grid_m, margin_m, most_radius_m, farthest_m;
    int most_results, most_requests, parallel, connections;
} gw_description;

/* `given` is the items URL of an OGC API Features collection, or a file. `key_path` may be NULL. */
tv_status gw_description_load(tv_scope *scope, const char *given, const char *key_path,
                              gw_description *description);
