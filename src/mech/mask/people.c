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

static uint64_t number_of(const tv_people *people, tv_span id) {
    uint64_t pseudonym = pseudonym_of(people, id);
    return tv_interner_find(&people->numbers, &pseudonym, sizeof pseudonym);
}

tv_status tv_friend_graph_of(tv_scope *scope, const tv_people *people, const tv_friend_list *list,
                             tv_friend_graph *graph, tv_friend_counts *counts) {
    TV_SCOPE(scratch, scope->ctx);
    tv_pair *edges;
    size_t count = 0, distinct = 0;
    *counts = (tv_friend_counts){0};
    TV_ALLOC(scratch, edges, 2 * list->count);
    for (size_t i = 0; i < list->count; i++) {
        uint64_t a = number_of(people, list->ids[2 * i]), b = number_of(people, list->ids[2 * i + 1]);
        if (a == TV_NONE || b == TV_NONE) {
            counts->unknown++;
        } else if (a == b) {
            counts->own++;
        } else {
            edges[count++].key = a << 32 | b;
            edges[count++].key = b << 32 | a;
        }
    }
    TV_TRY(tv_sort_pairs(scope->ctx, edges, count));
    TV_ALLOC(scope, graph->start, people->numbers.count + 1);
    TV_ALLOC(scope, graph->friends, count);
    for (size_t i = 0; i < count; i++) {
        if (i && edges[i].key == edges[i - 1].key) continue;
        graph->start[(edges[i].key >> 32) + 1]++;
        graph->friends[distinct++] = (uint32_t)edges[i].key;
    }
    for (size_t person = 0; person < people->numbers.count; person++)
        graph->start[person + 1] += graph->start[person];
    counts->used = distinct / 2;
    counts->repeated = (count - distinct) / 2;
    return TV_OK;
}
