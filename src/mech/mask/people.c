#include "mech/mask/people.h"

#include <sodium.h>

#include "base/sort.h"
#include "mech/mask/spelling.h"

static uint64_t pseudonym_of(const tv_people *people, tv_span id) {
    _Static_assert(sizeof people->key == crypto_shorthash_KEYBYTES, "the key is SipHash's");
    uint64_t pseudonym;
    crypto_shorthash((uint8_t *)&pseudonym, (const uint8_t *)id.bytes, id.size, people->key);
    return pseudonym;
}

tv_status tv_find_any_spelling(const tv_people *people, const tv_interner *pseudonyms, tv_span plain,
                               tv_text *room, uint32_t *number) {
    *number = TV_NONE;
    for (size_t style = 0, count = tv_spelling_count(plain); style < count && *number == TV_NONE; style++) {
        TV_TRY(tv_spell_in(style, plain, room));
        uint64_t pseudonym = pseudonym_of(people, (tv_span){room->bytes, room->size});
        *number = tv_interner_find(pseudonyms, &pseudonym, sizeof pseudonym);
    }
    return TV_OK;
}

/* Whoever was 7 in an earlier run and is 7.0 now keeps their pseudonym, or their places would get second
 * looks. */
static tv_status recognise_respelled(tv_context *ctx, const tv_visits *visits, const tv_mask_memory *memory,
                                     tv_people *people, tv_pair *order) {
    TV_SCOPE(scratch, ctx);
    tv_interner earlier = tv_interner_new(scratch);
    tv_text plain = tv_text_new(scratch), room = tv_text_new(scratch);
    TV_VECTOR(size_t) newcomers = {0};
    bool *is_back;
    uint32_t number;
    for (size_t i = 0; i < memory->remembered; i++)
        TV_TRY(tv_intern(&earlier, &memory->places.items[i].pseudonym, sizeof(uint64_t), &number));
    TV_ALLOC(scratch, is_back, earlier.count);
    for (size_t i = 0; i < people->present; i++) {
        number = tv_interner_find(&earlier, &order[i].key, sizeof order[i].key);
        if (number == TV_NONE)
            TV_PUSH(scratch, newcomers, i);
        else
            is_back[number] = true;
    }
    size_t back = people->present - newcomers.count;
    for (size_t i = 0; i < newcomers.count && back + people->respelled < earlier.count; i++) {
        size_t person = newcomers.items[i];
        TV_TRY(tv_spell_plainly(visits->person_id[person], &plain));
        TV_TRY(tv_find_any_spelling(people, &earlier, (tv_span){plain.bytes, plain.size}, &room, &number));
        if (number == TV_NONE || is_back[number]) continue;
        is_back[number] = true;
        people->respelled++;
        memcpy(&order[person].key, tv_interner_key(&earlier, number).bytes, sizeof order[person].key);
    }
    return TV_OK;
}

static tv_status number_those_present(tv_scope *scope, const tv_visits *visits, const tv_mask_memory *memory,
                                      tv_people *people) {
    TV_SCOPE(scratch, scope->ctx);
    tv_pair *order;
    TV_ALLOC(scratch, order, people->present);
    TV_ALLOC(scope, people->in_table, people->present);
    TV_ALLOC(scope, people->pseudonym, people->present);
    for (size_t i = 0; i < people->present; i++)
        order[i] = (tv_pair){pseudonym_of(people, visits->person_id[i]), i};
    if (memory->remembered) TV_TRY(recognise_respelled(scope->ctx, visits, memory, people, order));
    TV_TRY(tv_sort_pairs(scope->ctx, order, people->present));
    for (size_t i = 0; i < people->present; i++) {
        uint32_t number;
        TV_TRY(tv_intern(&people->numbers, &order[i].key, sizeof order[i].key, &number));
        if (number != i)
            return tv_fail(scope->ctx, TV_FAILED, "two ids have one pseudonym; mask the input in two halves");
        people->pseudonym[i] = order[i].key;
        people->in_table[i] = (uint32_t)order[i].value;
    }
    return TV_OK;
}

tv_status tv_people_of(tv_scope *scope, const tv_visits *visits, const tv_mask_memory *memory,
                       tv_people *people) {
    static const char PURPOSE[] = "pseudonyms";
    tv_entropy entropy;
    *people = (tv_people){.present = visits->person_count, .numbers = tv_interner_new(scope)};
    tv_entropy_keyed(&entropy, memory->store.key, PURPOSE, sizeof PURPOSE);
    tv_entropy_fill(&entropy, people->key, sizeof people->key);
    TV_TRY(number_those_present(scope, visits, memory, people));
    TV_RESERVE(scope, people->owner, memory->remembered);
    for (size_t i = 0; i < memory->remembered; i++)
        TV_TRY(tv_intern(&people->numbers, &memory->places.items[i].pseudonym, sizeof(uint64_t),
                         &people->owner.items[people->owner.count++]));
    return TV_OK;
}

uint32_t tv_person_with_id(const tv_people *people, tv_span id) {
    uint64_t pseudonym = pseudonym_of(people, id);
    return tv_interner_find(&people->numbers, &pseudonym, sizeof pseudonym);
}
