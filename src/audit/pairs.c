#include "audit/pairs.h"

#include "base/parallel.h"

enum { LOCKS = 1024, USUAL_SEARCH = 30000, SEARCH_PER_VISITOR = 16 };

/* Of the visitors of one place: how many were at another, and how many were there afterwards. */
typedef struct {
    uint32_t ever, later;
} company;

/* What a subject's pair has come down to, so that the lock is taken only for a better one. */
typedef struct {
    _Atomic uint64_t distinct_and_place;
    _Atomic uint32_t with_repeats, in_order;
} record;

typedef struct {
    tv_scope *scope;
    const tv_visits *visits;
    uint32_t *subject_after;
    bool *visited;
    company **of_worker;
    record *records;
    tv_rarest_pair *pairs;
    pthread_mutex_t locks[LOCKS];
} counting;

bool tv_pairs_pay(const tv_visits *visits, tv_subjects subjects) {
    double counts = 0, searches = 0;
    for (const tv_visitor *one = visits->visitors; one < visits->visitors + visits->people; one++)
        counts += (double)one->count * (double)one->count;
    for (size_t s = 0; s < subjects.count && searches <= counts; s++) {
        const tv_visitor *own = &visits->visitors[subjects.items[s]->person];
        size_t smallest = visits->people;
        for (size_t i = 0; i < own->count; i++)
            smallest = TV_MIN(smallest, visits->crowds[own->visits[i].place].count);
        searches += USUAL_SEARCH + SEARCH_PER_VISITOR * (double)own->count * (double)smallest;
    }
    return counts < searches;
}

tv_status tv_mark_subjects(tv_scope *scope, const tv_visits *visits, tv_subjects subjects,
                           uint32_t **subject_after, bool **visited) {
    TV_ALLOC(scope, *subject_after, visits->people);
    TV_ALLOC(scope, *visited, visits->places);
    for (size_t s = 0; s < subjects.count; s++) {
        const tv_visitor *own = &visits->visitors[subjects.items[s]->person];
        (*subject_after)[subjects.items[s]->person] = (uint32_t)s + 1;
        for (size_t i = 0; i < own->count; i++) (*visited)[own->visits[i].place] = true;
    }
    return TV_OK;
}

static void count_company(const tv_visits *visits, uint32_t place, company *of_place) {
    const tv_crowd *crowd = &visits->crowds[place];
    for (size_t i = 0; i < crowd->count; i++) {
        tv_prefetch_visitors(visits, crowd, i);
        tv_visitor one = visits->visitors[crowd->people[i]];
        uint32_t arrival = tv_visit_at(&one, place)->first;
        for (const tv_visit *visit = one.visits; visit < one.visits + one.count; visit++) {
            company *there = &of_place[visit->place];
            *there = (company){there->ever + 1, there->later + (visit->last > arrival)};
        }
    }
}

static tv_rarest_pair rarest_with(const tv_visitor *one, uint32_t place, const company *of_place) {
    const tv_visit *here = tv_visit_at(one, place);
    uint64_t rarest = UINT64_MAX;
    uint32_t in_order = UINT32_MAX;
    for (const tv_visit *visit = one->visits; visit < one->visits + one->count; visit++) {
        company there = of_place[visit->place];
        rarest = TV_MIN(rarest, (uint64_t)there.ever << 32 | visit->place);
        in_order = TV_MIN(in_order, there.later | -(uint32_t)(visit->last <= here->first));
    }
    uint32_t distinct = (uint32_t)(rarest >> 32);
    uint32_t with_repeats = here->times > 1 ? TV_MIN(distinct, of_place[place].later) : distinct;
    return (tv_rarest_pair){
        distinct, with_repeats, TV_MIN(in_order, with_repeats), {place, (uint32_t)rarest}};
}

/* Among equals the lower place wins, whichever thread comes first. */
static void keep_rarer(counting *work, size_t subject, tv_rarest_pair found) {
    record *best = &work->records[subject];
    uint64_t key = (uint64_t)found.distinct << 32 | found.places[0];
    if (key > best->distinct_and_place && found.with_repeats >= best->with_repeats &&
        found.in_order >= best->in_order)
        return;
    pthread_mutex_lock(&work->locks[subject % LOCKS]);
    tv_rarest_pair *pair = &work->pairs[subject];
    found.with_repeats = pair->with_repeats = TV_MIN(pair->with_repeats, found.with_repeats);
    found.in_order = pair->in_order = TV_MIN(pair->in_order, found.in_order);
    if (key < best->distinct_and_place) {
        *pair = found;
        atomic_store_explicit(&best->distinct_and_place, key, memory_order_relaxed);
    }
    atomic_store_explicit(&best->with_repeats, found.with_repeats, memory_order_relaxed);
    atomic_store_explicit(&best->in_order, found.in_order, memory_order_relaxed);
    pthread_mutex_unlock(&work->locks[subject % LOCKS]);
}

static void forget_company(const tv_visits *visits, const tv_crowd *crowd, company *of_place) {
    if (crowd->count > visits->places / 256)
        return (void)memset(of_place, 0, visits->places * sizeof *of_place);
    for (size_t i = 0; i < crowd->count; i++) {
        const tv_visitor *one = &visits->visitors[crowd->people[i]];
        for (size_t v = 0; v < one->count; v++) of_place[one->visits[v].place] = (company){0};
    }
}

static tv_status count_places(void *data, size_t begin, size_t end, int worker) {
    counting *work = data;
    const tv_visits *visits = work->visits;
    if (!work->of_worker[worker]) TV_ALLOC(work->scope, work->of_worker[worker], visits->places);
    company *of_place = work->of_worker[worker];
    for (uint32_t place = (uint32_t)begin; place < end; place++) {
        if (!work->visited[place]) continue;
        const tv_crowd *crowd = &visits->crowds[place];
        count_company(visits, place, of_place);
        for (size_t i = crowd->count; i-- > 0;) {
            uint32_t person = crowd->people[i], after = work->subject_after[person];
            if (after) keep_rarer(work, after - 1, rarest_with(&visits->visitors[person], place, of_place));
        }
        forget_company(visits, crowd, of_place);
    }
    return TV_OK;
}

tv_status tv_find_rarest_pairs(tv_context *ctx, const tv_visits *visits, tv_subjects subjects,
                               tv_rarest_pair *pairs) {
    TV_SCOPE(scope, ctx);
    counting work = {scope, visits, .pairs = pairs};
    for (size_t i = 0; i < LOCKS; i++) work.locks[i] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    TV_TRY(tv_mark_subjects(scope, visits, subjects, &work.subject_after, &work.visited));
    TV_ALLOC(scope, work.of_worker, (size_t)ctx->threads); // NOLINT(bugprone-sizeof-expression)
    TV_ALLOC(scope, work.records, subjects.count);
    for (size_t s = 0; s < subjects.count; s++) {
        pairs[s] = (tv_rarest_pair){UINT32_MAX, UINT32_MAX, UINT32_MAX};
        work.records[s] = (record){UINT64_MAX, UINT32_MAX, UINT32_MAX};
    }
    return tv_parallel(ctx, visits->places, visits->places / 512 + 1, count_places, &work);
}
