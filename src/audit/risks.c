/* Trying every choice of facts against every person would be quadratic. Instead, rare places are tried first,
 * only the visitors of a choice's places are looked at, counting stops at the best count so far, and the
 * search stops at a count that nothing can beat. */
#include "audit/risks.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { MOST_EFFORT = 30000000, EFFORT_OF_A_TEST = 8 };

typedef struct {
    uint32_t place, times;
    int64_t hour;
} fact;

typedef struct {
    uint32_t places[2]; /* the second is the first again for someone with only one */
} favourites;

typedef struct {
    tv_context *ctx;
    const tv_dataset *dataset;
    tv_risk_settings settings;
    tv_visits visits;
    favourites *favourites;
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
    size_t fewest, floor, effort;
    size_t *tried_in, rounds; /* for a sequence: by depth and visit, the latest round that tried it */
} search;

/* ---- Whether a person fits ---- */

static uint32_t times_in_hour(tv_track track, const tv_visitor *visitor, fact known) {
    uint32_t times = 0;
    for (size_t i = tv_fixes_before(track, known.hour);
         i < track.count && track.time[i] < known.hour + TV_HOUR; i++)
        times += visitor->sequence[i] == known.place;
    return times;
}

static bool follows_sequence(search *self, const uint32_t *sequence, size_t length) {
    size_t matched = 0, i = 0;
    for (; i < length && matched < self->known_count; i++)
        matched += sequence[i] == self->known[matched].place;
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
        their_whole = fmax(their_whole, tv_times_at(visitor, self->known[i].place));
    }
    for (size_t i = 0; i < self->known_count; i++) {
        double known = self->known[i].times / known_whole;
        double theirs = tv_times_at(visitor, self->known[i].place) / their_whole;
        if (known < theirs - theirs * tolerance || known > theirs + theirs * tolerance) return false;
    }
    return true;
}

static bool holds(const search *self, uint32_t person, size_t index) {
    const tv_visitor *visitor = &self->all->visits.visitors[person];
    const uint32_t *favourite = self->all->favourites[person].places;
    fact known = self->known[index];
    if (self->kind == TV_RISK_HOME_WORK) return known.place == favourite[0] || known.place == favourite[1];
    if (self->kind == TV_RISK_LOCATION_TIME)
        return times_in_hour(self->all->dataset->tracks[person], visitor, known) >= known.times;
    bool asked_already = index < TV_MOST_KNOWN && known.times == 1;
    return asked_already || tv_times_at(visitor, known.place) >= known.times;
}

static bool counts_weights(tv_risk_kind kind) {
    return kind == TV_RISK_FREQUENCY || kind == TV_RISK_PROBABILITY || kind == TV_RISK_PROPORTION;
}

static bool fits(void *data, uint32_t person) {
    search *self = data;
    if (person == self->person) return true;
    self->effort += EFFORT_OF_A_TEST;
    if (counts_weights(self->kind)) return has_same_weights(self, person);
    if (self->kind == TV_RISK_SEQUENCE)
        return follows_sequence(self, self->all->visits.visitors[person].sequence,
                                self->all->dataset->tracks[person].count);
    for (size_t i = 0; i < self->known_count; i++)
        if (!holds(self, person, i)) return false;
    return true;
}

static size_t count_fitting(search *self, const fact *known, size_t count) {
    uint32_t places[TV_MOST_KNOWN];
    tv_visitor_query query = {places, TV_MIN(count, (size_t)TV_MOST_KNOWN), fits, self};
    for (size_t i = 0; i < query.place_count; i++) places[i] = known[i].place;
    self->known = known, self->known_count = count;
    size_t found = tv_count_visitors(&self->all->visits, &query, self->fewest);
    self->effort += query.effort + EFFORT_OF_A_TEST;
    return found;
}

/* ---- Choices of facts ---- */

static bool goes_on(const search *self) {
    return self->fewest > self->floor && self->effort < MOST_EFFORT;
}

/* A fact about several fixes can be known in part, unless it is about their number. */
static void choose_among(search *self, size_t from, size_t depth, size_t left) {
    if (!left) self->fewest = count_fitting(self, self->chosen, depth);
    bool whole = counts_weights(self->kind);
    for (size_t i = from; left && i < self->facts.count && goes_on(self); i++) {
        fact next = self->facts.items[i];
        for (uint32_t used = 1; used <= (whole ? 1 : TV_MIN(next.times, left)) && goes_on(self); used++) {
            self->chosen[depth] = (fact){next.place, whole ? next.times : used, next.hour};
            choose_among(self, i + 1, depth + 1, left - used);
        }
    }
}

/* Each distinct subsequence once, by the earliest fixes that spell it. `times` numbers the person's places.
 */
static void choose_in_order(search *self, size_t from, size_t depth, size_t left) {
    if (!left) self->fewest = count_fitting(self, self->chosen, depth);
    size_t round = ++self->rounds;
    for (size_t i = from; left && i + left <= self->facts.count && goes_on(self); i++, self->effort++) {
        size_t *tried = &self->tried_in[(size_t)self->facts.items[i].times * TV_MOST_KNOWN + depth];
        if (*tried == round) continue;
        *tried = round;
        self->chosen[depth] = self->facts.items[i];
        choose_in_order(self, i + 1, depth + 1, left - 1);
    }
}

/* ---- The facts of one person ---- */

static tv_status list_sequence(search *self, tv_track track, const tv_visitor *visitor) {
    tv_interner places = tv_interner_new(self->scratch);
    for (size_t i = 0; i < track.count; i++) {
        fact *next = &self->facts.items[self->facts.count++];
        next->place = visitor->sequence[i];
        TV_TRY(tv_intern(&places, &next->place, sizeof next->place, &next->times));
    }
    TV_ALLOC(self->scratch, self->tried_in, places.count * TV_MOST_KNOWN);
    return TV_OK;
}

static tv_status list_hours(search *self, tv_track track, const tv_visitor *visitor) {
    tv_pair *fixes;
    TV_ALLOC(self->scratch, fixes, track.count);
    for (size_t i = 0; i < track.count; i++) fixes[i] = (tv_pair){visitor->sequence[i], i};
    TV_TRY(tv_sort_pairs(self->scratch->ctx, fixes, track.count));
    for (size_t i = 0; i < track.count; i++) {
        fact next = {(uint32_t)fixes[i].key, 1,
                     tv_floor_divide(track.time[fixes[i].value], TV_HOUR) * TV_HOUR};
        fact *last = i ? &self->facts.items[self->facts.count - 1] : NULL;
        if (last && last->place == next.place && last->hour == next.hour)
            last->times++;
        else
            self->facts.items[self->facts.count++] = next;
    }
    return TV_OK;
}

static tv_status put_rare_first(search *self) {
    tv_pair *order;
    fact *sorted;
    TV_ALLOC(self->scratch, order, self->facts.count);
    TV_ALLOC(self->scratch, sorted, self->facts.count);
    for (size_t i = 0; i < self->facts.count; i++)
        order[i] = (tv_pair){self->all->visits.crowds[self->facts.items[i].place].count, i};
    TV_TRY(tv_sort_pairs(self->scratch->ctx, order, self->facts.count));
    for (size_t i = 0; i < self->facts.count; i++) sorted[i] = self->facts.items[order[i].value];
    self->facts.items = sorted;
    return TV_OK;
}

static tv_status list_facts(search *self) {
    tv_track track = self->all->dataset->tracks[self->person];
    const tv_visitor *visitor = &self->all->visits.visitors[self->person];
    bool of_fixes = self->kind == TV_RISK_SEQUENCE || self->kind == TV_RISK_LOCATION_TIME;
    TV_RESERVE(self->scratch, self->facts, of_fixes ? track.count : visitor->count);
    if (self->kind == TV_RISK_SEQUENCE) return list_sequence(self, track, visitor);
    if (self->kind == TV_RISK_LOCATION_TIME) TV_TRY(list_hours(self, track, visitor));
    for (size_t i = 0; !of_fixes && i < visitor->count; i++)
        self->facts.items[self->facts.count++] = (fact){
            visitor->visits[i].place, self->kind == TV_RISK_UNIQUE_LOCATION ? 1 : visitor->visits[i].times};
    return put_rare_first(self);
}

static tv_status find_fewest(search *self) {
    const assessment *all = self->all;
    if (self->kind == TV_RISK_HOME_WORK) {
        const uint32_t *places = all->favourites[self->person].places;
        self->fewest = count_fitting(self, (fact[]){{places[0]}, {places[1]}}, 2);
        return TV_OK;
    }
    TV_TRY(list_facts(self));
    /* Whoever fits all the facts fits any of them, unless ratios are allowed to be off. */
    if (self->kind != TV_RISK_PROPORTION || all->settings.tolerance == 0)
        self->floor = count_fitting(self, self->facts.items, self->facts.count);
    bool of_places = self->kind == TV_RISK_UNIQUE_LOCATION || counts_weights(self->kind);
    size_t known = TV_MIN((size_t)all->settings.known,
                          of_places ? self->facts.count : all->dataset->tracks[self->person].count);
    (self->kind == TV_RISK_SEQUENCE ? choose_in_order : choose_among)(self, 0, 0, known);
    return TV_OK;
}

/* Knowing more can only narrow the choice, so a weaker attack's count is where a stronger one starts. */
static size_t bound_for(tv_risk_kind kind, const tv_risks *risks, size_t people) {
    if (kind == TV_RISK_UNIQUE_LOCATION || kind == TV_RISK_HOME_WORK) return people;
    bool adds_to_location = kind == TV_RISK_SEQUENCE || kind == TV_RISK_LOCATION_TIME;
    return risks->fewest[adds_to_location ? TV_RISK_LOCATION : TV_RISK_UNIQUE_LOCATION];
}

static tv_status assess_people(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const assessment *all = data;
    for (size_t i = begin; i < end; i++) {
        TV_SCOPE(scratch, all->ctx);
        tv_risks *risks = &all->risks[i];
        for (tv_risk_kind kind = 0; kind < TV_RISK_COUNT; kind++) {
            search self = {all,
                           scratch,
                           all->people[i],
                           kind,
                           .fewest = bound_for(kind, risks, all->visits.people),
                           .floor = 1};
            if (goes_on(&self)) TV_TRY(find_fewest(&self));
            risks->fewest[kind] = (uint32_t)self.fewest;
            risks->cut_short |=
                kind != TV_RISK_HOME_WORK && self.fewest > self.floor && self.effort >= MOST_EFFORT;
        }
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

tv_status tv_assess_risks(tv_context *ctx, const tv_dataset *dataset, tv_risk_settings settings,
                          const size_t *people, size_t count, tv_risks *risks) {
    TV_SCOPE(scope, ctx);
    assessment all = {ctx, dataset, settings, .people = people, .risks = risks};
    TV_TRY(tv_index_visits(scope, dataset, (tv_resolution){settings.cell}, NULL, &all.visits));
    TV_ALLOC(scope, all.favourites, dataset->people);
    for (size_t person = 0; person < dataset->people; person++)
        all.favourites[person] = favourites_of(&all.visits.visitors[person]);
    return tv_parallel(ctx, count, 0, assess_people, &all);
}
