/* Trying every choice of facts against every person would be quadratic. Instead, rare places are tried first,
 * only the visitors of a choice's places are looked at, counting stops at the best count so far, and the
 * search stops at a count that nothing can beat. */
#include "audit/search.h"

#include "audit/crowds.h"
#include "audit/witnesses.h"
#include "base/sort.h"

enum { EFFORT_OF_A_GLANCE = 4000, QUICK_EFFORT = 100000, MOST_EFFORT = 30000000, EFFORT_OF_A_TEST = 8 };

typedef struct {
    uint32_t place, times;
    uint32_t visit; /* its number among the person's own */
} fact;

typedef struct {
    const tv_search_space *all;
    tv_scope *scratch;
    size_t person;
    tv_risk_kind kind;
    TV_VECTOR(fact) facts; /* all that could be known */
    fact chosen[TV_MOST_KNOWN];
    const fact *known; /* what is being tested */
    size_t known_count;
    size_t fewest, floor, effort, most_effort;
    uint32_t *telling;       /* the places of the best choice of unique locations, then TV_NONE */
    tv_witnesses *witnesses; /* NULL for attacks that they cannot speak for */
} search;

/* ---- Whether a person fits ---- */

static bool follows_sequence(search *self, uint32_t person) {
    const tv_visitor *visitor = &self->all->visits->visitors[person];
    const uint32_t *sequence = tv_sequence_of(self->all->visits, person);
    size_t matched = 0, count = self->known_count, i = tv_visit_at(visitor, self->known[0].place)->first;
    const tv_visit *end = tv_visit_at(visitor, self->known[count - 1].place);
    if (!end) return false;
    if (count <= 2) return count == 1 || i < end->last;
    for (; matched < count && i + count - matched <= (size_t)end->last + 1; i++)
        matched += sequence[i] == self->known[matched].place;
    self->effort += i / 4;
    return matched == self->known_count;
}

static uint32_t times_at(const tv_visitor *visitor, uint32_t place) {
    const tv_visit *visit = tv_visit_at(visitor, place);
    return visit ? visit->times : 0;
}

static bool has_same_weights(const search *self, uint32_t person) {
    const tv_visitor *visitor = &self->all->visits->visitors[person];
    double known_whole = 1, their_whole = 1, tolerance = self->all->settings.tolerance;
    if (self->kind == TV_RISK_PROBABILITY) {
        known_whole = (double)self->all->visits->dataset->tracks[self->person].count;
        their_whole = (double)self->all->visits->dataset->tracks[person].count;
    }
    for (size_t i = 0; self->kind == TV_RISK_PROPORTION && i < self->known_count; i++) {
        known_whole = TV_MAX(known_whole, self->known[i].times);
        their_whole = TV_MAX(their_whole, times_at(visitor, self->known[i].place));
    }
    for (size_t i = 0; i < self->known_count; i++) {
        double known = self->known[i].times / known_whole;
        double theirs = times_at(visitor, self->known[i].place) / their_whole;
        if (known < theirs - theirs * tolerance || known > theirs + theirs * tolerance) return false;
    }
    return true;
}

static bool holds(const search *self, uint32_t person, size_t index) {
    fact known = self->known[index];
    bool asked_already = index < TV_MOST_KNOWN && known.times == 1;
    return asked_already || times_at(&self->all->visits->visitors[person], known.place) >= known.times;
}

static bool fits(search *self, uint32_t person) {
    if (person == self->person) return true;
    self->effort += EFFORT_OF_A_TEST;
    if (tv_counts_weights(self->kind)) return has_same_weights(self, person);
    if (self->kind == TV_RISK_SEQUENCE) return follows_sequence(self, person);
    for (size_t i = 0; i < self->known_count; i++)
        if (!holds(self, person, i)) return false;
    return true;
}

static bool test_person(void *data, uint32_t person) {
    search *self = data;
    if (!fits(self, person)) return false;
    if (self->witnesses && self->fewest <= self->witnesses->room / 2) tv_add_witness(self->witnesses, person);
    return true;
}

static size_t count_fitting(search *self, const fact *known, size_t count) {
    tv_visitor_query query = {{0}, TV_MIN(count, (size_t)TV_MOST_KNOWN), test_person, self};
    for (size_t i = 0; i < query.place_count; i++) query.places[i] = known[i].place;
    self->known = known, self->known_count = count;
    size_t found = tv_count_visitors(self->all->visits, &query, self->fewest);
    self->effort += query.effort;
    return found;
}

/* ---- Choices of facts ---- */

static bool goes_on(const search *self) {
    return self->fewest > self->floor && self->effort < self->most_effort;
}

static void try_choice(search *self, size_t count) {
    uint32_t visits[TV_MOST_KNOWN];
    size_t fixes = 0;
    for (size_t i = 0; i < count; i++)
        for (uint32_t again = self->kind == TV_RISK_LOCATION ? self->chosen[i].times : 1; again; again--)
            visits[fixes++] = self->chosen[i].visit;
    self->effort += EFFORT_OF_A_TEST;
    /* Places with no repeat are a choice that the attack on unique locations has tried. */
    if (self->kind == TV_RISK_LOCATION && count == (size_t)self->all->settings.known) return;
    /* Whoever has the fixes in this order has them at all. */
    if (self->witnesses && tv_count_witnesses(self->witnesses, visits, fixes,
                                              self->kind != TV_RISK_UNIQUE_LOCATION) >= self->fewest)
        return;
    size_t found = count_fitting(self, self->chosen, count);
    for (size_t i = 0; self->kind == TV_RISK_UNIQUE_LOCATION && found < self->fewest && i < count; i++)
        self->telling[i] = self->chosen[i].place;
    self->fewest = found;
}

/* A fact about several fixes can be known in part, unless it is about their number. */
static void choose_among(search *self, size_t from, size_t depth, size_t left) {
    if (!left) try_choice(self, depth);
    bool whole = tv_counts_weights(self->kind);
    for (size_t i = from; left && i < self->facts.count && goes_on(self); i++) {
        fact next = self->facts.items[i];
        for (uint32_t used = 1; used <= (whole ? 1 : TV_MIN(next.times, left)) && goes_on(self); used++) {
            self->chosen[depth] = (fact){next.place, whole ? next.times : used, next.visit};
            choose_among(self, i + 1, depth + 1, left - used);
        }
    }
}

/* Each distinct subsequence once, by the earliest fixes that spell it. */
static void choose_in_order(search *self, size_t from, size_t depth, size_t left) {
    const tv_visitor *own = &self->all->visits->visitors[self->person];
    const uint32_t *sequence = tv_sequence_of(self->all->visits, self->person);
    size_t fixes = self->all->visits->dataset->tracks[self->person].count;
    if (!left) try_choice(self, depth);
    for (size_t i = 0; left && i < self->facts.count && goes_on(self); i++) {
        tv_visit visit = own->visits[self->facts.items[i].visit];
        if (visit.last < from) continue;
        size_t at = left == 1 ? visit.last : TV_MAX(from, visit.first);
        for (; sequence[at] != visit.place; at++) self->effort++;
        self->chosen[depth] = self->facts.items[i];
        if (at + left <= fixes) choose_in_order(self, at + 1, depth + 1, left - 1);
    }
}

/* ---- The facts of one person ---- */

/* Rare places first, and before even those, the ones that proved most telling together. */
static tv_status list_facts(search *self) {
    const tv_visitor *own = &self->all->visits->visitors[self->person];
    tv_pair *order;
    TV_ALLOC(self->scratch, order, own->count);
    TV_RESERVE(self->scratch, self->facts, own->count);
    for (size_t i = 0; i < own->count; i++) {
        order[i] = (tv_pair){self->all->visits->crowds[own->visits[i].place].count, i};
        for (size_t t = 0; t < TV_MOST_KNOWN; t++)
            if (own->visits[i].place == self->telling[t]) order[i].key = 0;
    }
    TV_TRY(tv_sort_pairs(self->scratch->ctx, order, own->count));
    for (size_t i = 0; i < own->count; i++) {
        tv_visit visit = own->visits[order[i].value];
        self->facts.items[self->facts.count++] = (fact){
            visit.place, self->kind == TV_RISK_UNIQUE_LOCATION ? 1 : visit.times, (uint32_t)order[i].value};
    }
    return TV_OK;
}

/* Whoever fits all the facts fits any of them, unless ratios are allowed to be off. */
static tv_status find_floor(search *self) {
    fact *whole = self->facts.items;
    size_t count = self->facts.count;
    if (self->kind == TV_RISK_PROPORTION && self->all->settings.tolerance > 0) return TV_OK;
    if (self->kind == TV_RISK_SEQUENCE) {
        count = self->all->visits->dataset->tracks[self->person].count;
        TV_ALLOC(self->scratch, whole, count);
        for (size_t i = 0; i < count; i++)
            whole[i].place = tv_sequence_of(self->all->visits, self->person)[i];
    }
    self->floor = count_fitting(self, whole, count);
    return TV_OK;
}

static tv_status find_fewest(search *self) {
    const tv_search_space *all = self->all;
    TV_TRY(list_facts(self));
    bool of_places = self->kind == TV_RISK_UNIQUE_LOCATION || tv_counts_weights(self->kind);
    size_t known = TV_MIN((size_t)all->settings.known,
                          of_places ? self->facts.count : all->visits->dataset->tracks[self->person].count);
    void (*choose)(search *, size_t, size_t, size_t) =
        self->kind == TV_RISK_SEQUENCE ? choose_in_order : choose_among;
    choose(self, 0, 0, known);
    if (self->effort < QUICK_EFFORT || self->most_effort < QUICK_EFFORT) return TV_OK;
    /* Only a long search is worth the cost of finding where it can stop. */
    self->most_effort = MOST_EFFORT;
    TV_TRY(find_floor(self));
    choose(self, 0, 0, known);
    return TV_OK;
}

/* What the searches for one subject share. */
typedef struct {
    const tv_search_space *all;
    tv_scope *scratch;
    tv_subject *subject;
    uint32_t *telling;
    tv_witnesses *witnesses;
} inquiry;

static search search_for(const inquiry *shared, tv_risk_kind kind, size_t bound, size_t most_effort) {
    return (search){shared->all,
                    shared->scratch,
                    shared->subject->person,
                    kind,
                    .fewest = bound,
                    .floor = 1,
                    .most_effort = most_effort,
                    .telling = shared->telling,
                    .witnesses = shared->witnesses};
}

/* Knowing more can only narrow the choice, so a weaker attack's count is the `bound` of a stronger one. */
static tv_status attack(const inquiry *shared, tv_risk_kind kind, size_t bound, uint32_t *fewest) {
    search self = search_for(shared, kind, bound, QUICK_EFFORT);
    if (goes_on(&self)) TV_TRY(find_fewest(&self));
    *fewest = (uint32_t)self.fewest;
    shared->subject->risks->cut_short |= self.fewest > self.floor && self.effort >= MOST_EFFORT;
    return TV_OK;
}

tv_status tv_search_locations(const tv_search_space *cells, tv_subject *subject) {
    TV_SCOPE(scratch, cells->ctx);
    tv_witnesses witnesses;
    inquiry shared = {cells, scratch, subject, subject->telling, &witnesses};
    uint32_t *fewest = subject->risks->fewest;
    TV_TRY(tv_witnesses_new(scratch, cells->visits, subject->person, &witnesses));
    TV_TRY(attack(&shared, TV_RISK_UNIQUE_LOCATION, cells->visits->people, &fewest[TV_RISK_UNIQUE_LOCATION]));
    TV_TRY(attack(&shared, TV_RISK_LOCATION, fewest[TV_RISK_UNIQUE_LOCATION], &fewest[TV_RISK_LOCATION]));
    return attack(&shared, TV_RISK_SEQUENCE, fewest[TV_RISK_LOCATION], &fewest[TV_RISK_SEQUENCE]);
}

tv_status tv_search_weights(const tv_search_space *cells, tv_subject *subject) {
    TV_SCOPE(scratch, cells->ctx);
    inquiry shared = {cells, scratch, subject, subject->telling};
    uint32_t *fewest = subject->risks->fewest;
    for (tv_risk_kind kind = 0; kind < TV_RISK_COUNT; kind++)
        if (tv_counts_weights(kind)) TV_TRY(attack(&shared, kind, fewest[kind], &fewest[kind]));
    return TV_OK;
}

/* The attack on location and time is that on location, where each hour of a cell is a place. */
tv_status tv_search_hours(const tv_search_space *hours, tv_subject *subject) {
    TV_SCOPE(scratch, hours->ctx);
    tv_witnesses witnesses;
    inquiry shared = {hours, scratch, subject, TV_NO_PLACES, &witnesses};
    uint32_t *fewest = &subject->risks->fewest[TV_RISK_LOCATION_TIME];
    TV_TRY(tv_witnesses_new(scratch, hours->visits, subject->person, &witnesses));
    TV_TRY(attack(&shared, TV_RISK_UNIQUE_LOCATION, *fewest, fewest));
    return attack(&shared, TV_RISK_LOCATION, *fewest, fewest);
}

tv_status tv_glance_at_hours(const tv_search_space *hours, tv_subject *subject) {
    TV_SCOPE(scratch, hours->ctx);
    search self = search_for(&(inquiry){hours, scratch, subject, TV_NO_PLACES}, TV_RISK_UNIQUE_LOCATION, 2,
                             EFFORT_OF_A_GLANCE);
    TV_TRY(find_fewest(&self));
    if (self.fewest == 1) subject->risks->fewest[TV_RISK_LOCATION_TIME] = 1;
    return TV_OK;
}
