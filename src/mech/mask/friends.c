#include "mech/mask/friends.h"

#include "base/sort.h"
#include "mech/mask/spelling.h"

enum { LONGEST_ID_SHOWN = 60 };

/* The people of this run by the plain spelling of their ids. It is filled when an id first fails to match. */
typedef struct {
    const tv_visits *visits;
    const tv_people *people;
    tv_interner spellings;
    uint32_t *person; /* for each spelling; TV_NONE where several have it */
    tv_text plain, styled;
} directory;

static tv_status list_spellings(directory *known) {
    TV_ALLOC(known->spellings.scope, known->person, known->people->present);
    for (uint32_t person = 0; person < known->people->present; person++) {
        uint32_t number;
        size_t before = known->spellings.count;
        TV_TRY(tv_spell_plainly(known->visits->person_id[known->people->in_table[person]], &known->plain));
        TV_TRY(tv_intern(&known->spellings, known->plain.bytes, known->plain.size, &number));
        known->person[number] = number == before ? person : TV_NONE;
    }
    return TV_OK;
}

static tv_status find_absent(directory *known, tv_span plain, uint32_t *person) {
    for (size_t style = 0, count = tv_spelling_count(plain); style < count && *person == TV_NONE; style++) {
        TV_TRY(tv_spell_in(style, plain, &known->styled));
        *person = tv_person_with_id(known->people, (tv_span){known->styled.bytes, known->styled.size});
    }
    return TV_OK;
}

static int shown(tv_span id) {
    return (int)TV_MIN(id.size, (size_t)LONGEST_ID_SHOWN);
}

/* A stranger taken for a friend costs some noise, but a friend who is missed can be averaged with the rest.
 */
static tv_status find_person(directory *known, tv_span id, uint32_t *person, tv_friend_counts *counts) {
    const tv_people *people = known->people;
    *person = tv_person_with_id(people, id);
    if (*person != TV_NONE) return TV_OK;
    if (!known->person) TV_TRY(list_spellings(known));
    TV_TRY(tv_spell_plainly(id, &known->plain));
    tv_span plain = {known->plain.bytes, known->plain.size};
    uint32_t spelling = tv_interner_find(&known->spellings, plain.bytes, plain.size);
    if (spelling != TV_NONE)
        *person = known->person[spelling];
    else if (people->numbers.count > people->present)
        TV_TRY(find_absent(known, plain, person));
    counts->respelled += *person != TV_NONE;
    if (spelling == TV_NONE || *person != TV_NONE) return TV_OK;
    return tv_fail(
        known->plain.scope->ctx, TV_FAILED,
        "the id '%.*s' of --friends could mean several people of the input; spell it as the input does",
        shown(id), id.bytes);
}

static tv_status refuse_strangers(tv_context *ctx, tv_span listed, tv_span present) {
    return tv_fail(
        ctx, TV_FAILED,
        "--friends names nobody of the input or of an earlier run: it has ids such as '%.*s', and the "
        "input such as '%.*s'. Friends who are not matched can be averaged.\nSpell the ids alike, or "
        "leave out --friends, so that everyone counts as a friend.",
        shown(listed), listed.bytes, shown(present), present.bytes);
}

/* Two keys for each pair that counts: either person in the upper half, and the other in the lower. */
static tv_status list_edges(directory *known, const tv_friend_list *list, tv_pair *edges, size_t *count,
                            tv_friend_counts *counts) {
    bool names_anyone = false;
    for (size_t i = 0; i < list->count; i++) {
        uint32_t a, b;
        TV_TRY(find_person(known, list->ids[2 * i], &a, counts));
        TV_TRY(find_person(known, list->ids[2 * i + 1], &b, counts));
        names_anyone |= a != TV_NONE || b != TV_NONE;
        if (a == TV_NONE || b == TV_NONE) {
            counts->unknown++;
        } else if (a == b) {
            counts->own++;
        } else {
            edges[(*count)++].key = (uint64_t)a << 32 | b;
            edges[(*count)++].key = (uint64_t)b << 32 | a;
        }
    }
    if (names_anyone || !list->count) return TV_OK;
    return refuse_strangers(known->plain.scope->ctx, list->ids[0], known->visits->person_id[0]);
}

tv_status tv_friend_graph_of(tv_scope *scope, const tv_visits *visits, const tv_people *people,
                             const tv_friend_list *list, tv_friend_graph *graph, tv_friend_counts *counts) {
    TV_SCOPE(scratch, scope->ctx);
    directory known = {visits, people, tv_interner_new(scratch), .plain = tv_text_new(scratch),
                       .styled = tv_text_new(scratch)};
    tv_pair *edges;
    size_t count = 0, distinct = 0;
    *counts = (tv_friend_counts){0};
    TV_ALLOC(scratch, edges, 2 * list->count);
    TV_TRY(list_edges(&known, list, edges, &count, counts));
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
