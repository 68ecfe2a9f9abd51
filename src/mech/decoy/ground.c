#include "mech/decoy/ground.h"

#include "base/parallel.h"
#include "base/rng.h"
#include "base/sort.h"

static const double ROWS_PER_E7 = TV_METRES_PER_E7 / 100;
/* In cells. Nobody can tell the way between two fixes that are further apart than the leap. */
static const double STEP = 0.7, LONGEST_LEAP = 50;
enum { BITS_PER_FIX = 8, E7_PER_DIGIT = 10 };

static double columns_per_e7(const tv_ground *ground, tv_position position) {
    return ground->columns_per_e7[(position.lat < 0 ? -position.lat : position.lat) / TV_E7];
}

static uint64_t key_of(const tv_ground *ground, tv_position position) {
    int64_t row = (int64_t)((position.lat + (double)TV_HALF_TURN) * ROWS_PER_E7);
    int64_t column = (int64_t)((position.lon + (double)TV_HALF_TURN) * columns_per_e7(ground, position));
    return (uint64_t)row << 32 | (uint64_t)column;
}

static const tv_ground_cell *cell_at(const tv_ground *ground, tv_position position) {
    uint32_t number = tv_word_find(&ground->keys, key_of(ground, position), 0);
    return number == TV_NONE ? NULL : &ground->cells.items[number];
}

static inline tv_status make_cell(tv_ground *ground, uint64_t key, uint32_t *number) {
    TV_TRY(tv_word_add(&ground->keys, key, 0, number));
    if (*number == ground->cells.count)
        TV_PUSH(ground->keys.scope, ground->cells, (tv_ground_cell){.kind = TV_NO_KIND});
    return TV_OK;
}

/* A person's trips come together. */
static void count_person(tv_ground_cell *cell, uint32_t person) {
    if (cell->count == TV_SEVERAL_PEOPLE || (cell->count && cell->latest == person)) return;
    cell->latest = person, cell->count++;
}

static int32_t to_six_decimals(int32_t e7) {
    return (e7 + (e7 < 0 ? -E7_PER_DIGIT : E7_PER_DIGIT) / 2) / E7_PER_DIGIT * E7_PER_DIGIT;
}

static uint64_t fix_bit(const tv_ground *ground, tv_position position) {
    return tv_mix((uint64_t)(uint32_t)to_six_decimals(position.lat) << 32 |
                  (uint32_t)to_six_decimals(position.lon)) &
           ground->fix_mask;
}

static tv_status walk(tv_ground *ground, tv_track trip, uint32_t person) {
    for (size_t i = 0; i < trip.count; i++) {
        tv_position here = trip.position[i], next = trip.position[i + (i + 1 < trip.count)];
        double north = ((double)next.lat - here.lat) * ROWS_PER_E7;
        double east = tv_wrap_longitude((int64_t)next.lon - here.lon) * columns_per_e7(ground, here);
        double cells = sqrt(north * north + east * east);
        int steps = cells > LONGEST_LEAP ? 1 : 1 + (int)(cells * (1 / STEP));
        double share = 1.0 / steps;
        for (int step = 0; step < steps; step++) {
            uint32_t number;
            TV_TRY(make_cell(ground, key_of(ground, tv_between(here, next, step * share)), &number));
            count_person(&ground->cells.items[number], person);
        }
    }
    return TV_OK;
}

/* A locked instruction waits for its memory, so a block of them is fetched first. */
static void mark_fixes(const tv_ground *ground, tv_track track) {
    enum { BLOCK = 32 };
    for (size_t from = 0; from < track.count; from += BLOCK) {
        uint64_t bits[BLOCK];
        size_t count = TV_MIN(track.count - from, (size_t)BLOCK);
        for (size_t i = 0; i < count; i++) {
            bits[i] = fix_bit(ground, track.position[from + i]);
            __builtin_prefetch(&ground->fixes[bits[i] / 64], 1);
        }
        for (size_t i = 0; i < count; i++)
            atomic_fetch_or_explicit(&ground->fixes[bits[i] / 64], UINT64_C(1) << bits[i] % 64,
                                     memory_order_relaxed);
    }
}

/* Each worker counts its own people on a ground of its own, so that the counts add up. */
typedef struct {
    const tv_table *history;
    tv_ground *grounds;
} survey;

static tv_status survey_people(void *data, size_t begin, size_t end, int worker) {
    const survey *work = data;
    const tv_table *history = work->history;
    tv_ground *ground = &work->grounds[worker];
    mark_fixes(ground, tv_table_points(history, history->person_start[begin], history->person_start[end]));
    for (size_t person = begin; person < end; person++)
        for (size_t trip = history->person_trips[person]; trip < history->person_trips[person + 1]; trip++)
            TV_TRY(walk(ground, tv_table_trip(history, trip), (uint32_t)person));
    return TV_OK;
}

static tv_status add_counts(tv_ground *ground, const tv_ground *part) {
    for (size_t i = 0; i < part->keys.slot_count; i++) {
        tv_word_slot slot = part->keys.slots[i];
        uint32_t number;
        if (!slot.number_after) continue;
        TV_TRY(make_cell(ground, slot.word, &number));
        tv_ground_cell *cell = &ground->cells.items[number];
        cell->count =
            TV_MIN(cell->count + part->cells.items[slot.number_after - 1].count, (uint32_t)TV_SEVERAL_PEOPLE);
    }
    return TV_OK;
}

tv_status tv_ground_survey(tv_scope *scope, const tv_table *history, tv_ground *ground) {
    *ground = (tv_ground){.keys = tv_word_map_new(scope), .fix_mask = 63};
    for (size_t degree = 0; degree < TV_COUNT(ground->columns_per_e7); degree++)
        ground->columns_per_e7[degree] = ROWS_PER_E7 * cos(fmin((double)degree + 0.5, 89.5) * M_PI / 180);
    while (ground->fix_mask < BITS_PER_FIX * history->point_count)
        ground->fix_mask = 2 * ground->fix_mask + 1;
    TV_SCOPE(scratch, scope->ctx);
    size_t workers = (size_t)scope->ctx->threads;
    survey work = {history};
    TV_ALLOC(scope, ground->fixes, ground->fix_mask / 64 + 1);
    TV_ALLOC(scratch, work.grounds, workers);
    for (size_t i = 0; i < workers; i++)
        work.grounds[i] = *ground, work.grounds[i].keys = tv_word_map_new(scratch);
    TV_TRY(tv_parallel(scope->ctx, history->person_count, 0, survey_people, &work));
    for (size_t i = 0; i < workers; i++) TV_TRY(add_counts(ground, &work.grounds[i]));
    return TV_OK;
}

/* Kinds are the categories, commonest first. A category that WordNet lacks is like itself alone. */
static tv_status find_kinds(tv_scope *scope, const tv_places *places, tv_wordnet *wordnet, tv_kinds *kinds,
                            uint16_t *kind_of_category) {
    TV_SCOPE(scratch, scope->ctx);
    tv_pair *by_use;
    TV_ALLOC(scratch, by_use, places->category_count);
    for (size_t i = 0; i < places->category_count; i++) by_use[i] = (tv_pair){places->count, i};
    for (size_t i = 0; i < places->count; i++) by_use[places->items[i].category].key--;
    TV_TRY(tv_sort_pairs(scope->ctx, by_use, places->category_count));
    uint32_t concepts[TV_MOST_KINDS];
    size_t count = 0;
    for (size_t i = 0; i < places->category_count; i++) {
        tv_span category = places->categories[by_use[i].value];
        bool counts = category.size && count < TV_MOST_KINDS;
        kind_of_category[by_use[i].value] = counts ? (uint16_t)count : TV_NO_KIND;
        if (counts) TV_TRY(tv_concept_of_category(wordnet, category, &concepts[count++]));
    }
    TV_ALLOC(scope, kinds->similarity, count * count);
    kinds->count = count;
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            kinds->similarity[a * count + b] = a == b ? 1
                                               : concepts[a] == TV_NONE || concepts[b] == TV_NONE
                                                   ? 0
                                                   : (float)tv_wu_palmer(wordnet, concepts[a], concepts[b]);
    return TV_OK;
}

tv_status tv_ground_add_places(tv_ground *ground, const tv_places *places, tv_wordnet *wordnet) {
    if (!places->category_count) return TV_OK;
    TV_SCOPE(scratch, ground->keys.scope->ctx);
    uint16_t *kind_of_category;
    tv_pair *spots;
    TV_ALLOC(scratch, kind_of_category, places->category_count);
    TV_ALLOC(scratch, spots, places->count);
    TV_TRY(find_kinds(ground->keys.scope, places, wordnet, &ground->kinds, kind_of_category));
    for (size_t i = 0; i < places->count; i++) {
        uint32_t cell;
        TV_TRY(make_cell(ground, key_of(ground, places->items[i].position), &cell));
        spots[i].key = (uint64_t)cell << 16 | kind_of_category[places->items[i].category];
    }
    TV_TRY(tv_sort_pairs(scratch->ctx, spots, places->count));
    for (size_t i = 0, run = 0, longest = 0; i < places->count; i++) {
        if (i && spots[i].key >> 16 != spots[i - 1].key >> 16) longest = 0;
        run = i && spots[i].key == spots[i - 1].key ? run + 1 : 1;
        if (run > longest && (uint16_t)spots[i].key != TV_NO_KIND)
            longest = run, ground->cells.items[spots[i].key >> 16].kind = (uint16_t)spots[i].key;
    }
    return TV_OK;
}

bool tv_several_pass(const tv_ground *ground, tv_position position) {
    const tv_ground_cell *cell = cell_at(ground, position);
    return cell && cell->count == TV_SEVERAL_PEOPLE;
}

uint16_t tv_kind_at(const tv_ground *ground, tv_position position) {
    const tv_ground_cell *cell = cell_at(ground, position);
    return cell ? cell->kind : TV_NO_KIND;
}

tv_position tv_off_the_fixes(const tv_ground *ground, tv_position position) {
    position = (tv_position){to_six_decimals(position.lat), to_six_decimals(position.lon)};
    for (;; position.lon = tv_wrap_longitude((int64_t)position.lon + E7_PER_DIGIT)) {
        uint64_t bit = fix_bit(ground, position);
        if (!(ground->fixes[bit / 64] >> bit % 64 & 1)) return position;
    }
}
