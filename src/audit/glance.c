#include "audit/crowds.h"
#include "audit/pairs.h"

enum { MOST_PAIRS = 16 };

/* Sets the counts of the attacks to which nobody else has the subject's weights at both places. */
static void try_pair(const tv_visits *visits, tv_subject *subject, const tv_visit *a, const tv_visit *b) {
    if (visits->crowds[b->place].count < visits->crowds[a->place].count) {
        const tv_visit *rarer = b;
        b = a, a = rarer;
    }
    const tv_crowd *few = &visits->crowds[a->place], *many = &visits->crowds[b->place];
    const tv_track *tracks = visits->dataset->tracks;
    uint32_t *fewest = subject->risks->fewest;
    bool frequency = fewest[TV_RISK_FREQUENCY] == 1, probability = fewest[TV_RISK_PROBABILITY] == 1,
         proportion = false; /* whether each has a rival, or needs none */
    for (size_t i = 0, j = 0; i < few->count && !(frequency && probability && proportion); i++) {
        uint32_t person = few->people[i];
        uint64_t at_a = few->times[i];
        /* Whoever fits either of the other two attacks is in proportion. */
        uint64_t scaled = at_a * b->times;
        if (scaled % a->times || person == subject->person || !tv_seek_person(many, &j, person) ||
            scaled != (uint64_t)many->times[j] * a->times)
            continue;
        proportion = true;
        frequency |= at_a == a->times;
        probability |= at_a * tracks[subject->person].count == a->times * tracks[person].count;
    }
    if (!frequency) fewest[TV_RISK_FREQUENCY] = 1;
    if (!probability) fewest[TV_RISK_PROBABILITY] = 1;
    if (!proportion) fewest[TV_RISK_PROPORTION] = 1;
}

/* Large numbers of fixes are seldom equal, so each pair has a favourite place. The telling ones go first. */
void tv_glance_at_weights(const tv_visits *visits, tv_subject *subject) {
    const tv_visitor *own = &visits->visitors[subject->person];
    uint32_t favourites[2];
    tv_favourites_of(own, favourites);
    size_t spread = TV_MIN(own->count, (size_t)MOST_PAIRS / 2 - 2);
    for (size_t i = 0; i < 2 + spread; i++) {
        const tv_visit *other =
            i < 2 ? tv_visit_at(own, subject->telling[i]) : &own->visits[(i - 2) * own->count / spread];
        for (size_t f = 0; other && f < 2 && subject->risks->fewest[TV_RISK_PROPORTION] > 1; f++)
            if (other->place != favourites[f])
                try_pair(visits, subject, tv_visit_at(own, favourites[f]), other);
    }
}
