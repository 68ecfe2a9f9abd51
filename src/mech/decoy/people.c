#include "mech/decoy/people.h"

#include <sodium.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "base/sort.h"

typedef struct tv_frozen_people {
    uint64_t count;
    uint64_t hashes[]; /* rising */
} frozen_people;

static void hash_text(crypto_generichash_state *hash, tv_span text) {
    uint64_t size = text.size;
    crypto_generichash_update(hash, (const uint8_t *)&size, sizeof size);
    crypto_generichash_update(hash, (const uint8_t *)text.bytes, text.size);
}

int64_t tv_hash_person(const tv_store *store, tv_span person_id, const tv_span *trip_id) {
    crypto_generichash_state hash;
    int64_t words[2];
    crypto_generichash_init(&hash, store->key, TV_KEY_SIZE, sizeof words);
    hash_text(&hash, person_id);
    if (trip_id) hash_text(&hash, *trip_id);
    crypto_generichash_final(&hash, (uint8_t *)words, sizeof words);
    return words[0];
}

typedef struct {
    const tv_store *store;
    const tv_span *ids;
    tv_pair *hashes;
} hashing;

static tv_status hash_people(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const hashing *work = data;
    for (size_t i = begin; i < end; i++)
        work->hashes[i].key = (uint64_t)tv_hash_person(work->store, work->ids[i], NULL);
    return TV_OK;
}

tv_status tv_freeze_people(tv_frozen *frozen, const tv_table *history) {
    TV_SCOPE(scratch, frozen->scope->ctx);
    size_t count = history->person_count, size = sizeof(frozen_people) + count * sizeof(uint64_t);
    hashing work = {&frozen->store, history->person_id};
    TV_ALLOC(scratch, work.hashes, count);
    TV_TRY(tv_parallel(scratch->ctx, count, 0, hash_people, &work));
    TV_TRY(tv_sort_pairs(scratch->ctx, work.hashes, count));
    frozen_people *record = tv_alloc(scratch, 1, size);
    if (!record) return TV_FAILED;
    for (; record->count < count; record->count++)
        record->hashes[record->count] = work.hashes[record->count].key;
    return tv_frozen_put(frozen, TV_PEOPLE_RECORD, 0, record, size);
}

static int compare_hashes(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

tv_status tv_is_known(tv_known_people *known, tv_span person_id, bool *is_known) {
    if (!known->looked_for) {
        const void *record;
        TV_TRY(tv_frozen_find(known->frozen, TV_PEOPLE_RECORD, 0, &record));
        known->record = record, known->looked_for = true;
    }
    uint64_t hash = (uint64_t)tv_hash_person(&known->frozen->store, person_id, NULL);
    *is_known = known->record &&
                bsearch(&hash, known->record->hashes, known->record->count, sizeof hash, compare_hashes);
    return TV_OK;
}
