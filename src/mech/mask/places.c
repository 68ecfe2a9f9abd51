#include "mech/mask/places.h"

#include "base/parallel.h"
#include "geo/nearby.h"

typedef struct {
    tv_context *ctx;
    const tv_visits *visits;
    const tv_people *people;
    tv_mask_memory *memory;
    uint32_t *place_of;
    /* For each person present: where their remembered places begin in `old`, and their first new place. */
    size_t *old_start, *new_start;
    uint32_t *old;
} search;

static tv_status list_old_places(tv_scope *scope, search *work) {
    const tv_people *people = work->people;
    size_t *filled;
    TV_ALLOC(scope, work->old_start, people->present + 1);
    TV_ALLOC(scope, filled, people->present);
    for (size_t i = 0; i < people->owner.count; i++)
        if (people->owner.items[i] < people->present) work->old_start[people->owner.items[i] + 1]++;
    for (size_t person = 0; person < people->present; person++)
        work->old_start[person + 1] += work->old_start[person];
    TV_ALLOC(scope, work->old, work->old_start[people->present]);
    for (size_t i = 0; i < people->owner.count; i++) {
        uint32_t person = people->owner.items[i];
        if (person < people->present) work->old[work->old_start[person] + filled[person]++] = (uint32_t)i;
    }
    return TV_OK;
}

/* Numbers a person's places from 0, the remembered ones first. A visit joins the oldest place in reach, not
 * the nearest, so that no place found later can take it away. */
static tv_status group_visits_of(const search *work, size_t person) {
    TV_SCOPE(scratch, work->ctx);
    tv_nearby places = tv_nearby_new(scratch, TV_SAME_PLACE_METRES);
    for (size_t i = work->old_start[person]; i < work->old_start[person + 1]; i++)
        TV_TRY(tv_nearby_add(&places, tv_xyz_of(work->memory->places.items[work->old[i]].position)));
    size_t old_count = places.points.count;
    const size_t *range = work->visits->person_start + work->people->in_table[person];
    for (size_t visit = range[0]; visit < range[1]; visit++) {
        tv_xyz at = tv_xyz_of(work->visits->position[visit]);
        work->place_of[visit] = tv_nearby_oldest(&places, at);
        if (work->place_of[visit] != TV_NONE) continue;
        work->place_of[visit] = (uint32_t)places.points.count;
        TV_TRY(tv_nearby_add(&places, at));
    }
    work->new_start[person + 1] = places.points.count - old_count;
    return TV_OK;
}

static tv_status group_visits(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    for (size_t person = begin; person < end; person++) TV_TRY(group_visits_of(data, person));
    return TV_OK;
}

/* Turns the numbers within a person into numbers of known places, and fills in the new ones. */
static tv_status add_new_places(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const search *work = data;
    for (size_t person = begin; person < end; person++) {
        size_t old_count = work->old_start[person + 1] - work->old_start[person];
        size_t next = work->new_start[person];
        const size_t *range = work->visits->person_start + work->people->in_table[person];
        for (size_t visit = range[0]; visit < range[1]; visit++) {
            size_t own = work->place_of[visit];
            size_t place = own < old_count ? work->old[work->old_start[person] + own]
                                           : work->new_start[person] + own - old_count;
            work->place_of[visit] = (uint32_t)place;
            if (place != next) continue;
            work->people->owner.items[next] = (uint32_t)person;
            work->memory->places.items[next++] =
                (tv_known_place){work->people->pseudonym[person], work->visits->position[visit], TV_NONE};
        }
    }
    return TV_OK;
}

tv_status tv_recognise_places(tv_scope *scope, const tv_visits *visits, tv_people *people,
                              tv_mask_memory *memory, uint32_t *place_of) {
    TV_SCOPE(scratch, scope->ctx);
    search work = {scope->ctx, visits, people, memory};
    work.place_of = place_of;
    TV_TRY(list_old_places(scratch, &work));
    TV_ALLOC(scratch, work.new_start, people->present + 1);
    TV_TRY(tv_parallel(scope->ctx, people->present, 0, group_visits, &work));
    work.new_start[0] = memory->remembered;
    for (size_t person = 0; person < people->present; person++)
        work.new_start[person + 1] += work.new_start[person];
    size_t total = work.new_start[people->present];
    if (total >= TV_NONE) return tv_fail(scope->ctx, TV_FAILED, "over 4 billion places in one state folder");
    TV_RESERVE(scope, memory->places, total);
    TV_RESERVE(scope, people->owner, total);
    memory->places.count = people->owner.count = total;
    return tv_parallel(scope->ctx, people->present, 0, add_new_places, &work);
}
