/* The calls on one's own record: POST /v1/positions, GET /v1/partners and DELETE /v1/me. */
#include "base/sort.h"
#include "server/clock.h"
#include "server/http/call.h"

enum { MOST_POSITIONS = 10000 };
static const double latest_epoch_second = 4102444800; /* the year 2100 */

static tv_status read_time(gw_call *call, const json_t *object, const char *name, int64_t *time) {
    const json_t *value = json_object_get(object, name);
    const char *text = json_string_value(value);
    double seconds = json_is_number(value) ? json_number_value(value) : -1;
    if (seconds >= 0 && seconds <= latest_epoch_second) return *time = llround(seconds * TV_SECOND), TV_OK;
    g_autofree char *capitals = text ? g_ascii_strup(text, -1) : NULL;
    g_autoptr(GDateTime) parsed = text ? g_date_time_new_from_iso8601(capitals, NULL) : NULL;
    if (!parsed)
        return gw_refuse(call, 400, "'%s' must be like 2026-03-02T08:00:00Z, or seconds since 1970", name);
    *time = g_date_time_to_unix(parsed) * TV_SECOND + g_date_time_get_microsecond(parsed) / 1000;
    return TV_OK;
}

/* A time in the future would make every later report look old, so the newest of them counts as now. */
static tv_status read_track(gw_call *call, const json_t *list, const char *time_name, tv_track *track) {
    size_t count = json_array_size(list);
    tv_pair *order;
    int64_t *given, *times, now = gw_wall_clock();
    tv_position *positions;
    TV_ALLOC(&call->scope, order, count);
    TV_ALLOC(&call->scope, given, count);
    TV_ALLOC(&call->scope, times, count);
    TV_ALLOC(&call->scope, positions, count);
    for (size_t i = 0; i < count; i++) {
        TV_TRY(read_time(call, json_array_get(list, i), time_name, &given[i]));
        order[i] = (tv_pair){tv_key_of_integer(given[i]), i};
    }
    TV_TRY(tv_sort_pairs(&call->ctx, order, count));
    *track = (tv_track){times, positions};
    for (size_t i = 0; i < count; i++) {
        track->count -= track->count && times[track->count - 1] == now;
        times[track->count] = TV_MIN(given[order[i].value], now);
        TV_TRY(gw_read_position(call, json_array_get(list, order[i].value), &positions[track->count++]));
    }
    return TV_OK;
}

static tv_status store(gw_call *call, const json_t *body, const json_t *list, const char *time_name) {
    gw_person_id id;
    tv_track track;
    TV_TRY(read_track(call, list, time_name, &track));
    TV_TRY(gw_read_person(call, body, &id));
    if (!track.count) return TV_OK;
    tv_status status =
        gw_people_report(&call->ctx, call->gateway->people, id, call->client->enrolment.number, track);
    if (status == TV_REFUSED) call->status = 507;
    return status;
}

/* OwnTracks also sends messages of other types, and empty ones. It expects a list of commands in return. */
static tv_status take_owntracks(gw_call *call, const json_t *message) {
    const json_t *type = json_object_get(message, "_type");
    if (message && !json_is_string(type)) return gw_refuse(call, 400, "'_type' must be text");
    if (g_strcmp0(json_string_value(type), "encrypted") == 0)
        return gw_refuse(call, 400,
                         "encrypted OwnTracks messages cannot be read; remove the app's encryption key");
    if (g_strcmp0(json_string_value(type), "location") == 0) {
        json_auto_t *list = json_pack("[O]", message);
        TV_TRY(list ? store(call, message, list, "tst") : tv_out_of_memory(&call->ctx));
    }
    tv_text_put(&call->reply, "[]\n");
    return TV_OK;
}

tv_status gw_post_positions(gw_call *call) {
    const json_t *body = NULL;
    if (call->body.size) TV_TRY(gw_read_body(call, NULL, &body));
    if (!body || json_object_get(body, "_type")) return take_owntracks(call, body);
    const json_t *list = json_object_get(body, "positions");
    if (!json_is_array(list) || json_array_size(list) > MOST_POSITIONS)
        return gw_refuse(call, 400, "'positions' must be a list of up to %d objects with time, lat and lon",
                         MOST_POSITIONS);
    TV_TRY(store(call, body, list, "time"));
    return gw_reply_json(call, json_pack("{s:I}", "received", (json_int_t)json_array_size(list)));
}

static tv_status read_person_alone(gw_call *call, gw_person_id *id) {
    static const char *const fields[] = {"user", NULL};
    const json_t *body = NULL;
    if (call->body.size) TV_TRY(gw_read_body(call, fields, &body));
    return gw_read_person(call, body, id);
}

tv_status gw_get_partners(gw_call *call) {
    gw_person_id id;
    gw_standing standing;
    TV_TRY(read_person_alone(call, &id));
    gw_people_standing(call->gateway->people, id, &standing);
    const tv_presence *presence = &standing.person.presence;
    json_auto_t *levels = json_array();
    for (int i = 0; i < presence->haunt_count; i++)
        TV_JSON_PUSH(&call->ctx, levels, json_integer(tv_haunt_level(&standing.person, i)));
    char time[TV_TIME_TEXT + 1] = "";
    if (presence->cell) tv_write_time(time, presence->time);
    return gw_reply_json(
        call, json_pack("{s:i, s:O, s:i, s:i, s:s?}", "k", tv_blocks_k(call->gateway->blocks), "levels",
                        levels, "region_size_m", (int)lround(tv_quad_metres(standing.cell_size)),
                        "group_size", (int)standing.group_size, "last_position_time", *time ? time : NULL));
}

tv_status gw_delete_me(gw_call *call) {
    gw_person_id id;
    TV_TRY(read_person_alone(call, &id));
    TV_TRY(gw_people_erase(&call->ctx, call->gateway->people, id));
    call->status = 204;
    return TV_OK;
}
