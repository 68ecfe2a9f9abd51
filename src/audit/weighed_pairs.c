/* For each place, the hub, its visitors are sorted into groups: by a later place, by their fixes at both, and
 * by their fixes in all. The groups that look alike to an attack are then added up. */
#include "audit/pairs.h"
#include "base/parallel.h"

enum { KINDS = 3 };
static const tv_risk_kind KIND[KINDS] = {TV_RISK_FREQUENCY, TV_RISK_PROBABILITY, TV_RISK_PROPORTION};

typedef struct {
    uint32_t place, times, times_at_hub, fixes;
    uint32_t people;
    bool has_subject;
    uint32_t alike[KINDS]; /* people, of this group and others */
} group;

typedef struct {
    uint32_t subject, group;
} question;

typedef struct {
    tv_scope *scope;
    uint32_t *asked_at; /* for each place, one more than the latest hub with which a subject has it */
    TV_VECTOR(group) groups;
    TV_VECTOR(question) questions;
    TV_VECTOR(uint32_t) look_of_group;
    TV_VECTOR(uint32_t) people_of_look;
    char apart[64]; /* from the next worker's line of the cache */
} counter;

typedef struct {
    const tv_visits *visits;
    uint32_t *subject_after;
    bool *visited;
    counter *workers;
    _Atomic uint32_t (*fewest)[KINDS]; /* of each subject */
} counting;

/* The hub pairs with itself for a subject who has no other place. */
static void note_what_is_asked(const counting *work, counter *self, uint32_t hub) {
    const tv_crowd *crowd = &work->visits->crowds[hub];
    for (size_t i = 0; i < crowd->count; i++) {
        if (!work->subject_after[crowd->people[i]]) continue;
        const tv_visitor *own = &work->visits->visitors[crowd->people[i]];
        for (const tv_visit *visit = tv_visit_at(own, hub) + (own->count > 1);
             visit < own->visits + own->count; visit++)
            self->asked_at[visit->place] = hub + 1;
    }
}

static tv_status classify(const counting *work, counter *self, uint32_t hub) {
    TV_SCOPE(scratch, self->scope->ctx);
    const tv_visits *visits = work->visits;
    const tv_crowd *crowd = &visits->crowds[hub];
    tv_word_map at_hub_and_in_all = tv_word_map_new(scratch), known = tv_word_map_new(scratch);
    self->groups.count = self->questions.count = 0;
    for (size_t i = 0; i < crowd->count; i++) {
        tv_prefetch_visitors(visits, crowd, i);
        uint32_t person = crowd->people[i], after = work->subject_after[person], counts, number;
        tv_visitor one = visits->visitors[person];
        const tv_visit *at_hub = tv_visit_at(&one, hub), *end = one.visits + one.count;
        uint32_t fixes = 0; /* as in the track, which would be one more miss of the cache */
        for (const tv_visit *visit = one.visits; visit < end; visit++) fixes += visit->times;
        TV_TRY(tv_word_add(&at_hub_and_in_all, fixes, at_hub->times, &counts));
        for (const tv_visit *visit = at_hub; visit < end; visit++) {
            if (self->asked_at[visit->place] != hub + 1) continue;
            TV_TRY(tv_word_add(&known, (uint64_t)visit->times << 32 | visit->place, counts, &number));
            if (number == self->groups.count)
                TV_PUSH(self->scope, self->groups, (group){visit->place, visit->times, at_hub->times, fixes});
            self->groups.items[number].people++;
            if (!after || (visit == at_hub && one.count > 1)) continue;
            self->groups.items[number].has_subject = true;
            TV_PUSH(self->scope, self->questions, (question){after - 1, number});
        }
    }
    return TV_OK;
}

/* What an attack knows of a group. */
typedef struct {
    uint64_t place;
    double weight, weight_at_hub;
} look;

static look look_of(const group *one, tv_risk_kind kind) {
    double whole = kind == TV_RISK_FREQUENCY     ? 1
                   : kind == TV_RISK_PROBABILITY ? one->fixes
                                                 : TV_MAX(one->times, one->times_at_hub);
    return (look){one->place, one->times / whole, one->times_at_hub / whole};
}

static tv_status add_up(counter *self, size_t kind) {
    TV_SCOPE(scratch, self->scope->ctx);
    tv_interner looks = tv_interner_new(scratch);
    group *groups = self->groups.items;
    size_t count = self->groups.count;
    TV_RESERVE(self->scope, self->look_of_group, count);
    TV_RESERVE(self->scope, self->people_of_look, count);
    uint32_t *number = self->look_of_group.items, *people = self->people_of_look.items;
    for (size_t c = 0; c < count; c++) {
        people[c] = 0;
        if (!groups[c].has_subject) continue;
        look seen = look_of(&groups[c], KIND[kind]);
        TV_TRY(tv_intern(&looks, &seen, sizeof seen, &number[c]));
    }
    for (size_t c = 0; c < count; c++) {
        look seen = look_of(&groups[c], KIND[kind]);
        if (!groups[c].has_subject) number[c] = tv_interner_find(&looks, &seen, sizeof seen);
        if (number[c] != TV_NONE) people[number[c]] += groups[c].people;
    }
    for (size_t c = 0; c < count; c++)
        if (groups[c].has_subject) groups[c].alike[kind] = people[number[c]];
    return TV_OK;
}

static void lower(_Atomic uint32_t *least, uint32_t found) {
    uint32_t held = *least;
    while (found < held && !atomic_compare_exchange_weak(least, &held, found)) continue;
}

static tv_status count_hubs(void *data, size_t begin, size_t end, int worker) {
    const counting *work = data;
    counter *self = &work->workers[worker];
    if (!self->asked_at) TV_ALLOC(self->scope, self->asked_at, work->visits->places);
    for (uint32_t hub = (uint32_t)begin; hub < end; hub++) {
        if (!work->visited[hub]) continue;
        note_what_is_asked(work, self, hub);
        TV_TRY(classify(work, self, hub));
        for (size_t kind = 0; kind < KINDS; kind++) TV_TRY(add_up(self, kind));
        for (size_t i = 0; i < self->questions.count; i++) {
            question asked = self->questions.items[i];
            for (size_t kind = 0; kind < KINDS; kind++)
                lower(&work->fewest[asked.subject][kind], self->groups.items[asked.group].alike[kind]);
        }
    }
    return TV_OK;
}

tv_status tv_count_weighed_pairs(tv_context *ctx, const tv_visits *visits, tv_subjects subjects) {
    TV_SCOPE(scope, ctx);
    counting work = {visits};
    TV_TRY(tv_mark_subjects(scope, visits, subjects, &work.subject_after, &work.visited));
    TV_ALLOC(scope, work.workers, (size_t)ctx->threads);
    TV_ALLOC(scope, work.fewest, subjects.count);
    for (int w = 0; w < ctx->threads; w++) work.workers[w].scope = scope;
    for (size_t s = 0; s < subjects.count; s++)
        for (size_t kind = 0; kind < KINDS; kind++)
            atomic_init(&work.fewest[s][kind], subjects.items[s]->risks->fewest[KIND[kind]]);
    TV_TRY(tv_parallel(ctx, visits->places, visits->places / 512 + 1, count_hubs, &work));
    for (size_t s = 0; s < subjects.count; s++)
        for (size_t kind = 0; kind < KINDS; kind++)
            subjects.items[s]->risks->fewest[KIND[kind]] = work.fewest[s][kind];
    return TV_OK;
}
