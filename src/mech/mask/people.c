#include "mech/mask/people.h"

#include <sodium.h>

#include "base/sort.h"

static uint64_t pseudonym_of(const tv_people *people, tv_span id) {
    _Static_assert(sizeof people->key == crypto_shorthash_KEYBYTES, "the key is SipHash's");
    uint64_t pseudonym;
    crypto_shorthash((uint8_t *)&pseudonym, (const uint8_t *)id.bytes, id.size, people->key);
    return pseudonym;
}

static tv_status number_those_present(tv_scope *scope, const tv_visits *visits, tv_people *people) {
    TV_SCOPE(scratch, scope->ctx);
    tv_pair *order;
    TV_ALLOC(scratch, order, people->present);
    TV_ALLOC(scope, people->in_table, people->present);
    TV_ALLOC(scope, people->pseudonym, people->present);
    for (size_t i = 0; i < people->present; i++)
        order[i] = (tv_pair){pseudonym_of(people, visits->person_id[i]), i};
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
    TV_TRY(number_those_present(scope, visits, people));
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
