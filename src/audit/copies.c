/* Copies are found by hashing. Of large tables only the fixes in some blocks are hashed, which picks the same
 * ones on both sides. */
#include <stdlib.h>

#include "audit/attacks.h"
#include "base/parallel.h"
#include "base/rng.h"
#include "base/sort.h"

enum {
    MOST_HASHES = 250000,
    AT_ONCE = 256,
    METRE_E7 = 100,
    DECIMETRE_E7 = 10,
    LEAST_STEP_E7 = 50 * METRE_E7,
    BLOCK_E7 = 100 * METRE_E7
};
/* A hash's value is a person of the input, or one of these. */
static const uint64_t RELEASED = UINT64_MAX, CONTROL = UINT64_MAX - 1;

typedef TV_VECTOR(tv_pair) hashes;
/* Of the fix at `i`, or 0 for none. */
typedef uint64_t (*hash_function)(tv_track track, size_t i);

static inline uint64_t rounded(tv_position position, uint32_t step) {
    uint32_t north = (uint32_t)(position.lat + TV_HALF_TURN), east = (uint32_t)(position.lon + TV_HALF_TURN);
    return (uint64_t)((north + step / 2) / step) << 32 | (east + step / 2) / step;
}

/* Two who stand at one spot may well report the same jitter. */
static inline bool moves(tv_track track, size_t to) {
    tv_position a = track.position[to - 1], b = track.position[to];
    return llabs((int64_t)a.lat - b.lat) + llabs((int64_t)a.lon - b.lon) > LEAST_STEP_E7;
}

static uint64_t hash_run(tv_track track, size_t i) {
    if (i < 2 || !moves(track, i - 1) || !moves(track, i)) return 0;
    uint64_t a = rounded(track.position[i - 2], METRE_E7), b = rounded(track.position[i - 1], METRE_E7);
    uint64_t c = rounded(track.position[i], METRE_E7);
    uint64_t first = (uint64_t)(track.time[i - 1] - track.time[i - 2]),
             second = (uint64_t)(track.time[i] - track.time[i - 1]);
    return tv_mix(tv_mix(tv_mix(a) + b + (first << 20)) + c + (second << 20));
}

static uint64_t hash_position(tv_track track, size_t i) {
    return tv_mix(rounded(track.position[i], DECIMETRE_E7));
}

/* Positions that were rounded to three decimals keep it. */
static uint64_t hash_fix(tv_track track, size_t i) {
    return tv_mix(tv_mix(rounded(track.position[i], BLOCK_E7)) + (uint64_t)track.time[i]);
}

/* A metre away, with the same last decimal. */
static uint64_t hash_neighbour(tv_track track, size_t i) {
    return tv_mix(rounded(track.position[i], DECIMETRE_E7) + METRE_E7 / DECIMETRE_E7);
}

typedef struct {
    tv_scope *scope;
    uint64_t mask;
    hashes *of_worker;
    const tv_dataset *dataset;
    hash_function hash;
    uint64_t value; /* 0 for each person's number */
} hashing;

TV_VECTORISED static void mark_sampled(const tv_position *restrict positions, size_t count, uint64_t mask,
                                       bool *restrict sampled) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) sampled[i] = !(tv_mix(rounded(positions[i], BLOCK_E7)) & mask);
}

static tv_status hash_people(void *data, size_t begin, size_t end, int worker) {
    const hashing *work = data;
    hashes kept = work->of_worker[worker];
    bool sampled[AT_ONCE] = {0};
    for (size_t person = begin; person < end; person++) {
        tv_track track = work->dataset->tracks[person];
        for (size_t i = 0; i < track.count; i++) {
            if (i % AT_ONCE == 0)
                mark_sampled(track.position + i, TV_MIN(track.count - i, (size_t)AT_ONCE), work->mask,
                             sampled);
            if (!sampled[i % AT_ONCE]) continue;
            uint64_t hash = work->hash(track, i);
            if (hash) TV_PUSH(work->scope, kept, (tv_pair){hash, work->value ? work->value : person});
        }
    }
    work->of_worker[worker] = kept;
    return TV_OK;
}

static tv_status add_hashes(hashing *work, const tv_dataset *dataset, hash_function hash, uint64_t value) {
    work->dataset = dataset, work->hash = hash, work->value = value;
    return tv_parallel(work->scope->ctx, dataset->people, 0, hash_people, work);
}

typedef struct {
    tv_share released, control; /* distinct hashes that the input has */
    tv_share crowd;             /* hashes of the input that someone else has too */
} overlap;

static overlap count_overlap(const hashes *all, bool sampled) {
    overlap counts = {.released.sampled = sampled};
    for (size_t begin = 0, end; begin < all->count; begin = end) {
        bool released = false, control = false, several = false;
        uint64_t owner = RELEASED;
        size_t held = 0;
        for (end = begin; end < all->count && all->items[end].key == all->items[begin].key; end++) {
            uint64_t value = all->items[end].value;
            released |= value == RELEASED, control |= value == CONTROL;
            if (value >= CONTROL) continue;
            several |= owner != RELEASED && owner != value;
            owner = value, held++;
        }
        if (released) tv_share_count(&counts.released, owner != RELEASED);
        if (control) tv_share_count(&counts.control, owner != RELEASED);
        counts.crowd.trials += held, counts.crowd.hits += several ? held : 0;
    }
    return counts;
}

static tv_status find_overlap(const tv_evidence *evidence, const tv_dataset *release, hash_function hash,
                              hash_function control, overlap *counts) {
    TV_SCOPE(scope, evidence->scope->ctx);
    hashing work = {scope};
    size_t most = TV_MAX(evidence->input->table.point_count, release->table.point_count);
    while (most / (work.mask + 1) > MOST_HASHES) work.mask = 2 * work.mask + 1;
    TV_ALLOC(scope, work.of_worker, (size_t)scope->ctx->threads);
    TV_TRY(add_hashes(&work, evidence->input, hash, 0));
    TV_TRY(add_hashes(&work, release, hash, RELEASED));
    if (control) TV_TRY(add_hashes(&work, release, control, CONTROL));
    hashes *all = work.of_worker;
    for (const hashes *more = all + 1; more < all + scope->ctx->threads; more++)
        for (size_t i = 0; i < more->count; i++) TV_PUSH(scope, *all, more->items[i]);
    TV_TRY(tv_sort_pairs(scope->ctx, all->items, all->count));
    *counts = count_overlap(all, work.mask);
    return TV_OK;
}

tv_status tv_attack_copies(tv_evidence *evidence, const tv_dataset *release) {
    overlap counts;
    TV_TRY(find_overlap(evidence, release, hash_run, NULL, &counts));
    tv_finding finding =
        tv_rare_finding(TV_FOUND_COPIES, counts.released, counts.released.hits, counts.crowd);
    /* Where no two people of the input ever share a run, a few are no coincidence. */
    finding.beats_baseline |= !counts.crowd.hits && counts.released.hits >= 2;
    return tv_note_finding(evidence, finding);
}

tv_status tv_attack_positions(tv_evidence *evidence, const tv_dataset *release) {
    overlap counts;
    TV_TRY(find_overlap(evidence, release, hash_position, hash_neighbour, &counts));
    return tv_note_finding(
        evidence, tv_rare_finding(TV_FOUND_POSITIONS, counts.released, counts.released.hits, counts.control));
}

tv_status tv_attack_fixes(tv_evidence *evidence, const tv_dataset *release) {
    overlap counts;
    TV_TRY(find_overlap(evidence, release, hash_fix, NULL, &counts));
    return tv_note_finding(
        evidence, tv_finding_by_chance(TV_FOUND_FIXES, counts.released, tv_share_value(counts.crowd), 0.15));
}
