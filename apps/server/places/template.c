#include "server/places/template.h"

#include <glib.h>

#include "server/places/shelf.h"

typedef enum { IN_URL, IN_BODY, IN_HEADER } setting;

typedef struct {
    const gw_description *description;
    tv_region box;
    tv_span category;
    gw_template_uses uses;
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

/* A category is a caller's text, so it must not choose where the request and its key go. */
static tv_status put_category(tv_text *out, filling *with, setting where) {
    TV_TRY(tv_text_status(out));
    const char *scheme_end = where == IN_URL ? strstr(out->bytes, "://") : NULL;
    if (where == IN_URL && !(scheme_end && strpbrk(scheme_end + strlen("://"), "/?")))
        return tv_fail(out->scope->ctx, TV_FAILED,
                       "${category} can stand in the url's path or query, but not before them");
    with->uses.category = true;
    with->uses.category_in_path |= where == IN_URL && !strchr(out->bytes, '?');
    put_text(out, with->category, where);
    return TV_OK;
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
            TV_TRY(put_category(out, with, where));
        } else if (put_geometry(out, name, with->box)) {
            with->uses.box = true;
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

tv_status gw_try_templates(tv_context *ctx, gw_description *description) {
    TV_SCOPE(scratch, ctx);
    gw_upstream_request request;
    filling trial = {description};
    TV_TRY(fill_in(scratch, &trial, &request));
    trial.category = tv_span_of("cafe");
    TV_TRY(fill_in(scratch, &trial, &request));
    description->uses = trial.uses;
    return TV_OK;
}

/* Some servers decode an escaped slash before they resolve dots, and some drop what follows a semicolon. */
bool gw_category_fits(const gw_description *description, tv_span category) {
    if (!description->uses.category_in_path || !category.size) return true;
    g_autofree char *text = g_strndup(category.bytes, category.size);
    g_auto(GStrv) parts = g_strsplit_set(text, "/\\;", -1);
    for (char **part = parts; *part; part++)
        if (!(*part)[strspn(*part, ". ")]) return false;
    return true;
}

tv_status gw_request_for(tv_scope *scope, const gw_description *description, tv_region box, tv_span category,
                         gw_upstream_request *request) {
    return fill_in(scope, &(filling){description, box, category}, request);
}
