/* Trying every choice of facts against every person would be quadratic. Instead, rare places are tried first,
 * only the visitors of a choice's places are looked at, counting stops at the best count so far, and the
 * search stops at a count that nothing can beat. */
#include "audit/risks.h"

#include "audit/pairs.h"
#include "audit/witnesses.h"
#include "base/parallel.h"
#include "base/sort.h"

enum { USUAL_SEARCH = 30000, QUICK_EFFORT = 100000, MOST_EFFORT = 30000000, EFFORT_OF_A_TEST = 8 };

typedef struct {
    uint32_t place, times;

    uint32_t visit; /* its number among the person's own */
} fact;

typedef struct {
    uint32_t places[2]; /* the second is the first again for someone with only one */
} favourites;

typedef struct {
    tv_context *ctx;
    const tv_dataset *dataset;
    tv_risk_settings settings;
    tv_visits visits;
    tv_rarest_pair *pairs; /* of everyone; NULL where they are to be searched for */
    bool by_hour;
    favourites *favourites; /* only where not by hour */
    const size_t *people;
    tv_risks *risks;
} assessment;

typedef struct {
    const assessment *all;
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
    const tv_visitor *visitor = &self->all->visits.visitors[person];
    size_t matched = 0, count = self->known_count, i = tv_visit_at(visitor, self->known[0].place).first;
    tv_visit end = tv_visit_at(visitor, self->known[count - 1].place);
    if (count <= 2) return count == 1 || i < end.last;
    for (; matched < count && i + count - matched <= (size_t)end.last + 1; i++)
        matched += visitor->sequence[i] == self->known[matched].place;
    self->effort += i / 4;
    return matched == self->known_count;
}

static bool has_same_weights(const search *self, uint32_t person) {
    const tv_visitor *visitor = &self->all->visits.visitors[person];
    double known_whole = 1, their_whole = 1, tolerance = self->all->settings.tolerance;
    if (self->kind == TV_RISK_PROBABILITY) {
        known_whole = (double)self->all->dataset->tracks[self->person].count;
        their_whole = (double)self->all->dataset->tracks[person].count;
    }
    for (size_t i = 0; self->kind == TV_RISK_PROPORTION && i < self->known_count; i++) {
        known_whole = fmax(known_whole, self->known[i].times);
        their_whole = fmax(their_whole, tv_visit_at(visitor, self->known[i].place).times);
    }
    for (size_t i = 0; i < self->known_count; i++) {
        double known = self->known[i].times / known_whole;
        double theirs = tv_visit_at(visitor, self->known[i].place).times / their_whole;
        if (known < theirs - theirs * tolerance || known > theirs + theirs * tolerance) return false;
    }
    return true;
}

static bool holds(const search *self, uint32_t person, size_t index) {
    const tv_visitor *visitor = &self->all->visits.visitors[person];

    fact known = self->known[index];
    if (self->kind == TV_RISK_HOME_WORK) {
        const uint32_t *favourite = self->all->favourites[person].places;
        return known.place == favourite[0] || known.place == favourite[1];
    }

    bool asked_already = index < TV_MOST_KNOWN && known.times == 1;
    return asked_already || tv_visit_at(visitor, known.place).times >= known.times;
}

static bool counts_weights(tv_risk_kind kind) {
    return kind == TV_RISK_FREQUENCY || kind == TV_RISK_PROBABILITY || kind == TV_RISK_PROPORTION;
}

static bool fits(search *self, uint32_t person) {
    if (person == self->person) return true;
    self->effort += EFFORT_OF_A_TEST;
    if (counts_weights(self->kind)) return has_same_weights(self, person);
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
    uint32_t places[TV_MOST_KNOWN];
    tv_visitor_query query = {places, TV_MIN(count, (size_t)TV_MOST_KNOWN), test_person, self};
    for (size_t i = 0; i < query.place_count; i++) places[i] = known[i].place;
    self->known = known, self->known_count = count;
    size_t found = tv_count_visitors(&self->all->visits, &query, self->fewest);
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
    bool whole = counts_weights(self->kind);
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
    const tv_visitor *own = &self->all->visits.visitors[self->person];
    size_t fixes = self->all->dataset->tracks[self->person].count;
    if (!left) try_choice(self, depth);
    for (size_t i = 0; left && i < self->facts.count && goes_on(self); i++) {
        tv_visit visit = own->visits[self->facts.items[i].visit];
        if (visit.last < from) continue;
        size_t at = left == 1 ? visit.last : TV_MAX(from, visit.first);
        for (; own->sequence[at] != visit.place; at++) self->effort++;
        self->chosen[depth] = self->facts.items[i];
        if (at + left <= fixes) choose_in_order(self, at + 1, depth + 1, left - 1);
    }
}

/* ---- The facts of one person ---- */

/* Rare places first, and before even those, the ones that proved most telling together. */
static tv_status list_facts(search *self) {
    const tv_visitor *own = &self->all->visits.visitors[self->person];
    tv_pair *order;
    TV_ALLOC(self->scratch, order, own->count);
    TV_RESERVE(self->scratch, self->facts, own->count);
    for (size_t i = 0; i < own->count; i++) {
        order[i] = (tv_pair){self->all->visits.crowds[own->visits[i].place].count, i};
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
        count = self->all->dataset->tracks[self->person].count;
        TV_ALLOC(self->scratch, whole, count);
        for (size_t i = 0; i < count; i++)
            whole[i].place = self->all->visits.visitors[self->person].sequence[i];
    }
    self->floor = count_fitting(self, whole, count);
    return TV_OK;
}

static tv_status find_fewest(search *self) {
    const assessment *all = self->all;
    if (self->kind == TV_RISK_HOME_WORK) {
        const uint32_t *places = all->favourites[self->person].places;
        self->fewest = count_fitting(self, (fact[]){{places[0]}, {places[1]}}, 2);
        return TV_OK;
    }
    TV_TRY(list_facts(self));

    bool of_places = self->kind == TV_RISK_UNIQUE_LOCATION || counts_weights(self->kind);
    size_t known = TV_MIN((size_t)all->settings.known,
                          of_places ? self->facts.count : all->dataset->tracks[self->person].count);
    void (*choose)(search *, size_t, size_t, size_t) =
        self->kind == TV_RISK_SEQUENCE ? choose_in_order : choose_among;
    choose(self, 0, 0, known);
    if (self->effort < QUICK_EFFORT) return TV_OK;
    /* Only a long search is worth the cost of finding where it can stop. */
    self->most_effort = MOST_EFFORT;
    TV_TRY(find_floor(self));
    choose(self, 0, 0, known);
    return TV_OK;
}

/* What the searches for one person share. */
typedef struct {
    const assessment *all;
    tv_scope *scratch;
    size_t person;
    tv_risks *risks;
    tv_witnesses witnesses;
    uint32_t telling[TV_MOST_KNOWN];
} inquiry;

/* Knowing more can only narrow the choice, so a weaker attack's count is the `bound` of a stronger one. */
static tv_status attack(inquiry *shared, tv_risk_kind kind, size_t bound, uint32_t *fewest) {
    search self = {shared->all,
                   shared->scratch,
                   shared->person,
                   kind,
                   .fewest = bound,
                   .floor = 1,
                   .most_effort = QUICK_EFFORT,
                   .telling = shared->telling};
    if (kind != TV_RISK_HOME_WORK && !counts_weights(kind)) self.witnesses = &shared->witnesses;
    if (goes_on(&self)) TV_TRY(find_fewest(&self));
    *fewest = (uint32_t)self.fewest;
    shared->risks->cut_short |= self.fewest > self.floor && self.effort >= MOST_EFFORT;
    return TV_OK;
}

static tv_status attack_visits(inquiry *shared, uint32_t *fewest) {
    if (shared->all->pairs) {
        const tv_rarest_pair *pair = &shared->all->pairs[shared->person];
        fewest[TV_RISK_UNIQUE_LOCATION] = pair->distinct, fewest[TV_RISK_LOCATION] = pair->with_repeats;
        fewest[TV_RISK_SEQUENCE] = pair->in_order;
        memcpy(shared->telling, pair->places, sizeof pair->places);
        return TV_OK;
    }
    TV_TRY(attack(shared, TV_RISK_UNIQUE_LOCATION, shared->all->visits.people,
                  &fewest[TV_RISK_UNIQUE_LOCATION]));
    TV_TRY(attack(shared, TV_RISK_LOCATION, fewest[TV_RISK_UNIQUE_LOCATION], &fewest[TV_RISK_LOCATION]));
    return attack(shared, TV_RISK_SEQUENCE, fewest[TV_RISK_LOCATION], &fewest[TV_RISK_SEQUENCE]);
}

static tv_status attack_places(inquiry *shared) {
    uint32_t *fewest = shared->risks->fewest;
    TV_TRY(attack_visits(shared, fewest));
    for (tv_risk_kind kind = 0; kind < TV_RISK_COUNT; kind++)
        if (counts_weights(kind))
            TV_TRY(attack(shared, kind, fewest[TV_RISK_UNIQUE_LOCATION], &fewest[kind]));
    fewest[TV_RISK_LOCATION_TIME] = fewest[TV_RISK_LOCATION];
    return attack(shared, TV_RISK_HOME_WORK, shared->all->visits.people, &fewest[TV_RISK_HOME_WORK]);
}

/* The attack on location and time is that on location, where each hour of a cell is a place. */
static tv_status attack_hours(inquiry *shared) {
    uint32_t *fewest = &shared->risks->fewest[TV_RISK_LOCATION_TIME];
    TV_TRY(attack(shared, TV_RISK_UNIQUE_LOCATION, *fewest, fewest));
    return attack(shared, TV_RISK_LOCATION, *fewest, fewest);
}

static tv_status assess_people(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const assessment *all = data;
    for (size_t i = begin; i < end; i++) {
        if (all->by_hour && all->risks[i].fewest[TV_RISK_LOCATION_TIME] == 1) continue;
        TV_SCOPE(scratch, all->ctx);
        inquiry shared = {all, scratch, all->people[i], &all->risks[i]};
        for (size_t t = 0; t < TV_MOST_KNOWN; t++) shared.telling[t] = TV_NONE;
        TV_TRY(tv_witnesses_new(scratch, &all->visits, shared.person, &shared.witnesses));
        TV_TRY(all->by_hour ? attack_hours(&shared) : attack_places(&shared));
        TV_TRY(tv_check_cancelled(all->ctx));
    }
    return TV_OK;
}

/* Among equals, the place further south, and then further west. */
static favourites favourites_of(const tv_visitor *visitor) {
    tv_visit first = {0}, second = {0};
    for (const tv_visit *visit = visitor->visits; visit < visitor->visits + visitor->count; visit++) {
        if (visit->times > first.times)
            second = first, first = *visit;
        else if (visit->times > second.times)
            second = *visit;
    }
    return (favourites){{first.place, second.times ? second.place : first.place}};
}

static tv_status assess_by_place(assessment all, size_t count) {
    TV_SCOPE(scope, all.ctx);
    TV_TRY(tv_index_visits(scope, all.dataset, (tv_resolution){all.settings.cell}, NULL, &all.visits));
    if (all.settings.known == 2 && tv_pairs_effort(&all.visits) < (double)count * USUAL_SEARCH) {
        TV_ALLOC(scope, all.pairs, all.dataset->people);
        TV_TRY(tv_find_rarest_pairs(all.ctx, &all.visits, all.pairs));
    }
    TV_ALLOC(scope, all.favourites, all.dataset->people);
    for (size_t person = 0; person < all.dataset->people; person++)
        all.favourites[person] = favourites_of(&all.visits.visitors[person]);
    return tv_parallel(all.ctx, count, 0, assess_people, &all);
}

/* Only for the people whom their places alone do not single out. */
static tv_status assess_by_hour(assessment all, size_t count) {
    TV_SCOPE(scope, all.ctx);
    tv_grid grid = tv_grid_new((tv_resolution){all.settings.cell, TV_HOUR});
    tv_interner watched = tv_interner_new(scope);
    for (size_t i = 0; i < count; i++) {
        if (all.risks[i].fewest[TV_RISK_LOCATION] == 1) continue;
        tv_track track = all.dataset->tracks[all.people[i]];
        for (uint64_t fix = 0, last = 0, key; fix < track.count; fix++, last = key) {
            key = tv_grid_key(&grid, track.time[fix], track.position[fix]);
            if (!fix || key != last) TV_TRY(tv_intern(&watched, &key, sizeof key, &(uint32_t){0}));
        }
    }
    if (!watched.count) return TV_OK;
    all.by_hour = true;
    TV_TRY(tv_index_visits(scope, all.dataset, grid.resolution, &watched, &all.visits));
    return tv_parallel(all.ctx, count, 0, assess_people, &all);
}

tv_status tv_assess_risks(tv_context *ctx, const tv_dataset *dataset, tv_risk_settings settings,
                          const size_t *people, size_t count, tv_risks *risks) {
    assessment all = {ctx, dataset, settings, .people = people, .risks = risks};
    TV_TRY(assess_by_place(all, count));
    return assess_by_hour(all, count);
}
