#include "server/places/shelf.h"

#include <stdlib.h>

#include "io/cell.h"

gw_shelf gw_shelf_new(tv_scope *scope, tv_region box) {
    return (gw_shelf){scope, box, .text = tv_text_new(scope), .categories = tv_interner_new(scope)};
}

/* `one` is a power of ten. Adding it keeps the fraction's leading zeros, and its digit becomes the point. */
static char *write_fixed(char *out, int64_t value, int64_t one) {
    if (value < 0) *out++ = '-';
    char *point = tv_write_integer(out, llabs(value) / one),
         *end = tv_write_integer(point, one + llabs(value) % one);
    *point = '.';
    return end;
}

void gw_put_degrees(tv_text *text, int32_t e7) {
    char digits[TV_CELL_TEXT];
    tv_text_append(text, digits, (size_t)(write_fixed(digits, e7, TV_E7) - digits));
}

void gw_put_integer(tv_text *text, int64_t value) {
    char digits[TV_CELL_TEXT];
    tv_text_append(text, digits, (size_t)(tv_write_integer(digits, value) - digits));
}

static void put_json(tv_text *text, const json_t *value) {
    text->failed |= !value || tv_json_write(text, value, false) != TV_OK;
}

void gw_put_string(tv_text *text, tv_span string) {
    json_auto_t *value = tv_json_text(string);
    put_json(text, value);
}

static void put_property(tv_text *text, const char *key, tv_span value) {
    tv_text_put(text, key);
    if (value.size)
        gw_put_string(text, value);
    else
        tv_text_put(text, "null");
}

/* Categories are compared as a places file is read: without the spaces around them. */
static tv_span trimmed(tv_span text) {
    while (text.size && text.bytes[text.size - 1] == ' ') text.size--;
    while (text.size && *text.bytes == ' ') text = (tv_span){text.bytes + 1, text.size - 1};
    return text.size ? text : tv_span_of("");
}

/* The text stops where the distance goes. */
tv_status gw_shelf_add(gw_shelf *shelf, const gw_place *place) {
    tv_text *text = &shelf->text;
    tv_text_put(text, "{\"type\":\"Feature\",\"id\":");
    gw_put_string(text, place->id);
    tv_text_put(text, ",\"geometry\":{\"type\":\"Point\",\"coordinates\":[");
    gw_put_degrees(text, place->position.lon);
    tv_text_put(text, ",");
    gw_put_degrees(text, place->position.lat);
    put_property(text, "]},\"properties\":{\"id\":", place->id);
    put_property(text, ",\"name\":", place->name);
    put_property(text, ",\"category\":", place->category);
    if (place->details) {
        tv_text_put(text, ",\"details\":");
        put_json(text, place->details);
    }
    tv_text_put(text, ",\"distance_m\":");
    TV_TRY(tv_text_status(text));
    uint32_t category;
    tv_span name = trimmed(place->category);
    TV_TRY(tv_intern(&shelf->categories, name.bytes, name.size, &category));
    TV_PUSH(shelf->scope, shelf->items, (gw_item){place->position, category, text->size});
    return TV_OK;
}

static size_t start_of(const gw_shelf *shelf, size_t item) {
    return item ? shelf->items.items[item - 1].end : 0;
}

void gw_shelf_truncate(gw_shelf *shelf, size_t count) {
    shelf->items.count = count;
    shelf->text.size = start_of(shelf, count);
}

tv_status gw_shelf_close(gw_shelf *shelf) {
    TV_SCOPE(scratch, shelf->scope->ctx);
    const gw_item *items = shelf->items.items;
    size_t count = shelf->items.count, all = shelf->categories.count;
    tv_position *positions;
    TV_ALLOC(scratch, positions, count);
    TV_ALLOC(shelf->scope, shelf->racks, all + 1);
    gw_rack *racks = shelf->racks;
    racks[all].count = count;
    for (size_t i = 0; i < count; i++) racks[items[i].category].count++;
    for (size_t r = 0; r <= all; r++) {
        TV_ALLOC(shelf->scope, racks[r].items, racks[r].count);
        racks[r].count = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        gw_rack *own = &racks[items[i].category];
        own->items[own->count++] = racks[all].items[racks[all].count++] = i;
    }
    for (gw_rack *rack = racks; rack <= racks + all; rack++) {
        for (size_t i = 0; i < rack->count; i++) positions[i] = items[rack->items[i]].position;
        TV_TRY(tv_point_index_build(shelf->scope, positions, sizeof *positions, rack->count, &rack->index));
    }
    return TV_OK;
}

tv_status gw_shelf_of_places(tv_scope *scope, const tv_places *places, gw_shelf *shelf) {
    *shelf =
        gw_shelf_new(scope, (tv_region){-TV_HALF_TURN, -TV_HALF_TURN / 2, TV_HALF_TURN, TV_HALF_TURN / 2});
    for (const tv_place *place = places->items; place < places->items + places->count; place++) {
        tv_span category = places->category_count ? places->categories[place->category] : (tv_span){0};
        TV_TRY(gw_shelf_add(shelf, &(gw_place){place->position, place->id, place->name, category}));
    }
    return gw_shelf_close(shelf);
}

size_t gw_shelf_bytes(const gw_shelf *shelf) {
    enum { INDEX_BYTES_A_PLACE = 100, BYTES_A_RACK = 500 };
    return shelf->text.capacity + shelf->categories.keys.capacity + shelf->items.capacity * sizeof(gw_item) +
           shelf->items.count * INDEX_BYTES_A_PLACE + (shelf->categories.count + 1) * BYTES_A_RACK;
}

static const gw_rack *rack_for(const gw_shelf *shelf, tv_span category) {
    if (!shelf->items.count) return NULL;
    if (!category.size) return &shelf->racks[shelf->categories.count];
    category = trimmed(category);
    uint32_t number = tv_interner_find(&shelf->categories, category.bytes, category.size);
    return number == TV_NONE ? NULL : &shelf->racks[number];
}

static int compare_hits(const void *first, const void *second) {
    const gw_hit *a = first, *b = second;
    if (a->distance != b->distance) return a->distance < b->distance ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static tv_status find_on_rack(tv_scope *scope, const gw_rack *rack, tv_position centre,
                              const gw_question *question, size_t room, tv_neighbours *found) {
    if (question->nearest) {
        TV_RESERVE(scope, *found, question->nearest);
        found->count =
            tv_points_nearest(&rack->index, centre, question->radius, question->nearest, found->items);
        return TV_OK;
    }
    if (rack->count > room && tv_points_count_within(&rack->index, centre, question->radius) > room)
        return tv_fail(scope->ctx, TV_REFUSED,
                       "more than %d places match; ask for a smaller radius, a category or the nearest",
                       GW_MOST_FEATURES);
    return tv_points_within(scope, &rack->index, centre, question->radius, found);
}

static size_t shelf_around(const gw_shelf *const *shelves, size_t count, tv_position centre) {
    for (size_t i = 0; i < count; i++)
        if (tv_region_contains(&shelves[i]->box, centre)) return i;
    return 0;
}

/* Judges by latitude alone, which is cheap and never too strict. */
static bool is_out_of_reach(const gw_shelf *shelf, tv_position centre, double radius) {
    int64_t gap = TV_MAX((int64_t)shelf->box.south - centre.lat, (int64_t)centre.lat - shelf->box.north);
    return (double)(gap - 1) * TV_METRES_PER_E7 > radius;
}

/* Starts at the shelf around the centre, whose places soon rule out most others. */
tv_status gw_search(tv_scope *scope, const gw_shelf *const *shelves, size_t count, tv_position centre,
                    const gw_question *question, gw_hits *hits) {
    gw_question narrowed = *question;
    tv_neighbours found = {0};
    uint32_t rank = 0;
    hits->count = 0;
    for (size_t i = 0, first = shelf_around(shelves, count, centre); i < count; i++) {
        const gw_shelf *shelf = shelves[(first + i) % count];
        if (is_out_of_reach(shelf, centre, narrowed.radius)) continue;
        const gw_rack *rack = rack_for(shelf, question->category);
        if (!rack) continue;
        TV_TRY(find_on_rack(scope, rack, centre, &narrowed, GW_MOST_FEATURES - hits->count, &found));
        TV_RESERVE(scope, *hits, hits->count + found.count);
        bool needs_merging = question->nearest && hits->count && found.count;
        for (const tv_neighbour *near = found.items; near < found.items + found.count; near++)
            hits->items[hits->count++] = (gw_hit){shelf, rack->items[near->index], rank++, near->distance};
        if (needs_merging) qsort(hits->items, hits->count, sizeof *hits->items, compare_hits);
        if (question->nearest && hits->count >= question->nearest) {
            hits->count = question->nearest;
            narrowed.radius = hits->items[hits->count - 1].distance;
        }
    }
    if (!question->nearest && hits->count) qsort(hits->items, hits->count, sizeof *hits->items, compare_hits);
    tv_free(scope, found.items);
    return TV_OK;
}

void gw_write_hits(tv_text *text, const gw_hits *hits) {
    for (size_t i = 0; i < hits->count; i++) {
        const gw_hit *hit = &hits->items[i];
        size_t start = start_of(hit->shelf, hit->item), size = start_of(hit->shelf, hit->item + 1) - start;
        char *out = tv_text_room(text, size + TV_CELL_TEXT);
        if (!out) return;
        if (i) *out++ = ',';
        out = mempcpy(out, hit->shelf->text.bytes + start, size);
        out = stpcpy(write_fixed(out, llround(hit->distance * 1000), 1000), "}}");
        text->size = (size_t)(out - text->bytes);
    }
}
