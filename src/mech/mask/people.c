#include "mech/mask/people.h"

#include <sodium.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "mech/mask/spelling.h"

static uint64_t pseudonym_of(const tv_people *people, tv_span id) {
    _Static_assert(sizeof people->key == crypto_shorthash_KEYBYTES, "the key is SipHash's");
    uint64_t pseudonym;
    crypto_shorthash((uint8_t *)&pseudonym, (const uint8_t *)id.bytes, id.size, people->key);
    return pseudonym;
}

static uint32_t number_of(const tv_people *people, tv_span id) {
    uint64_t pseudonym = pseudonym_of(people, id);
    return tv_interner_find(&people->numbers, &pseudonym, sizeof pseudonym);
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

typedef struct {
    tv_context *ctx;
    const tv_visits *visits;
    tv_people *people;
} search;

/* Of several claimants the lowest wins, whatever the threads do. */
static void claim(_Atomic uint32_t *heir, uint32_t person) {
    uint32_t known = *heir;
    while (person < known && !atomic_compare_exchange_weak(heir, &known, person)) continue;
}

/* Of earlier runs only hashes of ids are known, so the common spellings are tried. */
static tv_status claim_other_spellings(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const search *work = data;
    const tv_people *people = work->people;
    TV_SCOPE(scratch, work->ctx);
    tv_text plain = tv_text_new(scratch), styled = tv_text_new(scratch);
    for (size_t person = begin; person < end; person++) {
        TV_TRY(tv_spell_plainly(work->visits->person_id[people->in_table[person]], &plain));
        tv_span id = {plain.bytes, plain.size};
        for (size_t style = 0, count = tv_spelling_count(id); style < count; style++) {
            TV_TRY(tv_spell_in(style, id, &styled));
            uint32_t other = number_of(people, (tv_span){styled.bytes, styled.size});
            if (other != TV_NONE && other >= people->present) claim(&people->heir[other], (uint32_t)person);
        }
    }
    return TV_OK;
}

/* An heir keeps a pseudonym of their own, so that if the two are different people, neither loses a place. */
static tv_status find_heirs(tv_scope *scope, const tv_visits *visits, tv_people *people) {
    size_t everyone = people->numbers.count;
    TV_ALLOC(scope, people->heir, everyone);
    for (uint32_t person = 0; person < everyone; person++) atomic_init(&people->heir[person], person);
    if (everyone == people->present) return TV_OK;
    TV_TRY(tv_parallel(scope->ctx, people->present, 0, claim_other_spellings,
                       &(search){scope->ctx, visits, people}));
    for (size_t person = people->present; person < everyone; person++)
        people->respelled += people->heir[person] != person;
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
    return find_heirs(scope, visits, people);
}

uint32_t tv_person_with_id(const tv_people *people, tv_span id) {
    uint32_t person = number_of(people, id);
    return person == TV_NONE ? TV_NONE : people->heir[person];
}
