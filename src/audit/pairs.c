#include "audit/pairs.h"

#include "base/parallel.h"

enum { LOCKS = 1024, LOOK_AHEAD = 4 };

/* Of the visitors of one place: how many were at another, and how many were there afterwards. */
typedef struct {
    uint32_t ever, later;
} company;

typedef struct {
    company *of_place;
    uint32_t *arrivals; /* each visitor's first fix at the place in hand */
} counter;

typedef struct {
    const tv_visits *visits;
    counter *workers;
    tv_rarest_pair *pairs;
    pthread_mutex_t locks[LOCKS];
} counting;

double tv_pairs_effort(const tv_visits *visits) {
    double effort = 0;
    for (const tv_visitor *one = visits->visitors; one < visits->visitors + visits->people; one++)
        effort += (double)one->count * (double)one->count;
    return effort;
}

static void count_company(const tv_visits *visits, uint32_t place, const counter *self) {
    const tv_crowd *crowd = &visits->crowds[place];
    for (size_t i = 0; i < crowd->count; i++) {
        const tv_visitor *one = &visits->visitors[crowd->people[i]];
        if (i + LOOK_AHEAD < crowd->count) {
            const tv_visitor *soon = &visits->visitors[crowd->people[i + LOOK_AHEAD]];
            for (size_t v = 0; v < soon->count; v += 4) __builtin_prefetch(soon->visits + v);
        }
        uint32_t arrival = self->arrivals[i] = tv_visit_at(one, place).first;
        for (const tv_visit *visit = one->visits; visit < one->visits + one->count; visit++) {
            self->of_place[visit->place].ever++;
            self->of_place[visit->place].later += visit->last > arrival;
        }
    }
}

static tv_rarest_pair rarest_with(const tv_visitor *one, uint32_t place, uint32_t arrival,
                                  const company *of_place) {
    uint64_t rarest = UINT64_MAX;
    uint32_t in_order = UINT32_MAX;
    for (const tv_visit *visit = one->visits; visit < one->visits + one->count; visit++) {
        company there = of_place[visit->place];
        rarest = TV_MIN(rarest, (uint64_t)there.ever << 32 | visit->place);
        in_order = TV_MIN(in_order, there.later | -(uint32_t)(visit->last <= arrival));
    }
    uint32_t distinct = (uint32_t)(rarest >> 32);
    uint32_t with_repeats =
        tv_visit_at(one, place).times > 1 ? TV_MIN(distinct, of_place[place].later) : distinct;
    return (tv_rarest_pair){
        distinct, with_repeats, TV_MIN(in_order, with_repeats), {place, (uint32_t)rarest}};
}

static void keep_rarer(tv_rarest_pair *best, tv_rarest_pair found) {
    if (found.distinct < best->distinct)
        best->distinct = found.distinct, memcpy(best->places, found.places, sizeof found.places);
    best->with_repeats = TV_MIN(best->with_repeats, found.with_repeats);
    best->in_order = TV_MIN(best->in_order, found.in_order);
}

static void forget_company(const tv_visits *visits, const tv_crowd *crowd, company *of_place) {
    if (crowd->count > visits->places / 64)
        return (void)memset(of_place, 0, visits->places * sizeof *of_place);
    for (size_t i = 0; i < crowd->count; i++) {
        const tv_visitor *one = &visits->visitors[crowd->people[i]];
        for (size_t v = 0; v < one->count; v++) of_place[one->visits[v].place] = (company){0};
    }
}

static tv_status count_places(void *data, size_t begin, size_t end, int worker) {
    counting *work = data;
    const counter *self = &work->workers[worker];
    for (uint32_t place = (uint32_t)begin; place < end; place++) {
        const tv_crowd *crowd = &work->visits->crowds[place];
        count_company(work->visits, place, self);
        for (size_t i = crowd->count; i-- > 0;) {
            uint32_t person = crowd->people[i];
            tv_rarest_pair found =
                rarest_with(&work->visits->visitors[person], place, self->arrivals[i], self->of_place);
            pthread_mutex_lock(&work->locks[person % LOCKS]);
            keep_rarer(&work->pairs[person], found);
            pthread_mutex_unlock(&work->locks[person % LOCKS]);
        }
        forget_company(work->visits, crowd, self->of_place);
    }
    return TV_OK;
}

tv_status tv_find_rarest_pairs(tv_context *ctx, const tv_visits *visits, tv_rarest_pair *pairs) {
    TV_SCOPE(scope, ctx);
    counting work = {visits, .pairs = pairs};
    for (size_t i = 0; i < LOCKS; i++) work.locks[i] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (size_t person = 0; person < visits->people; person++)
        pairs[person] = (tv_rarest_pair){UINT32_MAX, UINT32_MAX, UINT32_MAX};
    TV_ALLOC(scope, work.workers, (size_t)ctx->threads);
    for (counter *self = work.workers; self < work.workers + ctx->threads; self++) {
        TV_ALLOC(scope, self->of_place, visits->places);
        TV_ALLOC(scope, self->arrivals, visits->people);
    }
    return tv_parallel(ctx, visits->places, 0, count_places, &work);
}
