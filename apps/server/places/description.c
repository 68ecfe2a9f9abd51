#include "server/places/description.h"

#include <glib.h>

#include "server/files.h"
#include "server/places/shelf.h"

enum { OGC_PAGE = 1000 };

static const json_t *follow_one(const json_t *value, const char *pointer) {
    while (value && *pointer == '/') {
        char key[256];
        size_t size = 0;
        for (pointer++; *pointer && *pointer != '/' && size < sizeof key - 1; pointer++) {
            bool escaped = pointer[0] == '~' && (pointer[1] == '0' || pointer[1] == '1');
            key[size++] = escaped ? "~/"[*++pointer - '0'] : *pointer;
        }
        key[size] = '\0';
        value = json_is_array(value) && g_ascii_isdigit(key[0])
                    ? json_array_get(value, strtoul(key, NULL, 10))
                    : json_object_get(value, key);
    }
    return json_is_null(value) ? NULL : value;
}

const json_t *gw_follow(const json_t *value, const json_t *pointers) {
    if (json_is_string(pointers)) return follow_one(value, json_string_value(pointers));
    const json_t *found = NULL;
    for (size_t i = 0; !found && i < json_array_size(pointers); i++)
        found = gw_follow(value, json_array_get(pointers, i));
    return found;
}

/* ---- Templates ---- */

typedef enum { IN_URL, IN_BODY, IN_HEADER } setting;

typedef struct {
    const gw_description *description;
    tv_region box;
    tv_span category;
    bool used_box, used_category;
} filling;

static tv_position centre_of(tv_region box) {
    return (tv_position){(int32_t)(((int64_t)box.south + box.north) / 2),
                         (int32_t)(((int64_t)box.west + box.east) / 2)};
}

/* The spare hundredth covers a provider that measures on the ellipsoid. */
double gw_radius_around(tv_region box) {
    tv_position centre = centre_of(box);
    return ceil(1.01 * fmax(tv_distance(centre, (tv_position){box.south, box.east}),
                            tv_distance(centre, (tv_position){box.north, box.east})) +
                1);
}

static void put_percent_encoded(tv_text *out, tv_span text) {
    g_autofree char *encoded = g_uri_escape_bytes((const guint8 *)text.bytes, text.size, NULL);
    tv_text_put(out, encoded);
}

/* In a body, text stands between double quotes with backslash escapes, as in JSON and in Overpass QL. */
static void put_text(tv_text *out, tv_span text, setting where) {
    if (where == IN_URL) return put_percent_encoded(out, text);
    for (size_t i = 0; i < text.size; i++) {
        if (where == IN_BODY && (text.bytes[i] == '"' || text.bytes[i] == '\\')) tv_text_put(out, "\\");
        tv_text_append(out, &text.bytes[i], 1);
    }
}

static bool put_geometry(tv_text *out, const char *name, tv_region box) {
    const struct {
        const char *name;
        int32_t e7;
    } angles[] = {{"west", box.west},   {"south", box.south},        {"east", box.east},
                  {"north", box.north}, {"lat", centre_of(box).lat}, {"lon", centre_of(box).lon}};
    for (size_t i = 0; i < TV_COUNT(angles); i++)
        if (g_str_equal(name, angles[i].name)) return gw_put_degrees(out, angles[i].e7), true;
    if (!g_str_equal(name, "radius")) return false;
    gw_put_integer(out, (int64_t)gw_radius_around(box));
    return true;
}

static tv_status expand(tv_text *out, const char *template, filling *with, setting where, bool in_filter) {
    const gw_description *description = with->description;
    tv_context *ctx = out->scope->ctx;
    for (const char *open, *close; (open = strstr(template, "${")) && (close = strchr(open, '}'));
         template = close + 1) {
        g_autofree char *name = g_strndup(open + 2, (size_t)(close - open - 2));
        tv_text_append(out, template, (size_t)(open - template));
        if (g_str_equal(name, "key")) {
            if (!description->key)
                return tv_fail(ctx, TV_FAILED, "this provider needs a key; give --provider-key FILE");
            put_text(out, tv_span_of(description->key), where);
        } else if (g_str_equal(name, "filter") && !in_filter && where != IN_HEADER) {
            TV_TRY(expand(out, with->category.size ? description->filter_category : description->filter_any,
                          with, where, true));
        } else if (g_str_equal(name, "category") && in_filter && with->category.size) {
            put_text(out, with->category, where);
            with->used_category = true;
        } else if (put_geometry(out, name, with->box)) {
            with->used_box = true;
        } else {
            return tv_fail(
                ctx, TV_FAILED,
                "${%s} cannot stand here. Templates take west, south, east, north, lat, lon, radius, key "
                "and filter; only filter.category takes category.",
                name);
        }
    }
    tv_text_put(out, template);
    return tv_text_status(out);
}

static tv_status fill_in(tv_scope *scope, filling *with, gw_upstream_request *request) {
    const gw_description *description = with->description;
    tv_text url = tv_text_new(scope), body = tv_text_new(scope), form = tv_text_new(scope);
    TV_TRY(expand(&url, description->url, with, IN_URL, false));
    if (description->body) TV_TRY(expand(&body, description->body, with, IN_BODY, false));
    if (description->body && description->form_field) {
        tv_text_printf(&form, "%s=", description->form_field);
        put_percent_encoded(&form, (tv_span){body.bytes, body.size});
        TV_TRY(tv_text_status(&form));
    }
    *request = (gw_upstream_request){url.bytes, form.bytes ? form.bytes : body.bytes};
    const char *name;
    json_t *value;
    json_object_foreach (description->headers, name, value) {
        tv_text line = tv_text_new(scope);
        if (!json_is_string(value)) return tv_fail(scope->ctx, TV_FAILED, "the header %s must be text", name);
        tv_text_printf(&line, "%s: ", name);
        TV_TRY(expand(&line, json_string_value(value), with, IN_HEADER, false));
        TV_PUSH(scope, request->headers, line.bytes);
    }
    return TV_OK;
}

tv_status gw_request_for(tv_scope *scope, const gw_description *description, tv_region box, tv_span category,
                         gw_upstream_request *request) {
    return fill_in(scope, &(filling){description, box, category}, request);
}

/* ---- Loading ---- */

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

static bool are_pointers(const json_t *value) {
    const char *text = json_string_value(value);
    bool all = json_array_size(value) > 0;
    for (size_t i = 0; i < json_array_size(value); i++)
        all &= json_is_string(json_array_get(value, i)) && are_pointers(json_array_get(value, i));
    return text ? !*text || *text == '/' : all;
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
        if (!are_pointers(pointers))
            return tv_fail(ctx, TV_FAILED,
                           "reply.%s must be a JSON pointer such as \"/a/b\", or a list of them", name);
    }
    return TV_OK;
}

static const char *find_fault(const gw_description *d, const filling *trial) {
    if (!is_web_address(d->url)) return "the url must begin with https:// or http://";
    if (!trial->used_box)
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
    TV_SCOPE(scratch, ctx);
    TV_TRY(unpack(ctx, root, description));
    gw_upstream_request request;
    filling trial = {description};
    TV_TRY(fill_in(scratch, &trial, &request));
    trial.category = tv_span_of("cafe");
    TV_TRY(fill_in(scratch, &trial, &request));
    description->filters = trial.used_category;
    const char *fault = find_fault(description, &trial);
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
