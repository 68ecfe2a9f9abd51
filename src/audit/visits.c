#include "audit/visits.h"

#include "base/parallel.h"
#include "base/sort.h"

/* A crowd of at least one person in this many is also kept as a set of bits. */
enum { SET_FROM_ONE_IN = 256, FILTER_BITS = 1 << 18, RECENT_KEYS = 1 << 12 };

typedef struct {
    tv_interner keys;
    uint32_t *place_of_key; /* by this worker's own numbers */
    tv_visit *latest;       /* at each place; with no times between people */
    TV_VECTOR(tv_pair) seen;
    struct {
        uint64_t key;
        uint32_t number_after;
    } recent[RECENT_KEYS]; /* spares most look-ups in `keys` */
} indexer;

typedef struct {
    tv_scope *scope, *scratch;
    const tv_dataset *dataset;
    tv_resolution resolution;
    const tv_interner *watched;
    uint64_t *filter; /* a key whose bit is clear is not watched */
    indexer *workers;
    int *worker_of; /* each person */
    tv_visits *visits;
} indexing;

static size_t spread(uint64_t key, size_t size) {
    return (key * UINT64_C(0x9e3779b97f4a7c15) >> 40) % size;
}
static bool has_bit(const uint64_t *bits, size_t at) {
    return bits[at / 64] >> at % 64 & 1;
}
static void set_bit(uint64_t *bits, size_t at) {
    bits[at / 64] |= UINT64_C(1) << at % 64;
}
static uint64_t key_at(const tv_interner *keys, size_t number) {
    uint64_t key;
    memcpy(&key, tv_interner_key(keys, number).bytes, sizeof key);
    return key;
}

static tv_status number_fixes(void *data, size_t begin, size_t end, int worker) {
    const indexing *work = data;
    indexer *self = &work->workers[worker];
    tv_grid grid = tv_grid_new(work->resolution);
    for (size_t person = begin; person < end; person++) {
        tv_track track = work->dataset->tracks[person];
        uint32_t *sequence = work->visits->visitors[person].sequence;
        work->worker_of[person] = worker;
        for (size_t i = 0; i < track.count; i++) {
            uint64_t key = tv_grid_key(&grid, track.time[i], track.position[i]);
            size_t slot = spread(key, RECENT_KEYS);
            if (self->recent[slot].key != key || !self->recent[slot].number_after) {
                TV_TRY(tv_intern(&self->keys, &key, sizeof key, &sequence[i]));
                self->recent[slot].key = key, self->recent[slot].number_after = sequence[i] + 1;
            }
            sequence[i] = self->recent[slot].number_after - 1;
        }
    }
    return TV_OK;
}

/* Each worker numbers the keys that it meets, and then all agree on one order. */
static tv_status number_places(indexing *work) {
    tv_context *ctx = work->scope->ctx;
    const tv_table *table = &work->dataset->table;
    uint32_t *sequences;
    TV_ALLOC(work->scope, sequences, table->point_count);
    TV_ALLOC(work->scratch, work->worker_of, table->person_count);
    for (size_t person = 0; person < table->person_count; person++)
        work->visits->visitors[person].sequence = sequences + table->person_start[person];
    for (int w = 0; w < ctx->threads; w++) work->workers[w].keys = tv_interner_new(work->scratch);
    TV_TRY(tv_parallel(ctx, table->person_count, 0, number_fixes, work));

    TV_VECTOR(tv_pair) keys = {0};
    for (int w = 0; w < ctx->threads; w++) {
        indexer *self = &work->workers[w];
        TV_ALLOC(work->scratch, self->place_of_key, self->keys.count);
        for (size_t i = 0; i < self->keys.count; i++)
            TV_PUSH(work->scratch, keys, (tv_pair){key_at(&self->keys, i), (uint64_t)w << 32 | i});
    }
    TV_TRY(tv_sort_pairs(ctx, keys.items, keys.count));
    for (size_t i = 0; i < keys.count; i++) {
        tv_pair key = keys.items[i];
        work->visits->places += !i || key.key != keys.items[i - 1].key;
        work->workers[key.value >> 32].place_of_key[(uint32_t)key.value] = (uint32_t)work->visits->places - 1;
    }
    return TV_OK;
}

static tv_status watch_places(indexing *work) {
    TV_ALLOC(work->scratch, work->filter, FILTER_BITS / 64);
    work->visits->places = work->watched->count;
    for (size_t i = 0; i < work->watched->count; i++)
        set_bit(work->filter, spread(key_at(work->watched, i), FILTER_BITS));
    return TV_OK;
}

static inline void note(indexer *self, uint32_t place, size_t fix) {
    tv_visit *visit = &self->latest[place];
    visit->last = (uint32_t)fix;
    if (visit->times++) return;
    visit->place = place, visit->first = (uint32_t)fix;
    self->seen.items[self->seen.count++].key = place;
}

static void note_watched(const indexing *work, indexer *self, tv_grid *grid, tv_track track) {
    uint64_t last = 0;
    uint32_t place = TV_NONE;
    for (size_t i = 0; i < track.count; i++) {
        uint64_t key = tv_grid_key(grid, track.time[i], track.position[i]);
        if (!has_bit(work->filter, spread(key, FILTER_BITS))) continue;
        if (key != last || place == TV_NONE) place = tv_interner_find(work->watched, &key, sizeof key);
        if (place != TV_NONE) note(self, place, i);
        last = key;
    }
}

static tv_status list_visits(void *data, size_t begin, size_t end, int worker) {
    const indexing *work = data;
    indexer *self = &work->workers[worker];
    tv_grid grid = tv_grid_new(work->resolution);
    if (!self->latest) TV_ALLOC(work->scratch, self->latest, work->visits->places);
    for (size_t person = begin; person < end; person++) {
        tv_visitor *visitor = &work->visits->visitors[person];
        tv_track track = work->dataset->tracks[person];
        self->seen.count = 0;
        TV_RESERVE(work->scratch, self->seen, track.count);
        if (work->watched) {
            note_watched(work, self, &grid, track);
        } else {
            const uint32_t *place_of_key = work->workers[work->worker_of[person]].place_of_key;
            for (size_t i = 0; i < track.count; i++)
                note(self, visitor->sequence[i] = place_of_key[visitor->sequence[i]], i);
        }
        if (!self->seen.count) continue;
        TV_TRY(tv_sort_pairs(work->scope->ctx, self->seen.items, self->seen.count));
        tv_visit *visits;
        TV_ALLOC(work->scope, visits, self->seen.count);
        for (size_t i = 0; i < self->seen.count; i++) {
            tv_visit *latest = &self->latest[self->seen.items[i].key];
            visits[i] = *latest;
            latest->times = 0;
        }
        visitor->visits = visits, visitor->count = self->seen.count;
    }
    return TV_OK;
}

static tv_status gather_crowds(tv_scope *scope, tv_visits *visits) {
    size_t total = 0, sets = 0, words = (visits->people + 63) / 64;
    size_t many = TV_MAX(visits->people / SET_FROM_ONE_IN, 2);
    TV_ALLOC(scope, visits->crowds, visits->places);
    for (const tv_visitor *one = visits->visitors; one < visits->visitors + visits->people;
         total += one++->count)
        for (size_t i = 0; i < one->count; i++) sets += ++visits->crowds[one->visits[i].place].count == many;
    uint32_t *people;
    uint64_t *bits;
    TV_ALLOC(scope, people, total);
    TV_ALLOC(scope, bits, sets * words);
    for (tv_crowd *crowd = visits->crowds; crowd < visits->crowds + visits->places; crowd++) {
        size_t count = crowd->count;
        *crowd = (tv_crowd){people, count >= many ? bits : NULL};
        people += count;
        bits += crowd->bits ? words : 0;
    }
    for (uint32_t person = 0; person < visits->people; person++)
        for (size_t i = 0; i < visits->visitors[person].count; i++) {
            tv_crowd *crowd = &visits->crowds[visits->visitors[person].visits[i].place];
            crowd->people[crowd->count++] = person;
            if (crowd->bits) set_bit(crowd->bits, person);
        }
    return TV_OK;
}

tv_status tv_index_visits(tv_scope *scope, const tv_dataset *dataset, tv_resolution resolution,
                          const tv_interner *watched, tv_visits *visits) {
    TV_SCOPE(scratch, scope->ctx);
    indexing work = {scope, scratch, dataset, resolution, watched, .visits = visits};
    *visits = (tv_visits){dataset->people};
    TV_ALLOC(scope, visits->visitors, visits->people);
    TV_ALLOC(scratch, work.workers, (size_t)scope->ctx->threads);
    TV_TRY(watched ? watch_places(&work) : number_places(&work));
    TV_TRY(tv_parallel(scope->ctx, visits->people, 0, list_visits, &work));
    return gather_crowds(scope, visits);
}

tv_visit tv_visit_at(const tv_visitor *visitor, uint32_t place) {
    const tv_visit *visit = visitor->visits;
    if (!visitor->count) return (tv_visit){0};
    for (size_t left = visitor->count; left > 1; left -= left / 2)
        visit += visit[left / 2].place <= place ? left / 2 : 0;
    return visit->place == place ? *visit : (tv_visit){0};
}

static bool was_at_all(const tv_visits *visits, const tv_visitor_query *query, const tv_crowd *known,
                       uint32_t person) {
    for (size_t i = 0; i < query->place_count; i++) {
        const tv_crowd *crowd = &visits->crowds[query->places[i]];
        if (crowd == known) continue;
        if (crowd->bits ? !has_bit(crowd->bits, person)
                        : !tv_visit_at(&visits->visitors[person], query->places[i]).times)
            return false;
    }
    return true;
}

size_t tv_count_visitors(const tv_visits *visits, tv_visitor_query *query, size_t enough) {
    const tv_crowd *smallest = &visits->crowds[query->places[0]];
    for (size_t i = 1; i < query->place_count; i++)
        if (visits->crowds[query->places[i]].count < smallest->count)
            smallest = &visits->crowds[query->places[i]];
    size_t found = 0, at = 0;
    if (!smallest->bits)
        for (; at < smallest->count && found < enough; at++)
            found += was_at_all(visits, query, smallest, smallest->people[at]) &&
                     (!query->test || query->test(query->data, smallest->people[at]));
    else
        for (; 64 * at < visits->people && found < enough; at++) {
            uint64_t common = smallest->bits[at];
            for (size_t i = 0; i < query->place_count; i++)
                common &= visits->crowds[query->places[i]].bits[at];
            for (; common && found < enough; common &= common - 1)
                found += !query->test ||
                         query->test(query->data, (uint32_t)(64 * at) + (uint32_t)__builtin_ctzll(common));
        }
    query->effort += at + found;
    return found;
}
