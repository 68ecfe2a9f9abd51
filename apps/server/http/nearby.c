/* POST /v1/nearby. The true position picks the bundle and refines the answer, and goes nowhere else. */
#include "server/http/call.h"

enum { MOST_NEAREST = 1000, MOST_METRES = 50000, MOST_WAITING_A_CLIENT = 128 };

typedef struct {
    tv_position position;
    gw_question question;
    tv_bundle bundle;
} query;

static tv_status read_question(gw_call *call, const json_t *body, gw_question *question) {
    *question = (gw_question){.radius = INFINITY};
    TV_TRY(gw_read_label(call, body, "category", GW_MOST_CATEGORY_CHARACTERS, &question->category));
    bool is_range = json_object_get(body, "radius_m"), is_bounded = json_object_get(body, "within_m");
    if (is_range == !!json_object_get(body, "nearest") || (is_range && is_bounded))
        return gw_refuse(call, 400, "give either 'radius_m', or 'nearest' with an optional 'within_m'");
    if (is_range) return gw_read_number(call, body, "radius_m", 0, MOST_METRES, &question->radius);
    double count;
    TV_TRY(gw_read_number(call, body, "nearest", 1, MOST_NEAREST, &count));
    if (count != floor(count)) return gw_refuse(call, 400, "'nearest' must be a whole number");
    question->nearest = (size_t)count;
    return is_bounded ? gw_read_number(call, body, "within_m", 0, MOST_METRES, &question->radius) : TV_OK;
}

static void put_field(tv_text *reply, const char *key, int64_t value) {
    tv_text_put(reply, key);
    gw_put_integer(reply, value);
}

static tv_status answer(gw_call *call, const query *asked, const gw_shelf *const *shelves, size_t count,
                        gw_question question) {
    const gw_provider *provider = call->gateway->provider;
    tv_text *reply = &call->reply;
    gw_hits hits = {0};
    /* Any client can read the metrics, and from here on time and outcome depend on where the asker is. */
    gw_count_call(call);
    tv_status status = gw_search(&call->scope, shelves, count, asked->position, &question, &hits);
    if (status == TV_REFUSED) call->status = 422;
    TV_TRY(status);
    call->type = "application/geo+json";
    tv_text_room(reply, 256 * (hits.count + 1));
    tv_text_put(reply, "{\"type\":\"FeatureCollection\",\"features\":[");
    gw_write_hits(reply, &hits);
    tv_free(&call->scope, hits.items);
    put_field(reply, "],\"anonymity\":{\"k\":", tv_blocks_k(call->gateway->blocks));
    put_field(reply, ",\"cells\":", (int64_t)asked->bundle.cell_count);
    put_field(reply, ",\"cell_size_m\":", llround(tv_quad_metres(tv_quad_size(asked->bundle.cells[0]))));
    put_field(reply, ",\"real_partners\":", (int64_t)asked->bundle.real_partners);
    tv_text_put(reply, "}");
    if (provider && provider->upstream.description.attribution) {
        tv_text_put(reply, ",\"attribution\":");
        gw_put_string(reply, tv_span_of(provider->upstream.description.attribution));
    }
    tv_text_put(reply, "}\n");
    return TV_OK;
}

static tv_status answer_from_stock(gw_call *call, const query *asked, const gw_stock *stock) {
    return answer(call, asked, stock->shelves, stock->count,
                  gw_local_question(call->gateway->provider, asked->question));
}

static gw_order order_for(const query *asked) {
    return gw_order_of(asked->bundle.cells, asked->bundle.cell_count, asked->question);
}

/* A stock is let go once the answer is written, so that a slow reader does not keep it. */
static tv_status fetch_and_answer(gw_call *call) {
    static const unsigned statuses[] = {[GW_BROKEN] = 502, [GW_NO_ROOM] = 503, [GW_TOO_SLOW] = 504};
    TV_SCOPE(scratch, &call->ctx);
    gw_order order = order_for(call->work);
    gw_stock *stock;
    gw_fault fault;
    if (gw_provider_obtain(scratch, call->gateway->provider, &order, &stock, &fault) == TV_OK)
        return answer_from_stock(call, call->work, stock);
    call->status = statuses[fault];
    return TV_FAILED;
}

static void stop_waiting(void *client) {
    ((gw_client *)client)->waiting--;
}

static tv_status wait_for_provider(gw_call *call, const query *asked) {
    int ahead = call->client->waiting++;
    TV_TRY(tv_defer(&call->scope, stop_waiting, call->client));
    if (ahead >= MOST_WAITING_A_CLIENT)
        return gw_refuse(call, 429, "%d of this client's calls wait for the provider already",
                         MOST_WAITING_A_CLIENT);
    query *kept;
    TV_ALLOC(&call->scope, kept, 1);
    *kept = *asked;
    call->work = kept;
    return gw_continue_in(call, GW_PROVIDER_LANE, fetch_and_answer);
}

static tv_status answer_through_provider(gw_call *call, const query *asked) {
    TV_SCOPE(scratch, &call->ctx);
    gw_provider *provider = call->gateway->provider;
    if (!gw_category_fits(&provider->upstream.description, asked->question.category))
        return gw_refuse(call, 400,
                         "'category' goes into a path, so no part of it may be empty or dots alone");
    gw_order order = order_for(asked);
    gw_stock *stock;
    TV_TRY(gw_provider_recall(scratch, provider, &order, &stock));
    return stock ? answer_from_stock(call, asked, stock) : wait_for_provider(call, asked);
}

tv_status gw_post_nearby(gw_call *call) {
    static const char *const fields[] = {"lat",      "lon",  "nearest",  "radius_m",
                                         "category", "user", "within_m", NULL};
    gw_gateway *gateway = call->gateway;
    const json_t *body;
    gw_person_id id;
    query asked;
    TV_TRY(gw_read_body(call, fields, &body));
    TV_TRY(gw_read_position(call, body, &asked.position));
    TV_TRY(read_question(call, body, &asked.question));
    TV_TRY(gw_read_person(call, body, &id));
    gw_people_bundle(gateway->people, gateway->blocks, id, asked.position, &asked.bundle);
    return gateway->places ? answer(call, &asked, &gateway->places, 1, asked.question)
                           : answer_through_provider(call, &asked);
}
