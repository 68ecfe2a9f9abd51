#include "audit/witnesses.h"

/* Counting goes by whole vectors, and unused lanes hold zeros. */
enum { LANES = 16, MOST_ENTRIES = 1 << 20 };

tv_status tv_witnesses_new(tv_scope *scope, const tv_visits *visits, size_t person, tv_witnesses *witnesses) {
    const tv_visitor *own = &visits->visitors[person];
    size_t room =
        TV_CLAMP(MOST_ENTRIES / own->count / LANES * LANES, (size_t)LANES, (size_t)TV_MOST_WITNESSES);
    witnesses->visits = visits, witnesses->own = own, witnesses->count = 0, witnesses->room = room;
    witnesses->first = tv_resize(scope, NULL, 2 * room * own->count, sizeof(uint32_t));
    if (!witnesses->first) return TV_FAILED;
    witnesses->last = witnesses->first + room * own->count;
    return TV_OK;
}

/* Each group of witnesses has a block of its own, with one vector for each own visit. */
static size_t entry_of(const tv_witnesses *witnesses, size_t visit, size_t witness) {
    return (witness / LANES * witnesses->own->count + visit) * LANES + witness % LANES;
}

TV_VECTORISED void tv_add_witness(tv_witnesses *witnesses, uint32_t person) {
    size_t count = witnesses->count;
    uint32_t known = count == witnesses->room;
    for (size_t w = 0; w < count; w++) known |= witnesses->people[w] == person;
    if (known) return;
    const tv_visitor *own = witnesses->own, *other = &witnesses->visits->visitors[person];
    if (count % LANES == 0) {
        memset(witnesses->first + entry_of(witnesses, 0, count), 0, own->count * LANES * sizeof(uint32_t));
        memset(witnesses->last + entry_of(witnesses, 0, count), 0, own->count * LANES * sizeof(uint32_t));
    }
    for (size_t i = 0, j = 0; i < own->count && j < other->count;) {
        uint32_t mine = own->visits[i].place, theirs = other->visits[j].place;
        size_t entry = entry_of(witnesses, i, count);
        witnesses->first[entry] = mine == theirs ? other->visits[j].first + 1 : 0;
        witnesses->last[entry] = mine == theirs ? other->visits[j].last + 1 : 0;
        i += mine <= theirs, j += theirs <= mine;
    }
    witnesses->people[witnesses->count++] = person;
}

TV_VECTORISED size_t tv_count_witnesses(const tv_witnesses *witnesses, const uint32_t *visits, size_t count,
                                        bool in_order) {
    uint32_t fitting[LANES] = {0}, total = 0, keep = in_order ? UINT32_MAX : 0;
    for (size_t group = 0; group < witnesses->count; group += LANES) {
        uint32_t reached[LANES] = {0}, missed[LANES] = {0};
        for (size_t i = 0; i < count; i++) {
            const uint32_t *first = witnesses->first + entry_of(witnesses, visits[i], group);
            const uint32_t *last = witnesses->last + entry_of(witnesses, visits[i], group);
#pragma omp simd
            for (size_t w = 0; w < LANES; w++) {
                uint32_t early = first[w], late = last[w];
                missed[w] |= late <= reached[w];
                reached[w] = (early > reached[w] ? early : late) & keep;
            }
        }
#pragma omp simd
        for (size_t w = 0; w < LANES; w++) fitting[w] += 1 - missed[w];
    }
    for (size_t w = 0; w < LANES; w++) total += fitting[w];
    return total;
}
