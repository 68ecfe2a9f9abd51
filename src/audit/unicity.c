/* Everyone is read once, and held against all trials. A trial waits at one place that its next rival must
 * have, and moves on to a place that a visitor lacks. So it soon rests where few people come. */
#include "audit/unicity.h"

#include "audit/grid.h"
#include "base/parallel.h"
#include "base/rng.h"
#include "base/word_map.h"

enum { TRIALS = 2500, MOST_PLACES = TRIALS * TV_MOST_KNOWN, FILTER_BITS = 18 };

typedef struct {
    uint32_t owner, count, places[TV_MOST_KNOWN];
} trial;

/* One worker's view. People and trials are held as one more than their number, so that 0 is none. */
typedef struct {
    uint32_t latest_visitor[MOST_PLACES], first_waiting[MOST_PLACES], next_waiting[TRIALS];
    uint32_t visited[MOST_PLACES + 1], visited_count; /* by the person in hand */
    uint8_t matched[TRIALS];                          /* how many of the first places one rival had */
} watch;

typedef struct {
    const tv_dataset *dataset;
    tv_resolution resolution;
    tv_word_map places;
    uint64_t filter[(1 << FILTER_BITS) / 64]; /* a key whose bit is clear is not among the places */
    trial trials[TRIALS];
    watch *watches;
} experiment;

static size_t filter_bit(uint64_t key) {
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - FILTER_BITS);
}

static int64_t slot_start(const experiment *work, int64_t time) {
    return tv_floor_divide(time, work->resolution.slot) * work->resolution.slot;
}

static tv_status draw_trial(experiment *work, tv_rng *rng, tv_grid *grid, trial *drawn) {
    drawn->owner = (uint32_t)tv_rng_below(rng, work->dataset->people);
    tv_track track = work->dataset->tracks[drawn->owner];
    size_t fixes[TV_MOST_KNOWN];
    while (drawn->count < TV_MIN(track.count, (size_t)TV_MOST_KNOWN)) {
        size_t fix = fixes[drawn->count] = tv_rng_below(rng, track.count), first = 0;
        while (fixes[first] != fix) first++;
        if (first < drawn->count) continue;
        uint64_t key =
            tv_grid_cell(grid, track.position[fix]) ^ tv_mix((uint64_t)slot_start(work, track.time[fix]));
        work->filter[filter_bit(key) / 64] |= UINT64_C(1) << filter_bit(key) % 64;
        TV_TRY(tv_word_add(&work->places, key, 0, &drawn->places[drawn->count++]));
    }
    return TV_OK;
}

static void wait_at(watch *self, uint32_t trial_after, uint32_t place) {
    self->next_waiting[trial_after - 1] = self->first_waiting[place];
    self->first_waiting[place] = trial_after;
}

/* `keys` holds the cells of a block of fixes. Leaves the keys that may be places, and gives their number. */
static size_t sift(const experiment *work, const int64_t *time, uint64_t *keys, size_t count) {
    size_t kept = 0;
    uint64_t last = 0;
    for (size_t i = 0; i < count;) {
        int64_t start = slot_start(work, time[i]), end = start + work->resolution.slot;
        for (uint64_t salt = tv_mix((uint64_t)start); i < count && time[i] < end; i++) {
            uint64_t key = keys[i] ^ salt;
            keys[kept] = key;
            kept += (work->filter[filter_bit(key) / 64] >> filter_bit(key) % 64) & (!i | (key != last));
            last = key;
        }
    }
    return kept;
}

static void note_visits(const experiment *work, watch *self, tv_grid *grid, uint32_t person) {
    tv_track track = work->dataset->tracks[person];
    self->visited_count = 0;
    for (size_t from = 0; from < track.count; from += TV_GRID_BLOCK) {
        uint64_t keys[TV_GRID_BLOCK];
        size_t count = TV_MIN(track.count - from, (size_t)TV_GRID_BLOCK);
        tv_grid_cells(grid, track.position + from, count, keys);
        count = sift(work, track.time + from, keys, count);
        for (size_t i = 0; i < count; i++) {
            uint32_t place = tv_word_find(&work->places, keys[i], 0);
            if (place == TV_NONE) continue;
            self->visited[self->visited_count] = place;
            self->visited_count += self->latest_visitor[place] != person + 1;
            self->latest_visitor[place] = person + 1;
        }
    }
}

static void challenge_trials_at(const experiment *work, watch *self, uint32_t place, uint32_t person) {
    uint32_t waiting = self->first_waiting[place];
    self->first_waiting[place] = 0;
    for (uint32_t next; waiting; waiting = next) {
        next = self->next_waiting[waiting - 1];
        const trial *one = &work->trials[waiting - 1];
        uint8_t had = 0, *matched = &self->matched[waiting - 1];
        while (person != one->owner && had < one->count &&
               self->latest_visitor[one->places[had]] == person + 1)
            had++;
        *matched = TV_MAX(*matched, had);
        if (had < one->count) wait_at(self, waiting, one->places[had]);
    }
}

static tv_status watch_people(void *data, size_t begin, size_t end, int worker) {
    const experiment *work = data;
    watch *self = &work->watches[worker];
    tv_grid grid = tv_grid_new(work->resolution.metres);
    for (uint32_t person = (uint32_t)begin; person < end; person++) {
        note_visits(work, self, &grid, person);
        for (size_t i = 0; i < self->visited_count; i++)
            challenge_trials_at(work, self, self->visited[i], person);
    }
    return TV_OK;
}

tv_status tv_measure_unicity(tv_context *ctx, const tv_dataset *dataset, tv_resolution resolution,
                             tv_share singled_out[TV_MOST_KNOWN]) {
    TV_SCOPE(scope, ctx);
    experiment *work;
    TV_ALLOC(scope, work, 1);
    TV_ALLOC(scope, work->watches, (size_t)ctx->threads);
    work->dataset = dataset, work->resolution = resolution, work->places = tv_word_map_new(scope);
    tv_grid grid = tv_grid_new(resolution.metres);
    tv_rng rng = tv_rng_new(0, 0);
    for (uint32_t t = 0; t < TRIALS; t++) {
        TV_TRY(draw_trial(work, &rng, &grid, &work->trials[t]));
        for (int w = 0; w < ctx->threads; w++) wait_at(&work->watches[w], t + 1, work->trials[t].places[0]);
    }
    TV_TRY(tv_parallel(ctx, dataset->people, 0, watch_people, work));
    for (size_t n = 0; n < TV_MOST_KNOWN; n++) singled_out[n] = (tv_share){.sampled = true};
    for (size_t t = 0; t < TRIALS; t++) {
        size_t matched = 0;
        for (int w = 0; w < ctx->threads; w++) matched = TV_MAX(matched, work->watches[w].matched[t]);
        for (size_t n = 0; n < TV_MOST_KNOWN; n++)
            tv_share_count(&singled_out[n], matched < TV_MIN(n + 1, work->trials[t].count));
    }
    return TV_OK;
}
