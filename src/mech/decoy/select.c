#include "mech/decoy/select.h"

#include <sodium.h>

#include "base/sort.h"

/* Remembered in place of a crowd, so that a later copy of the trip cannot change the answer to this one. */
static const uint32_t WITHHELD = TV_NONE - 1;
static const float MOST_JITTER = 250; /* metres */

typedef struct {
    tv_shown_set shown;
    tv_trip_fate fate;
} placed_trip;

/* Who set out when, under the secret key. Fresh jitter changes neither. */
static int64_t mark_of(const tv_frozen *frozen, tv_span person, int64_t start) {
    crypto_generichash_state hash;
    int64_t words[2];
    crypto_generichash_init(&hash, frozen->store.key, TV_KEY_SIZE, sizeof words);
    crypto_generichash_update(&hash, (const uint8_t *)&start, sizeof start);
    crypto_generichash_update(&hash, (const uint8_t *)person.bytes, person.size);
    crypto_generichash_final(&hash, (uint8_t *)words, sizeof words);
    return words[0];
}

static tv_status descend(tv_frozen *frozen, const tv_shape *shape, uint32_t *crowd) {
    uint32_t branch = 0;
    while (!(branch & TV_IS_CROWD)) {
        const void *split;
        TV_TRY(tv_frozen_get(frozen, TV_SPLIT_RECORD, branch, &split));
        branch = tv_split_branch(split, shape);
    }
    *crowd = branch & ~TV_IS_CROWD;
    return TV_OK;
}

/* A trip that was hidden before keeps its crowd, even if jitter has since carried it over a split: the two
 * sets would have little in common but the real way. */
static tv_status find_crowd(tv_frozen *frozen, int64_t mark, const tv_shape *shape,
                            const tv_frozen_crowd **crowd, bool *hidden) {
    uint32_t earlier, number;
    const void *record;
    TV_TRY(tv_frozen_recall(frozen, mark, &earlier));
    if (earlier != TV_NONE && earlier != WITHHELD) {
        TV_TRY(tv_frozen_get(frozen, TV_CROWD_RECORD, earlier, &record));
        *crowd = record;
        *hidden = (*crowd)->set != TV_NONE &&
                  tv_shape_distance(&(*crowd)->shape, shape) <= (*crowd)->reach + MOST_JITTER;
        if (*hidden) return TV_OK;
    }
    TV_TRY(descend(frozen, shape, &number));
    TV_TRY(tv_frozen_get(frozen, TV_CROWD_RECORD, number, &record));
    *crowd = record;
    *hidden = (*crowd)->set != TV_NONE && tv_stands_in(&(*crowd)->shape, (*crowd)->reach, shape);
    return earlier == TV_NONE ? tv_frozen_remember(frozen, mark, *hidden ? number : WITHHELD) : TV_OK;
}

static tv_status put_in_order(tv_scope *scope, const placed_trip *placed, tv_pair *order,
                              tv_selection *selection) {
    TV_TRY(tv_sort_pairs(scope->ctx, order, selection->count));
    for (size_t i = 0; i < selection->count; i++)
        order[i].key = tv_key_of_integer(placed[order[i].value].shown.start);
    TV_TRY(tv_sort_pairs(scope->ctx, order, selection->count));
    TV_ALLOC(scope, selection->shown, selection->count);
    TV_ALLOC(scope, selection->hidden, selection->count);
    for (size_t i = 0; i < selection->count; i++)
        selection->shown[i] = placed[order[i].value].shown,
        selection->hidden[i] = placed[order[i].value].fate;
    return TV_OK;
}

tv_status tv_select_sets(tv_frozen *frozen, const tv_table *trips, int64_t rounding,
                         tv_selection *selection) {
    TV_SCOPE(scratch, frozen->scope->ctx);
    placed_trip *placed;
    tv_pair *order;
    TV_ALLOC(scratch, placed, trips->trip_count);
    TV_ALLOC(scratch, order, trips->trip_count);
    *selection = (tv_selection){0};
    for (uint32_t number = 0, person = 0; number < trips->trip_count; number++) {
        TV_TRY(tv_check_cancelled(scratch->ctx));
        person += number == trips->person_trips[person + 1];
        tv_track trip = tv_table_trip(trips, number);
        tv_shape shape = tv_shape_of(trip);
        const tv_frozen_crowd *crowd;
        bool hidden;
        TV_TRY(find_crowd(frozen, mark_of(frozen, trips->person_id[person], trip.time[0]), &shape, &crowd,
                          &hidden));
        if (!hidden) {
            tv_withholding reason = crowd->set == TV_NONE ? TV_THIN_HISTORY : TV_UNLIKE_HISTORY;
            TV_PUSH(frozen->records, selection->withheld, (tv_trip_fate){person, number, .reason = reason});
            continue;
        }
        const void *set;
        TV_TRY(tv_frozen_get(frozen, TV_SET_RECORD, crowd->set, &set));
        placed[selection->count] = (placed_trip){{set, tv_floor_divide(trip.time[0], rounding) * rounding},
                                                 {person, number, crowd->member}};
        order[selection->count] = (tv_pair){crowd->set, selection->count};
        selection->count++;
    }
    return put_in_order(frozen->records, placed, order, selection);
}
