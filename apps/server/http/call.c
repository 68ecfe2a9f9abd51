#include "server/http/call.h"

#include "server/parsed_size.h"

enum { LONGEST_USER = 200, MOST_PARSED_BYTES = 16 << 20 };

tv_status gw_reply_json(gw_call *call, json_t *value) {
    TV_TRY(tv_json_own(&call->scope, value));
    TV_TRY(tv_json_write(&call->reply, value, false));
    tv_text_put(&call->reply, "\n");
    return TV_OK;
}

/* Jansson takes no NUL in a key. Another control character serves as well, and leaves C strings whole. */
static void replace_escaped_nuls(tv_text *body) {
    for (char *at = body->bytes; at && (at = strchr(at, '\\')) && at[1]; at += 2)
        if (strncmp(at, "\\u0000", 6) == 0) at[5] = '1';
}

tv_status gw_read_body(gw_call *call, const char *const *allowed, const json_t **body) {
    json_error_t error;
    if (gw_parsed_size(&call->body) > MOST_PARSED_BYTES)
        return gw_refuse(call, 413, "the body holds too many values; send it in parts");
    replace_escaped_nuls(&call->body);
    json_t *parsed = json_loadb(call->body.size ? call->body.bytes : "", call->body.size,
                                JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!parsed) return gw_refuse(call, 400, "the body must be a JSON object: %s", error.text);
    TV_TRY(tv_json_own(&call->scope, parsed));
    if (!json_is_object(parsed)) return gw_refuse(call, 400, "the body must be a JSON object");
    *body = parsed;
    for (void *at = json_object_iter(parsed); allowed && at; at = json_object_iter_next(parsed, at))
        if (!g_strv_contains(allowed, json_object_iter_key(at)))
            return gw_refuse(call, 400, "there is no field '%.60s'; see /openapi.json",
                             json_object_iter_key(at));
    return TV_OK;
}

tv_status gw_read_number(gw_call *call, const json_t *object, const char *name, double low, double high,
                         double *number) {
    const json_t *value = json_object_get(object, name);
    *number = json_number_value(value);
    if (json_is_number(value) && *number >= low && *number <= high) return TV_OK;
    return gw_refuse(call, 400, "'%s' must be a number from %.0f to %.0f", name, low, high);
}

tv_status gw_read_position(gw_call *call, const json_t *object, tv_position *position) {
    double lat, lon;
    TV_TRY(gw_read_number(call, object, "lat", -90, 90, &lat));
    TV_TRY(gw_read_number(call, object, "lon", -180, 180, &lon));
    *position = tv_position_of_degrees(lat, lon);
    return TV_OK;
}

static tv_status check_label(gw_call *call, const char *name, tv_span label, int most_characters) {
    bool plain = label.size && g_utf8_validate_len(label.bytes, label.size, NULL) &&
                 g_utf8_strlen(label.bytes, (gssize)label.size) <= most_characters;
    for (size_t i = 0; plain && i < label.size; i++) plain = !g_ascii_iscntrl(label.bytes[i]);
    return plain ? TV_OK
                 : gw_refuse(call, 400,
                             "'%s' must be text of 1 to %d characters, none of them a control character",
                             name, most_characters);
}

tv_status gw_read_label(gw_call *call, const json_t *object, const char *name, int most_characters,
                        tv_span *label) {
    const json_t *value = json_object_get(object, name);
    *label = (tv_span){json_string_value(value), json_string_length(value)};
    return value ? check_label(call, name, *label, most_characters) : TV_OK;
}

tv_status gw_read_person(gw_call *call, const json_t *body, gw_person_id *id) {
    const gw_enrolment *client = &call->client->enrolment;
    tv_span user;
    TV_TRY(gw_read_label(call, body, "user", LONGEST_USER, &user));
    if (call->query_user.bytes) {
        if (user.size) return gw_refuse(call, 400, "name the user once, in the body or in the query");
        TV_TRY(check_label(call, "user", user = call->query_user, LONGEST_USER));
    }
    if (user.size && !client->is_service) return gw_refuse(call, 403, "only a service may name a 'user'");
    if (!user.size && client->is_service)
        return gw_refuse(call, 403, "a service must name the 'user' whom it acts for");
    *id = gw_person_id_of(call->gateway->people, client, user);
    return TV_OK;
}
