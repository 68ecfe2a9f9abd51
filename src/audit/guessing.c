/* Guesses the real member of each set by rules such as "the one in the middle". The best rule is picked on
 * half of the people and scored on the other half, so trying many rules gains nothing by luck. */
#include "audit/members.h"
#include "base/parallel.h"
#include "base/rng.h"

/* Rule 2t takes the member with the most of trait t, and rule 2t + 1 that with the least. */
enum { RULES = 2 * TV_TRAIT_COUNT, MOST_SETS = 3000 };
static const double MARGIN = 0.1;

typedef struct {
    tv_answer answer;
    bool right[RULES];
} guess;

typedef struct {
    tv_context *ctx;
    const tv_set_promise *promise;
    tv_traffic traffic;
    TV_VECTOR(guess) guesses;
} game;

static size_t size_of(const tv_table *sets, size_t set) {
    return sets->person_trips[set + 1] - sets->person_trips[set];
}

static uint64_t hash_of(tv_track member) {
    uint64_t hash = 0;
    for (size_t i = 0; i < member.count; i++)
        hash = tv_mix(hash +
                      ((uint64_t)(uint32_t)member.position[i].lat << 32 | (uint32_t)member.position[i].lon));
    return hash;
}

tv_status tv_attack_set_sizes(tv_evidence *evidence, const tv_set_promise *promise) {
    TV_SCOPE(scope, evidence->scope->ctx);
    const tv_table *sets = promise->sets;
    TV_VECTOR(uint64_t) distinct = {0};
    tv_share small = {0};
    for (size_t set = 0; set < sets->person_count; set++) {
        distinct.count = 0;
        for (size_t m = sets->person_trips[set];
             m < sets->person_trips[set + 1] && distinct.count < promise->k; m++) {
            uint64_t hash = hash_of(tv_table_trip(sets, m));
            size_t same = 0;
            while (same < distinct.count && distinct.items[same] != hash) same++;
            if (same == distinct.count) TV_PUSH(scope, distinct, hash);
        }
        tv_share_count(&small, distinct.count < promise->k);
    }
    return tv_note_finding(evidence, (tv_finding){TV_FOUND_SMALL_SETS, small, 0, small.hits > 0});
}

/* Ties are broken by lot. */
static size_t pick(const tv_traits *members, size_t count, size_t rule, tv_rng *rng) {
    size_t best = 0, ties = 1;
    for (size_t m = 1; m < count; m++) {
        double own = members[m].of[rule / 2], leading = members[best].of[rule / 2];
        if (own == leading ? tv_rng_below(rng, ++ties) == 0 : (own < leading) == rule % 2) {
            ties = own == leading ? ties : 1;
            best = m;
        }
    }
    return best;
}

static tv_status play(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const game *work = data;
    const tv_table *sets = work->promise->sets;
    for (size_t i = begin; i < end; i++) {
        TV_SCOPE(scope, work->ctx);
        guess *one = &work->guesses.items[i];
        size_t count = size_of(sets, one->answer.set),
               real = one->answer.member - sets->person_trips[one->answer.set];
        tv_rng rng = tv_rng_new(0, i);
        tv_traits *members;
        TV_ALLOC(scope, members, count);
        TV_TRY(tv_measure_members(work->ctx, work->promise, &work->traffic, one->answer, members));
        for (size_t rule = 0; rule < RULES; rule++)
            one->right[rule] = pick(members, count, rule, &rng) == real;
    }
    return TV_OK;
}

/* The same member, real for the same person again, is the same trial. */
static tv_status choose_sets(tv_scope *scope, game *work, const tv_answer *answers, size_t count) {
    tv_interner seen = tv_interner_new(scope);
    size_t drawn[MOST_SETS];
    for (size_t i = 0, taken = tv_draw_sample(count, MOST_SETS, drawn); i < taken; i++) {
        tv_answer answer = answers[drawn[i]];
        uint64_t key[] = {answer.person, hash_of(tv_table_trip(work->promise->sets, answer.member))};
        uint32_t number;
        TV_TRY(tv_intern(&seen, key, sizeof key, &number));
        if (number == work->guesses.count) TV_PUSH(scope, work->guesses, (guess){answer});
    }
    return TV_OK;
}

static size_t best_rule(const size_t *scores) {
    size_t best = 0;
    for (size_t rule = 1; rule < RULES; rule++) best = scores[rule] > scores[best] ? rule : best;
    return best;
}

tv_status tv_attack_sets(tv_evidence *evidence, const tv_set_promise *promise, const tv_answer *answers,
                         size_t count) {
    TV_SCOPE(scope, evidence->scope->ctx);
    game work = {scope->ctx, promise};
    if (!count) return TV_OK;
    TV_TRY(choose_sets(scope, &work, answers, count));
    TV_TRY(tv_sample_traffic(scope, evidence->input, &work.traffic));
    TV_TRY(tv_parallel(scope->ctx, work.guesses.count, 0, play, &work));

    size_t scores[2][RULES] = {0};
    double trials = (double)work.guesses.count, chance = 0;
    for (size_t i = 0; i < work.guesses.count; i++) {
        const guess *one = &work.guesses.items[i];
        size_t half = (evidence->input->people > 1 ? one->answer.person : i) % 2;
        for (size_t rule = 0; rule < RULES; rule++) scores[half][rule] += one->right[rule];
        chance += 1 / (double)size_of(promise->sets, one->answer.set) / trials;
    }
    size_t rule = best_rule(scores[0]), busiest = 2 * (size_t)TV_TRAIT_BUSY;
    tv_share found = {scores[1][rule] + scores[0][best_rule(scores[1])], work.guesses.count,
                      count > MOST_SETS};
    tv_finding finding =
        tv_finding_by_chance(TV_FOUND_REAL_MEMBERS, found, fmax(chance, promise->chance), MARGIN);
    /* Regions are not equally busy. A provider can know that from the crowd alone, as the receipt warns. */
    double by_traffic = (double)(scores[0][busiest] + scores[1][busiest]) / trials;
    finding.conceded = promise->sizes && promise->k &&
                       !tv_finding_by_chance(finding.kind, found, by_traffic, MARGIN).beats_baseline;
    finding.detail = tv_format(evidence->scope, "The best rule takes the member with the %s %s.",
                               rule % 2 ? "least" : "most", tv_trait_names[rule / 2]);
    return finding.detail ? tv_note_finding(evidence, finding) : TV_FAILED;
}
