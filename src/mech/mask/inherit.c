#include "mech/mask/inherit.h"

#include "base/sort.h"
#include "geo/nearby.h"
#include "mech/mask/places.h"

static void take_draws(tv_known_place *places, tv_known_place *place, uint32_t from) {
    bool has_centre = places[from].centre != TV_NONE;
    place->centre = has_centre ? places[from].centre : from;
    place->step = has_centre ? places[from].step : (tv_node){0};
    place->scale = places[from].scale;
}

/* `left` lists the places that one heir inherits, and the new ones from `begin` up to `end` are that heir's.
 */
static tv_status match_places(tv_context *ctx, tv_known_place *places, const tv_pair *left, size_t count,
                              size_t begin, size_t end) {
    TV_SCOPE(scratch, ctx);
    tv_nearby earlier = tv_nearby_new(scratch, TV_SAME_PLACE_METRES);
    for (size_t i = 0; i < count; i++)
        TV_TRY(tv_nearby_add(&earlier, tv_xyz_of(places[left[i].value].position)));
    for (tv_known_place *place = places + begin; place < places + end; place++) {
        uint32_t found = tv_nearby_oldest(&earlier, tv_xyz_of(place->position));
        if (found != TV_NONE) take_draws(places, place, (uint32_t)left[found].value);
    }
    return TV_OK;
}

tv_status tv_inherit_places(tv_context *ctx, tv_people *people, tv_mask_memory *memory) {
    if (!people->respelled) return TV_OK;
    TV_SCOPE(scratch, ctx);
    TV_VECTOR(tv_pair) left = {0};
    uint32_t *owner = people->owner.items;
    for (size_t place = 0; place < memory->remembered; place++) {
        uint32_t heir = people->heir[owner[place]];
        if (heir != owner[place]) TV_PUSH(scratch, left, (tv_pair){heir, place});
        owner[place] = heir;
    }
    TV_TRY(tv_sort_pairs(ctx, left.items, left.count));
    /* New places are in the order of their owners too. */
    for (size_t first = 0, last = 0, end = memory->remembered; first < left.count; first = last) {
        uint64_t heir = left.items[first].key;
        while (last < left.count && left.items[last].key == heir) last++;
        while (end < memory->places.count && owner[end] < heir) end++;
        size_t begin = end;
        while (end < memory->places.count && owner[end] == heir) end++;
        if (begin < end)
            TV_TRY(match_places(ctx, memory->places.items, left.items + first, last - first, begin, end));
    }
    return TV_OK;
}
