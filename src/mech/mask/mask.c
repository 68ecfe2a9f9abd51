#include "mech/mask/mask.h"

#include "base/calendar.h"
#include "base/parallel.h"
#include "geo/point_index.h"
#include "mech/mask/centres.h"
#include "mech/mask/draws.h"
#include "mech/mask/inherit.h"
#include "mech/mask/places.h"
#include "mech/mask/sharing.h"

enum { PSEUDONYM_SIZE = 17 };

typedef struct {
    const tv_visits *visits;
    const tv_mask_settings *settings;
    tv_masked_visits *masked;
    tv_mask_secrets *secrets;
    uint32_t scale;
    tv_mask_memory memory;
    tv_people people;
    tv_point_index public_places;
    uint32_t *place_of;  /* for each visit */
    bool *shared;        /* for each known place */
    uint32_t *first_row; /* likewise, plus 1; 0 where this run has no visit to it */
    size_t *row_start;   /* for each person present */
} masking;

tv_status tv_mask_check(tv_context *ctx, const tv_mask_settings *settings) {
    if (settings->radius / settings->epsilon <= TV_LATTICE_WIDEST_SCALE) return TV_OK;
    return tv_fail(
        ctx, TV_BAD_USAGE,
        "--radius over --epsilon is %g km, and the most is %g km; lower the first or raise the second",
        settings->radius / settings->epsilon / 1000, TV_LATTICE_WIDEST_SCALE / 1000);
}

static tv_status find_centres(tv_context *ctx, masking *work) {
    TV_SCOPE(scratch, ctx);
    const tv_friend_list *friends = work->settings->friends;
    tv_friend_graph graph;
    tv_place_grid grid;
    if (friends)
        TV_TRY(tv_friend_graph_of(scratch, work->visits, &work->people, friends, &graph,
                                  &work->secrets->friends));
    TV_TRY(tv_place_grid_of(scratch, &work->memory, work->visits, work->place_of, &grid));
    TV_TRY(tv_find_shared(ctx, &grid, &work->people, friends ? &graph : NULL, work->settings->shared_by,
                          work->shared));
    return tv_choose_centres(ctx, &grid, work->shared, &work->memory);
}

static tv_status remember_places(tv_scope *scope, masking *work) {
    TV_TRY(tv_mask_memory_open(scope, work->settings->state, &work->memory));
    TV_TRY(tv_people_of(scope, work->visits, &work->memory, &work->people));
    work->secrets->respelled_people = work->people.respelled;
    TV_TRY(tv_inherit_places(scope, &work->people, &work->memory));
    TV_ALLOC(scope, work->place_of, work->visits->count);
    TV_TRY(tv_recognise_places(scope, work->visits, &work->people, &work->memory, work->place_of));
    TV_ALLOC(scope, work->shared, work->memory.places.count);
    TV_TRY(find_centres(scope->ctx, work));
    TV_TRY(tv_draw_new_places(scope->ctx, &work->memory, work->scale));
    return tv_mask_memory_commit(&work->memory);
}

static tv_position released_position(const masking *work, size_t place) {
    tv_position noisy = tv_output_of_place(&work->memory, place, work->scale);
    const tv_places *listed = work->settings->public_places;
    tv_neighbour nearest;
    if (!listed || !tv_points_nearest(&work->public_places, noisy, work->settings->radius, 1, &nearest))
        return noisy;
    return listed->items[nearest.index].position;
}

static int64_t hour_of(int64_t time) {
    return tv_floor_divide(time, TV_HOUR) * TV_HOUR;
}

static void fill_rows_of(const masking *work, size_t person) {
    tv_masked_visits *masked = work->masked;
    uint32_t in_table = work->people.in_table[person];
    size_t visit = work->visits->person_start[in_table];
    int64_t places = 0;
    for (size_t row = work->row_start[person]; row < work->row_start[person + 1]; row++, visit++) {
        uint32_t place = work->place_of[visit], earlier = work->first_row[place];
        if (!earlier) work->first_row[place] = (uint32_t)row + 1;
        masked->user[row] = (uint32_t)person;
        masked->place[row] = earlier ? masked->place[earlier - 1] : ++places;
        masked->position[row] = earlier ? masked->position[earlier - 1] : released_position(work, place);
        masked->time[row] = hour_of(work->visits->start[visit]);
        masked->end[row] = hour_of(work->visits->end[visit]);
        work->secrets->visit[row] = (uint32_t)visit;
        work->secrets->person[row] = in_table;
        work->secrets->shared[row] = work->shared[place];
    }
}

static tv_status fill_rows(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    for (size_t person = begin; person < end; person++) fill_rows_of(data, person);
    return TV_OK;
}

/* The letter keeps a spreadsheet from taking one for a number. */
static tv_status spell_pseudonyms(tv_scope *scope, const tv_people *people, tv_masked_visits *masked) {
    char *text;
    TV_ALLOC(scope, text, people->present * PSEUDONYM_SIZE);
    TV_ALLOC(scope, masked->pseudonyms, people->present);
    for (size_t person = 0; person < people->present; person++) {
        masked->pseudonyms[person] = (tv_span){text, PSEUDONYM_SIZE};
        *text++ = 'u';
        for (int shift = 60; shift >= 0; shift -= 4)
            *text++ = "0123456789abcdef"[people->pseudonym[person] >> shift & 15];
    }
    return TV_OK;
}

static tv_status allocate_rows(tv_scope *scope, tv_masked_visits *masked, tv_mask_secrets *secrets) {
    TV_ALLOC(scope, masked->user, masked->count);
    TV_ALLOC(scope, masked->place, masked->count);
    TV_ALLOC(scope, masked->time, masked->count);
    TV_ALLOC(scope, masked->end, masked->count);
    TV_ALLOC(scope, masked->position, masked->count);
    TV_ALLOC(scope, secrets->visit, masked->count);
    TV_ALLOC(scope, secrets->person, masked->count);
    TV_ALLOC(scope, secrets->shared, masked->count);
    return TV_OK;
}

static tv_status make_rows(tv_scope *scratch, masking *work) {
    const tv_places *listed = work->settings->public_places;
    if (listed)
        TV_TRY(tv_point_index_build(scratch, listed->count ? &listed->items->position : NULL,
                                    sizeof(tv_place), listed->count, &work->public_places));
    TV_ALLOC(scratch, work->first_row, work->memory.places.count);
    TV_ALLOC(scratch, work->row_start, work->people.present + 1);
    for (size_t person = 0; person < work->people.present; person++) {
        const size_t *range = work->visits->person_start + work->people.in_table[person];
        work->row_start[person + 1] = work->row_start[person] + range[1] - range[0];
        work->masked->person_count += range[1] > range[0];
    }
    return tv_parallel(scratch->ctx, work->people.present, 0, fill_rows, work);
}

static void count_places(const masking *work) {
    uint32_t narrowest = work->scale;
    for (size_t place = 0; place < work->memory.places.count; place++) {
        if (!work->first_row[place]) continue;
        uint32_t scale = tv_look_holder(&work->memory, place)->scale;
        narrowest = TV_MIN(narrowest, scale);
        work->masked->place_count++;
        work->secrets->shared_places += work->shared[place];
        work->secrets->remembered_places += place < work->memory.remembered;
        work->secrets->wider_places += scale > work->scale;
    }
    if (narrowest < work->scale)
        work->masked->narrower_scale = (double)narrowest / TV_LATTICE_TICKS_PER_METRE;
}

tv_status tv_mask(tv_scope *scope, const tv_visits *visits, const tv_mask_settings *settings,
                  tv_masked_visits *masked, tv_mask_secrets *secrets) {
    TV_SCOPE(scratch, scope->ctx);
    TV_TRY(tv_mask_check(scope->ctx, settings));
    if (visits->count >= TV_NONE)
        return tv_fail(scope->ctx, TV_FAILED, "over 4 billion visits; mask the input in parts");
    *masked = (tv_masked_visits){.count = visits->count};
    *secrets = (tv_mask_secrets){0};
    masking work = {visits, settings, masked, secrets, tv_lattice_scale(settings->radius, settings->epsilon)};
    TV_TRY(remember_places(scratch, &work));
    TV_TRY(allocate_rows(scope, masked, secrets));
    TV_TRY(make_rows(scratch, &work));
    count_places(&work);
    return spell_pseudonyms(scope, &work.people, masked);
}
