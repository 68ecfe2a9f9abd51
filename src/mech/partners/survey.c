#include "mech/partners/survey.h"

#include <stdlib.h>

#include "base/interner.h"
#include "base/parallel.h"
#include "mech/partners/periods.h"
#include "noise/sample.h"

enum {
    PERSON = 1 << 16, /* what one person adds to all counts together, at most */
    NOISE = PERSON / 2,
    FEWEST_IN_CELL = 2 * NOISE,
    FEWEST_IN_TILE = 10 * NOISE,
    MOST_AREA_TILES = 4096, /* a larger area is mostly inside, and tells little */
};
/* In people. Counts outrank places, and places outrank lying in the area. */
static const float place_weight = 1e-3F, area_weight = 1e-4F;
static const int64_t counted_every = 10 * TV_MINUTE;

typedef struct {
    tv_scope *scope;
    tv_interner numbers;
    tv_surveyed_tiles *tiles;
} surveyor;

static tv_status tile_around(surveyor *s, tv_quad cell, tv_tile_weights **weights) {
    tv_quad tile = tv_quad_enlarged(cell, TV_TILE_SIZE);
    uint32_t number;
    TV_TRY(tv_intern(&s->numbers, &tile, sizeof tile, &number));
    if (number == s->tiles->count) TV_PUSH(s->scope, *s->tiles, (tv_tile_weights){tile});
    *weights = &s->tiles->items[number];
    return TV_OK;
}

static tv_status add_places(surveyor *s, const tv_places *places) {
    for (size_t i = 0; i < places->count; i++) {
        tv_quad cell = tv_quad_at(places->items[i].position, 0);
        tv_tile_weights *weights;
        TV_TRY(tile_around(s, cell, &weights));
        weights->cells[tv_index_in_tile(cell)] += place_weight;
        weights->parts[tv_index_in_tile(cell)][tv_part_in_cell(cell)] += place_weight;
    }
    return TV_OK;
}

/* Steps through the area by half a cell, so that it meets every cell that the area touches. */
static tv_status add_area(surveyor *s, const tv_region *area) {
    tv_xy size = tv_region_size(area);
    double step = tv_quad_metres(TV_LARGEST_SIZE) / 2;
    int64_t rows = (int64_t)(size.y / step) + 1, columns = (int64_t)(size.x / step) + 1;
    if (rows * columns > (int64_t)4 * TV_TILE_CELLS * MOST_AREA_TILES) return TV_OK;
    int64_t height = (int64_t)area->north - area->south, width = tv_region_eastward(area, area->east);
    for (int64_t row = 0; row <= rows; row++)
        for (int64_t column = 0; column <= columns; column++) {
            tv_position position = {(int32_t)(area->south + height * row / rows),
                                    tv_wrap_longitude(area->west + width * column / columns)};
            tv_quad cell = tv_quad_at(position, 0);
            tv_tile_weights *weights;
            TV_TRY(tile_around(s, cell, &weights));
            weights->cells[tv_index_in_tile(cell)] =
                fmaxf(weights->cells[tv_index_in_tile(cell)], area_weight);
        }
    return TV_OK;
}

/* True counts, by cell of any size. */
typedef struct {
    tv_interner numbers;
    TV_VECTOR(int64_t) counts;
} census;

static tv_status count_in(census *c, tv_quad cell, int64_t weight) {
    uint32_t number;
    TV_TRY(tv_intern(&c->numbers, &cell, sizeof cell, &number));
    if (number == c->counts.count) TV_PUSH(c->numbers.scope, c->counts, 0);
    c->counts.items[number] += weight;
    return TV_OK;
}

/* Spreads the person over the moments at which they were seen, however often their device reports. */
static tv_status count_person(census *c, tv_track track) {
    int64_t moments = (int64_t)tv_count_periods(track, counted_every), done = 0;
    for (size_t i = 0; i < track.count; i = tv_period_end(track, i, counted_every)) {
        int64_t weight = PERSON * (done + 1) / moments - PERSON * done / moments;
        done++;
        TV_TRY(count_in(c, tv_quad_at(track.position[i], 0), weight));
    }
    return TV_OK;
}

static tv_quad counted_cell(const census *c, size_t number) {
    tv_quad cell;
    memcpy(&cell, tv_interner_key(&c->numbers, number).bytes, sizeof cell);
    return cell;
}

typedef struct {
    const tv_table *history;
    census *parts; /* one for each worker */
} counting;

static tv_status count_people(void *data, size_t begin, size_t end, int worker) {
    const counting *work = data;
    for (size_t person = begin; person < end; person++)
        TV_TRY(count_person(&work->parts[worker], tv_table_person(work->history, person)));
    return TV_OK;
}

static tv_status take_census(tv_scope *scope, const tv_table *history, census *c) {
    counting work = {history};
    size_t workers = (size_t)scope->ctx->threads;
    TV_ALLOC(scope, work.parts, workers);
    for (size_t w = 0; w < workers; w++) work.parts[w].numbers = tv_interner_new(scope);
    TV_TRY(tv_parallel(scope->ctx, history->person_count, 0, count_people, &work));
    *c = work.parts[0];
    for (const census *part = work.parts + 1; part < work.parts + workers; part++)
        for (size_t i = 0; i < part->counts.count; i++)
            TV_TRY(count_in(c, counted_cell(part, i), part->counts.items[i]));
    return TV_OK;
}

/* In people; zero where it is below `fewest`. */
static float noisy_count(const census *c, tv_quad cell, int64_t fewest, tv_entropy *entropy) {
    uint32_t number = tv_interner_find(&c->numbers, &cell, sizeof cell);
    int64_t count = (number == TV_NONE ? 0 : c->counts.items[number]) + tv_discrete_laplace(entropy, NOISE);
    return count < fewest ? 0 : (float)count / PERSON;
}

static tv_status add_tile_counts(surveyor *s, const census *c, tv_quad tile, const uint8_t *key) {
    tv_entropy entropy;
    tv_entropy_keyed(&entropy, key, (tv_quad[]){0, tile}, 2 * sizeof tile);
    if (noisy_count(c, tile, FEWEST_IN_TILE, &entropy) == 0) return TV_OK;
    tv_tile_weights *weights;
    TV_TRY(tile_around(s, tile, &weights));
    weights->counted = true;
    for (uint32_t index = 0; index < TV_TILE_CELLS; index++) {
        tv_quad cell = tv_cell_of_tile(tile, index);
        float people = noisy_count(c, cell, FEWEST_IN_CELL, &entropy);
        weights->cells[index] += people;
        for (uint32_t part = 0; people > 0 && part < TV_CELL_PARTS; part++)
            weights->parts[index][part] += noisy_count(c, tv_part_of_cell(cell, 0, part), 0, &entropy);
    }
    return TV_OK;
}

static tv_status add_history(surveyor *s, const tv_table *history, const uint8_t *key) {
    TV_SCOPE(scratch, s->scope->ctx);
    census c;
    TV_TRY(take_census(scratch, history, &c));
    for (size_t i = 0, smallest = c.counts.count; i < smallest; i++) {
        tv_quad cell = counted_cell(&c, i);
        TV_TRY(count_in(&c, tv_quad_enlarged(cell, TV_LARGEST_SIZE), c.counts.items[i]));
        TV_TRY(count_in(&c, tv_quad_enlarged(cell, TV_TILE_SIZE), c.counts.items[i]));
    }
    for (size_t i = 0; i < c.counts.count; i++)
        if (tv_quad_size(counted_cell(&c, i)) == TV_TILE_SIZE)
            TV_TRY(add_tile_counts(s, &c, counted_cell(&c, i), key));
    return TV_OK;
}

static int compare_tiles(const void *first, const void *second) {
    const tv_tile_weights *a = first, *b = second;
    return (a->tile > b->tile) - (a->tile < b->tile);
}

tv_status tv_survey_tiles(tv_scope *scope, const tv_survey *survey, tv_surveyed_tiles *tiles) {
    *tiles = (tv_surveyed_tiles){0};
    surveyor s = {scope, tv_interner_new(scope), tiles};
    if (survey->area) TV_TRY(add_area(&s, survey->area));
    if (survey->places) TV_TRY(add_places(&s, survey->places));
    if (survey->history) TV_TRY(add_history(&s, survey->history, survey->key));
    /* The order in which they were met follows the first people of the history, with no noise. */
    if (tiles->count) qsort(tiles->items, tiles->count, sizeof *tiles->items, compare_tiles);
    return TV_OK;
}
