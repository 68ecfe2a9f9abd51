#include "mech/mask/inherit.h"

static tv_status note_place(tv_interner *held, uint32_t person, tv_position position, bool *is_new) {
    const int32_t key[] = {(int32_t)person, position.lat, position.lon};
    size_t before = held->count;
    uint32_t number;
    TV_TRY(tv_intern(held, key, sizeof key, &number));
    *is_new = number == before;
    return TV_OK;
}

static tv_known_place copy_for(uint64_t pseudonym, const tv_known_place *original, uint32_t number) {
    tv_known_place copy = {pseudonym, original->position, number, original->scale};
    if (original->centre != TV_NONE) copy.centre = original->centre, copy.step = original->step;
    return copy;
}

tv_status tv_inherit_places(tv_scope *scope, tv_people *people, tv_mask_memory *memory) {
    if (!people->respelled) return TV_OK;
    TV_SCOPE(scratch, scope->ctx);
    tv_interner held = tv_interner_new(scratch);
    bool is_new;
    for (size_t place = 0; place < memory->stored; place++) {
        uint32_t owner = people->owner.items[place];
        if (owner < people->present)
            TV_TRY(note_place(&held, owner, memory->places.items[place].position, &is_new));
    }
    for (uint32_t place = 0; place < memory->stored; place++) {
        uint32_t owner = people->owner.items[place], heir = people->heir[owner];
        if (heir == owner) continue;
        TV_TRY(note_place(&held, heir, memory->places.items[place].position, &is_new));
        if (!is_new) continue;
        TV_PUSH(scope, memory->places,
                copy_for(people->pseudonym[heir], &memory->places.items[place], place));
        TV_PUSH(scope, people->owner, heir);
    }
    memory->remembered = memory->places.count;
    return TV_OK;
}
