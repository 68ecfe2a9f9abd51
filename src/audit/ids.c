#include "audit/attacks.h"

enum { SHORTEST_TELLING_ID = 4 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The id without the digits at its end. */
static tv_span stem_of(tv_span id) {
    while (id.size && is_digit(id.bytes[id.size - 1])) id.size--;
    return id;
}

/* Such as 17 or p0017, which two unrelated files may well both use. */
static bool is_serial(tv_span id, size_t largest, const tv_interner *stems, const uint32_t *uses) {
    tv_span stem = stem_of(id);
    size_t number = 0;
    for (size_t i = stem.size; i < id.size && number <= largest; i++)
        number = 10 * number + (size_t)(id.bytes[i] - '0');
    return stem.size < id.size && number <= largest &&
           (!stem.size || uses[tv_interner_find(stems, stem.bytes, stem.size)] > 1);
}

tv_status tv_attack_ids(tv_evidence *evidence, const tv_dataset *release) {
    const tv_table *input = &evidence->input->table;
    if (input->people_unknown || release->table.people_unknown) return TV_OK;
    TV_SCOPE(scope, evidence->scope->ctx);
    tv_interner ids = tv_interner_new(scope), stems = tv_interner_new(scope);
    uint32_t *uses, number;
    TV_ALLOC(scope, uses, input->person_count);
    for (const tv_span *id = input->person_id; id < input->person_id + input->person_count; id++) {
        TV_TRY(tv_intern(&ids, id->bytes, id->size, &number));
        TV_TRY(tv_intern(&stems, id->bytes, stem_of(*id).size, &number));
        uses[number]++;
    }
    size_t largest = 10 * TV_MAX(input->person_count, release->people) + 1000;
    tv_share found = {0};
    for (const tv_span *id = release->table.person_id; id < release->table.person_id + release->people; id++)
        tv_share_count(&found, id->size >= SHORTEST_TELLING_ID &&
                                   tv_interner_find(&ids, id->bytes, id->size) != TV_NONE &&
                                   !is_serial(*id, largest, &stems, uses));
    return tv_note_finding(evidence, (tv_finding){TV_FOUND_IDS, found, 0, found.hits > 0});
}
