#include "server/places/description.h"

#include <glib.h>

#include "server/files.h"
#include "server/places/pointer.h"
#include "server/places/template.h"

enum { OGC_PAGE = 1000 };

static bool is_web_address(const char *text) {
    return g_str_has_prefix(text, "http://") || g_str_has_prefix(text, "https://");
}

static json_t *describe_collection(const char *items_url) {
    const char *query = strchr(items_url, '?'), *limit = query ? strstr(query, "limit=") : NULL;
    int page = limit && strchr("?&", limit[-1]) ? (int)strtol(limit + strlen("limit="), NULL, 10) : 0;
    g_autoptr(GString) url = g_string_new(items_url);
    g_string_append_printf(url, "%cbbox=${west},${south},${east},${north}", query ? '&' : '?');
    if (!page) g_string_append_printf(url, "&limit=%d", page = OGC_PAGE);
    return json_pack("{s:s, s:b, s:i}", "url", url->str, "ogc", true, "most_results", page);
}

static tv_status add_ogc_defaults(tv_context *ctx, json_t *root) {
    json_auto_t *defaults =
        json_pack("{s:{s:s}, s:{s:s, s:[ss], s:s, s:s, s:s, s:s}}", "headers", "Accept",
                  "application/geo+json, application/json;q=0.9", "reply", "results", "/features", "id",
                  "/id", "/properties/id", "name", "/properties/name", "category", "/properties/category",
                  "details", "/properties", "total", "/numberMatched");
    if (!defaults || json_object_update_recursive(defaults, root) != 0 ||
        json_object_update(root, defaults) != 0)
        return tv_out_of_memory(ctx);
    return TV_OK;
}

static tv_status unpack(tv_context *ctx, json_t *root, gw_description *d) {
    json_error_t error;
    json_t *reply, *pointers;
    const char *name;
    gw_reply_layout *r = &d->reply;
    if (json_is_true(json_object_get(root, "ogc"))) TV_TRY(add_ogc_defaults(ctx, root));
    if (json_unpack_ex(root, &error, JSON_STRICT,
                       "{s?s, s?s, s:s, s?s, s?s, s?o, s?{s:s, s:s}, s:o, s?b, s?b, s?F, s?F, s?F, s?F, s?i, "
                       "s?i, s?i, s?i}",
                       "about", &name, "attribution", &d->attribution, "url", &d->url, "body", &d->body,
                       "form_field", &d->form_field, "headers", &d->headers, "filter", "any", &d->filter_any,
                       "category", &d->filter_category, "reply", &reply, "ogc", &d->is_ogc, "omits_defaults",
                       &d->omits_defaults, "grid_m", &d->grid_m, "margin_m", &d->margin_m, "most_radius_m",
                       &d->most_radius_m, "farthest_m", &d->farthest_m, "most_results", &d->most_results,
                       "most_requests", &d->most_requests, "parallel", &d->parallel, "connections",
                       &d->connections) != 0 ||
        json_unpack_ex(reply, &error, JSON_STRICT, "{s:o, s:o, s?o, s?o, s?o, s?o, s?o, s?o, s?o, s?o}",
                       "results", &r->results, "id", &r->id, "name", &r->name, "category", &r->category,
                       "lat", &r->lat, "lon", &r->lon, "details", &r->details, "error", &r->error, "total",
                       &r->total, "next", &r->next) != 0)
        return tv_fail(ctx, TV_FAILED, "%s", error.text);
    json_object_foreach (reply, name, pointers) {
        if (!gw_are_pointers(pointers))
            return tv_fail(ctx, TV_FAILED,
                           "reply.%s must be a JSON pointer such as \"/a/b\", or a list of them", name);
    }
    return TV_OK;
}

static const char *find_fault(const gw_description *d) {
    if (!is_web_address(d->url)) return "the url must begin with https:// or http://";
    if (!d->uses.box)
        return "no template says where to look; use ${west} and so on, or ${lat}, ${lon} and ${radius}";
    if (d->headers && !json_is_object(d->headers)) return "headers must be an object";
    if (!d->is_ogc && !(d->reply.lat && d->reply.lon)) return "reply needs lat and lon";
    if (!d->is_ogc && !d->most_results && !d->reply.next && !d->reply.total)
        return "a reply that is cut short would pass for whole; give most_results, reply.total or reply.next";
    if (d->most_results < 0 || d->most_requests < 1 || d->parallel < 1 || d->parallel > 64 ||
        d->connections < 1 || d->connections > 1024 || d->grid_m < 300 || d->margin_m < 0 ||
        d->margin_m > 1e4 || d->farthest_m < 1 || d->most_radius_m < 100 + 2 * d->margin_m)
        return "a limit is out of range; see the table in the gateway's manual";
    return NULL;
}

static tv_status check(tv_context *ctx, json_t *root, gw_description *description) {
    TV_TRY(unpack(ctx, root, description));
    TV_TRY(gw_try_templates(ctx, description));
    const char *fault = find_fault(description);
    return fault ? tv_fail(ctx, TV_FAILED, "%s", fault) : TV_OK;
}

static tv_status read_key(tv_scope *scope, const char *path, const char **key) {
    tv_span bytes;
    TV_TRY(gw_read_file(scope, path, &bytes));
    *key = g_strstrip((char *)bytes.bytes);
    return **key && !strpbrk(*key, "\r\n")
               ? TV_OK
               : tv_fail(scope->ctx, TV_FAILED, "%s must hold the key on one line", path);
}

tv_status gw_description_load(tv_scope *scope, const char *given, const char *key_path,
                              gw_description *description) {
    *description = (gw_description){.filter_any = "",
                                    .filter_category = "",
                                    .grid_m = 2400,
                                    .most_radius_m = INFINITY,
                                    .farthest_m = INFINITY,
                                    .most_requests = 5000,
                                    .parallel = 4,
                                    .connections = 64};
    if (key_path) TV_TRY(read_key(scope, key_path, &description->key));
    json_error_t error = {.line = 1, .text = "not UTF-8"};
    bool is_url = is_web_address(given);
    const char *source = is_url ? "--provider" : given;
    json_t *root =
        is_url ? describe_collection(given) : json_load_file(given, JSON_REJECT_DUPLICATES, &error);
    if (!root && error.line < 0)
        return tv_fail(scope->ctx, TV_FAILED, "%s. --provider takes a URL or a description file.",
                       error.text);
    if (!root) return tv_fail(scope->ctx, TV_FAILED, "%s:%d: %s", source, error.line, error.text);
    TV_TRY(tv_json_own(scope, root));
    tv_context branch = tv_context_branch(scope->ctx);
    return check(&branch, root, description) == TV_OK
               ? TV_OK
               : tv_fail(scope->ctx, TV_FAILED, "%s: %s", source, branch.error);
}
