#include "report/report.h"

#include <sodium.h>

#include "report/assets.h"

/* Appends the named files. Debian's Leaflet points at source maps, which a page does not carry. */
static tv_status put_assets(tv_text *text, const char *const *names) {
    for (; *names; names++) {
        const tv_report_asset *asset = tv_report_assets;
        while (asset->name && strcmp(asset->name, *names) != 0) asset++;
        if (!asset->name)
            return tv_fail(text->scope->ctx, TV_FAILED, "this build has no report file %s", *names);
        const char *map = strstr(asset->text, "# sourceMappingURL=");
        tv_text_append(text, asset->text,
                       map ? (size_t)(map - asset->text) - strlen("//") : strlen(asset->text));
        tv_text_put(text, "\n");
    }
    return tv_text_status(text);
}

/* No text in it can end the element, open a comment or break a line. */
static tv_status put_json(tv_text *html, const char *id, const json_t *value) {
    TV_SCOPE(scope, html->scope->ctx);
    tv_text json = tv_text_new(scope);
    TV_TRY(tv_json_write(&json, value ? value : json_null(), false));
    tv_text_printf(html, "<script type=\"application/json\" id=\"%s\">", id);
    for (const char *at = json.bytes; *at;) {
        size_t plain = strcspn(at, "<\xE2");
        if (*at == '<') {
            tv_text_put(html, "\\u003c");
            at++;
        } else if (strncmp(at, "\u2028", 3) == 0 || strncmp(at, "\u2029", 3) == 0) {
            tv_text_put(html, at[2] == '\xA8' ? "\\u2028" : "\\u2029");
            at += 3;
        } else {
            tv_text_append(html, at, TV_MAX(plain, 1));
            at += TV_MAX(plain, 1);
        }
    }
    tv_text_put(html, "</script>\n");
    return tv_text_status(html);
}

/* The browser runs this one script, and fetches nothing but the tiles that the reader may ask for. */
static void put_policy(tv_text *html, const tv_text *script) {
    unsigned char hash[crypto_hash_sha256_BYTES];
    char digits[sodium_base64_ENCODED_LEN(sizeof hash, sodium_base64_VARIANT_ORIGINAL)];
    crypto_hash_sha256(hash, (const unsigned char *)script->bytes, script->size);
    tv_text_printf(
        html,
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "script-src 'sha256-%s'; style-src 'unsafe-inline'; img-src data: https://tile.openstreetmap.org; "
        "base-uri 'none'; form-action 'none'\">\n",
        sodium_bin2base64(digits, sizeof digits, hash, sizeof hash, sodium_base64_VARIANT_ORIGINAL));
}

tv_status tv_report_render(tv_text *html, const char *page, const json_t *receipt, const json_t *data) {
    TV_SCOPE(scope, html->scope->ctx);
    const char *page_file = tv_format(scope, "pages/%s.js", page);
    if (!page_file) return TV_FAILED;
    tv_text script = tv_text_new(scope);
    TV_TRY(put_assets(&script, (const char *[]){"leaflet-licence.js", "leaflet.min.js", "report.js",
                                                "widgets.js", "shapes.js", "map.js", page_file, NULL}));
    TV_TRY(put_assets(html, (const char *[]){"head.html", NULL}));
    put_policy(html, &script);
    tv_text_put(html, "<style>\n");
    TV_TRY(put_assets(html, (const char *[]){"leaflet.css", "report.css", NULL}));
    tv_text_put(html, "</style>\n");
    TV_TRY(put_assets(html, (const char *[]){"body.html", NULL}));
    TV_TRY(put_json(html, "receipt", receipt));
    TV_TRY(put_json(html, "data", data));
    tv_text_printf(html, "<script>%s</script>\n</body>\n</html>\n", script.bytes);
    return tv_text_status(html);
}
