#include "server/places/fetch.h"

#include "server/places/grid.h"
#include "server/places/pointer.h"

enum { MOST_MEGABYTES_A_QUESTION = 128, SMALLEST_BOX_METRES = 2, MOST_IDLE_PAGES = 20, BYTES_A_KEY = 48 };

/* One piece, which may take several boxes. */
typedef struct {
    gw_errand *errand;
    tv_span category;
    gw_shelf *shelf;
    gw_share *share; /* for the shelf */
} haul;

/* The pages of one box. */
typedef struct {
    tv_scope *scope;
    const haul *piece;
    const gw_description *description;
    tv_region box;
    tv_interner seen; /* places, by position and id */
    gw_share *share;  /* for those */
    size_t received;  /* without those that an earlier page held too */
    double promised;  /* the highest total that a page gave, or -1 */
    bool last_was_full;
} listing;

static tv_status broken(const listing *list, const char *how) {
    return tv_fail(list->scope->ctx, TV_FAILED, "the provider %s", how);
}

static tv_span text_of(const json_t *value) {
    return (tv_span){json_string_value(value), json_string_length(value)};
}

/* Some providers write numbers as text. */
static double number_of(const json_t *value) {
    if (json_is_number(value)) return json_number_value(value);
    if (!json_string_length(value)) return NAN;
    char *end;
    double number = g_ascii_strtod(json_string_value(value), &end);
    return *end ? NAN : number;
}

/* A line or an area stands at its first vertex, which any box around that vertex is sure to select. */
static const json_t *first_vertex(const json_t *geometry) {
    const json_t *parts = json_object_get(geometry, "geometries");
    if (parts) return first_vertex(json_array_get(parts, 0));
    const json_t *vertex = json_object_get(geometry, "coordinates");
    while (json_is_array(json_array_get(vertex, 0))) vertex = json_array_get(vertex, 0);
    return vertex;
}

static tv_status read_position(const listing *list, const json_t *result, tv_position *position) {
    const gw_reply_layout *layout = &list->description->reply;
    const json_t *vertex = first_vertex(json_object_get(result, "geometry"));
    double lat = number_of(layout->lat ? gw_follow(result, layout->lat) : json_array_get(vertex, 1));
    double lon = number_of(layout->lon ? gw_follow(result, layout->lon) : json_array_get(vertex, 0));
    if (list->description->omits_defaults && isnan(lat) != isnan(lon)) *(isnan(lat) ? &lat : &lon) = 0;
    if (!(fabs(lat) <= 90 && fabs(lon) <= 180)) return broken(list, "sent a place with no valid position");
    /* 180 east is not wrapped, since the provider gives such a place for boxes on that side alone. */
    *position = (tv_position){(int32_t)llround(lat * TV_E7), (int32_t)llround(lon * TV_E7)};
    return TV_OK;
}

/* The parts of an id are joined, as in node/42. */
static tv_status write_id(const json_t *result, const json_t *pointers, tv_text *id) {
    size_t parts = json_is_array(pointers) ? json_array_size(pointers) : 1;
    for (size_t i = 0, start = id->size; i < parts; i++) {
        const json_t *part =
            gw_follow(result, json_is_array(pointers) ? json_array_get(pointers, i) : pointers);
        if (part && id->size > start) tv_text_put(id, "/");
        if (json_is_string(part))
            tv_text_append(id, json_string_value(part), json_string_length(part));
        else if (part)
            TV_TRY(tv_json_write(id, part, false));
    }
    return tv_text_status(id);
}

/* Unlike tv_region_contains(), this puts a place on the antimeridian in one box alone. */
static bool lies_in(tv_region box, tv_position at) {
    return at.lat >= box.south && at.lat <= box.north && at.lon >= box.west && at.lon <= box.east;
}

static tv_status take_result(listing *list, const json_t *result, size_t on_earlier_pages, tv_text *key) {
    const gw_reply_layout *layout = &list->description->reply;
    if (list->description->is_ogc && json_is_null(json_object_get(result, "geometry"))) {
        list->received++; /* it matches every box, and is near nothing */
        return TV_OK;
    }
    gw_place place = {.name = text_of(gw_follow(result, layout->name)),
                      .category = text_of(gw_follow(result, layout->category)),
                      .details = gw_follow(result, layout->details)};
    TV_TRY(read_position(list, result, &place.position));
    key->size = 0;
    tv_text_append(key, &place.position, sizeof place.position);
    TV_TRY(write_id(result, layout->id, key));
    place.id = (tv_span){key->bytes + sizeof place.position, key->size - sizeof place.position};
    uint32_t number;
    TV_TRY(tv_intern(&list->seen, key->bytes, key->size, &number));
    if (place.id.size && number < on_earlier_pages) return TV_OK;
    list->received++;
    return lies_in(list->box, place.position) ? gw_shelf_add(list->piece->shelf, &place) : TV_OK;
}

static tv_status account_for_page(const listing *list, size_t added_bytes) {
    tv_context *ctx = list->scope->ctx;
    const haul *piece = list->piece;
    size_t bytes = atomic_fetch_add(&piece->errand->bytes, added_bytes) + added_bytes;
    if (TV_MAX(bytes, list->seen.keys.size) > (size_t)MOST_MEGABYTES_A_QUESTION << 20)
        return tv_fail(ctx, TV_FAILED,
                       "an exact answer needs more than %d MB from the provider; ask for less",
                       MOST_MEGABYTES_A_QUESTION);
    TV_TRY(gw_keep_bytes(ctx, piece->errand, list->share,
                         list->seen.keys.size + list->seen.count * BYTES_A_KEY));
    return gw_keep_bytes(ctx, piece->errand, piece->share, gw_shelf_bytes(piece->shelf));
}

static tv_status take_page(listing *list, const json_t *page) {
    TV_SCOPE(scratch, list->scope->ctx);
    const gw_description *description = list->description;
    const json_t *results = gw_follow(page, description->reply.results);
    if (gw_follow(page, description->reply.error)) return broken(list, "reported an error in its reply");
    if (!json_is_array(results) && (results || !description->omits_defaults || !json_is_object(page)))
        return broken(list, "sent a reply with no list of places");
    size_t count = json_array_size(results), on_earlier_pages = list->seen.count,
           before = list->piece->shelf->text.size;
    if (description->is_ogc && number_of(json_object_get(page, "numberReturned")) > (double)count)
        return broken(list, "sent fewer places than it says");
    tv_text key = tv_text_new(scratch);
    for (size_t i = 0; i < count; i++)
        TV_TRY(take_result(list, json_array_get(results, i), on_earlier_pages, &key));
    list->promised = fmax(list->promised, number_of(gw_follow(page, description->reply.total)));
    list->last_was_full = description->most_results && count >= (size_t)description->most_results;
    return account_for_page(list, list->piece->shelf->text.size - before);
}

static const json_t *next_link(const gw_description *description, const json_t *page) {
    if (description->reply.next || !description->is_ogc) return gw_follow(page, description->reply.next);
    const json_t *link, *chosen = NULL;
    size_t i;
    json_array_foreach (json_object_get(page, "links"), i, link) {
        const char *type = json_string_value(json_object_get(link, "type"));
        if (g_strcmp0(json_string_value(json_object_get(link, "rel")), "next") != 0) continue;
        if (!chosen || (type && strstr(type, "json"))) chosen = link;
    }
    return chosen && !json_object_get(chosen, "href") ? json_null() : json_object_get(chosen, "href");
}

static tv_status take_pages(listing *list, gw_upstream_request request, size_t *page_count) {
    size_t idle_pages = 0;
    for (*page_count = 1;; ++*page_count) {
        TV_SCOPE(page_scope, list->scope->ctx);
        size_t before = list->received;
        json_t *page;
        TV_TRY(gw_transfer(page_scope, list->piece->errand, &request, &page));
        TV_TRY(take_page(list, page));
        const json_t *next = next_link(list->description, page);
        if (!next) return TV_OK;
        idle_pages = list->received == before ? idle_pages + 1 : 0;
        if (idle_pages == MOST_IDLE_PAGES) return broken(list, "links page after page with nothing new");
        if (!json_is_string(next)) return broken(list, "sent a broken link to its next page");
        TV_TRY(gw_follow_link(page_scope, json_string_value(next), &request));
        request.url = tv_copy_text(list->scope, request.url, strlen(request.url));
        if (!request.url) return TV_FAILED;
    }
}

/* `whole` is false where the reply was a full page with no word of whether more exists. */
static tv_status list_box(const haul *piece, tv_region box, bool *whole) {
    TV_SCOPE(scratch, piece->shelf->scope->ctx);
    gw_upstream *upstream = piece->errand->upstream;
    const gw_description *description = &upstream->description;
    listing list = {scratch, piece, description, box, tv_interner_new(scratch), .promised = -1};
    tv_region asked = gw_padded(box, description->margin_m);
    *whole = gw_radius_around(asked) <= description->most_radius_m;
    if (!*whole) return TV_OK;
    gw_upstream_request request;
    size_t pages;
    TV_TRY(gw_share_new(scratch, &upstream->kept, &list.share));
    TV_TRY(gw_request_for(scratch, description, asked, piece->category, &request));
    TV_TRY(take_pages(&list, request, &pages));
    bool short_of_total = (double)list.received < list.promised;
    *whole = !(pages == 1 && list.last_was_full && (short_of_total || list.promised < 0));
    return *whole && short_of_total ? broken(&list, "sent fewer places than it says there are") : TV_OK;
}

static tv_status fetch_box(const haul *piece, tv_region box) {
    gw_shelf *shelf = piece->shelf;
    size_t before = shelf->items.count;
    bool whole;
    TV_TRY(list_box(piece, box, &whole));
    if (whole) return TV_OK;
    gw_shelf_truncate(shelf, before);
    if (((double)box.north - box.south) * TV_METRES_PER_E7 < SMALLEST_BOX_METRES)
        return tv_fail(shelf->scope->ctx, TV_FAILED, "the provider fills its page even for the smallest box");
    int32_t lon = box.west + (box.east - box.west) / 2, lat = box.south + (box.north - box.south) / 2;
    /* Near a pole a box is a sliver, and its halves side by side would hold the same places. */
    double widest = cos(TV_MIN(abs(box.south), abs(box.north)) * TV_RADIANS_PER_E7) * (box.east - box.west);
    if (2 * widest < box.north - box.south) lon = box.east;
    const tv_region quarters[] = {{box.west, box.south, lon, lat},
                                  {lon + 1, box.south, box.east, lat},
                                  {box.west, lat + 1, lon, box.north},
                                  {lon + 1, lat + 1, box.east, box.north}};
    for (size_t i = 0; i < TV_COUNT(quarters); i++)
        if (quarters[i].west <= quarters[i].east) TV_TRY(fetch_box(piece, quarters[i]));
    return TV_OK;
}

tv_status gw_fetch(gw_errand *errand, tv_span category, gw_shelf *shelf) {
    haul piece = {errand, category, shelf};
    TV_TRY(gw_share_new(shelf->scope, &errand->upstream->kept, &piece.share));
    TV_TRY(fetch_box(&piece, shelf->box));
    return gw_shelf_close(shelf);
}
