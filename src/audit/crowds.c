#include "audit/crowds.h"

#include "base/parallel.h"

/* A crowd of at least one person in this many is also kept as a set of bits. */
enum { SET_FROM_ONE_IN = 128, MOST_PARTS = 8 };

/* Each part is a run of people that fills whole words of a set. */
typedef struct {
    tv_visits *visits;
    size_t part_size;
    uint32_t *counts; /* by part and then by place; later, where in the crowd the part goes on */
} gathering;

static tv_status count_part(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const gathering *work = data;
    uint32_t *counts = work->counts + begin / work->part_size * work->visits->places;
    for (const tv_visitor *one = work->visits->visitors + begin; one < work->visits->visitors + end; one++)
        for (size_t i = 0; i < one->count; i++) counts[one->visits[i].place]++;
    return TV_OK;
}

static tv_status enter_part(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const gathering *work = data;
    uint32_t *next = work->counts + begin / work->part_size * work->visits->places;
    for (uint32_t person = (uint32_t)begin; person < end; person++) {
        tv_visitor one = work->visits->visitors[person];
        for (size_t i = 0; i < one.count; i++) {
            const tv_crowd *crowd = &work->visits->crowds[one.visits[i].place];
            uint32_t at = next[one.visits[i].place]++;
            crowd->people[at] = person;
            if (crowd->times) crowd->times[at] = one.visits[i].times;
            if (crowd->bits) crowd->bits[person / 64] |= UINT64_C(1) << person % 64;
        }
    }
    return TV_OK;
}

static tv_status make_room(tv_scope *scope, const gathering *work, size_t parts) {
    tv_visits *visits = work->visits;
    size_t total = 0, sets = 0, words = (visits->people + 63) / 64;
    size_t many = TV_MAX(visits->people / SET_FROM_ONE_IN, 2);
    TV_ALLOC(scope, visits->crowds, visits->places);
    for (size_t place = 0; place < visits->places; place++) {
        uint32_t count = 0;
        for (size_t part = 0; part < parts; part++) {
            uint32_t *of_part = &work->counts[part * visits->places + place], more = *of_part;
            *of_part = count, count += more;
        }
        visits->crowds[place].count = count;
        total += count, sets += count >= many;
    }
    uint32_t *people, *times = NULL;
    uint64_t *bits;
    TV_ALLOC(scope, people, total);
    if (visits->sequences) TV_ALLOC(scope, times, total);
    TV_ALLOC(scope, bits, sets * words);
    for (tv_crowd *crowd = visits->crowds; crowd < visits->crowds + visits->places; crowd++) {
        crowd->people = people, people += crowd->count;
        if (times) crowd->times = times, times += crowd->count;
        if (crowd->count >= many) crowd->bits = bits, bits += words;
    }
    return TV_OK;
}

tv_status tv_gather_crowds(tv_scope *scope, tv_visits *visits) {
    TV_SCOPE(scratch, scope->ctx);
    size_t parts = (size_t)TV_MIN(scope->ctx->threads, MOST_PARTS);
    gathering work = {visits, (visits->people / parts / 64 + 1) * 64};
    TV_ALLOC(scratch, work.counts, parts * visits->places);
    TV_TRY(tv_parallel(scope->ctx, visits->people, work.part_size, count_part, &work));
    TV_TRY(make_room(scope, &work, parts));
    return tv_parallel(scope->ctx, visits->people, work.part_size, enter_part, &work);
}

static bool is_among(const tv_crowd *crowd, size_t *from, uint32_t person) {
    return crowd->bits ? crowd->bits[person / 64] >> person % 64 & 1 : tv_seek_person(crowd, from, person);
}

/* The first crowd is the smallest. */
static size_t count_by_list(const tv_crowd *crowds, tv_visitor_query *query, size_t enough) {
    size_t found = 0, at = 0, from[TV_MOST_KNOWN] = {0};
    for (; at < crowds->count && found < enough; at++) {
        size_t i = 1;
        while (i < query->place_count && is_among(&crowds[i], &from[i], crowds->people[at])) i++;
        found += i == query->place_count && query->test(query->data, crowds->people[at]);
    }
    query->effort += at + found;
    return found;
}

static size_t count_by_sets(const tv_crowd *crowds, size_t people, tv_visitor_query *query, size_t enough) {
    size_t found = 0, at = 0;
    const uint64_t *first = crowds[0].bits, *last = crowds[query->place_count - 1].bits;
    for (; 64 * at < people && found < enough; at++) {
        uint64_t common = first[at] & last[at];
        if (!common) continue;
        for (size_t i = 1; i + 1 < query->place_count; i++) common &= crowds[i].bits[at];
        for (; common && found < enough; common &= common - 1)
            found += query->test(query->data, (uint32_t)(64 * at) + (uint32_t)__builtin_ctzll(common));
    }
    query->effort += at + found;
    return found;
}

size_t tv_count_visitors(const tv_visits *visits, tv_visitor_query *query, size_t enough) {
    tv_crowd crowds[TV_MOST_KNOWN] = {visits->crowds[query->places[0]]};
    for (size_t i = 1; i < query->place_count; i++) {
        tv_crowd next = visits->crowds[query->places[i]];
        crowds[i] = next.count < crowds[0].count ? crowds[0] : next;
        if (next.count < crowds[0].count) crowds[0] = next;
    }
    return crowds[0].bits ? count_by_sets(crowds, visits->people, query, enough)
                          : count_by_list(crowds, query, enough);
}
