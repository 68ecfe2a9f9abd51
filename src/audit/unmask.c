/* Tries to undo a mask by averaging, and holds the result against what one draw of the promised noise gives.
 */
#include "audit/attacks.h"

enum { FEWEST_FRIENDS = 3 };
static const double SAME_PLACE = 25; /* metres */
static const double HARDLY = 0.05;   /* of the noise's scale */

/* Visits to one true place. Sums are of earth-centred positions. */
typedef struct {
    tv_masked_visit first;
    tv_xyz shown, truth;
    size_t count;
} place;
typedef TV_VECTOR(place) places;

static tv_xyz plus(tv_xyz sum, tv_xyz more) {
    return (tv_xyz){sum.x + more.x, sum.y + more.y, sum.z + more.z};
}

/* Appends the places of these visits. */
static tv_status gather(tv_scope *scope, const tv_masked_visit *visits, size_t count, places *found) {
    TV_SCOPE(scratch, scope->ctx);
    tv_nearby known = tv_nearby_new(scratch, SAME_PLACE);
    size_t before = found->count;
    TV_RESERVE(scope, *found, before + 1);
    for (const tv_masked_visit *visit = visits; visit < visits + count; visit++) {
        tv_xyz truth = tv_xyz_of(visit->truth);
        size_t number = tv_nearby_find(&known, truth);
        if (number == TV_NONE) {
            number = known.points.count;
            TV_TRY(tv_nearby_add(&known, truth));
            TV_PUSH(scope, *found, (place){*visit});
        }
        place *same = &found->items[before + number];
        *same = (place){same->first, plus(same->shown, tv_xyz_of(visit->shown)), plus(same->truth, truth),
                        same->count + 1};
    }
    return TV_OK;
}

static bool mean_is_within(const place *one, double metres) {
    return tv_within(tv_position_of_xyz(one->shown), tv_position_of_xyz(one->truth), metres);
}

static tv_status average_friends(tv_evidence *evidence, const places *own, const tv_mask_promise *promise) {
    TV_SCOPE(scope, evidence->scope->ctx);
    TV_VECTOR(tv_masked_visit) copies = {0};
    places shared = {0};
    for (size_t i = 0; i < own->count; i++)
        if (own->items[i].first.shared) TV_PUSH(scope, copies, own->items[i].first);
    TV_TRY(gather(scope, copies.items, copies.count, &shared));
    /* Neighbours may have one centre, and would be one trial counted twice. */
    tv_nearby tried = tv_nearby_new(scope, 8 * SAME_PLACE);
    tv_share found = {0};
    for (size_t i = 0; i < shared.count; i++) {
        tv_xyz at = tv_xyz_of(shared.items[i].first.truth);
        if (shared.items[i].count < FEWEST_FRIENDS || tv_nearby_find(&tried, at) != TV_NONE) continue;
        TV_TRY(tv_nearby_add(&tried, at));
        tv_share_count(&found, mean_is_within(&shared.items[i], promise->scale));
    }
    tv_finding finding =
        tv_finding_by_chance(TV_FOUND_AVERAGED_FRIENDS, found, tv_mask_chance(promise, promise->scale), 0.25);
    finding.conceded = !promise->one_centre;
    return tv_note_finding(evidence, finding);
}

tv_status tv_attack_mask(tv_evidence *evidence, const tv_masked_visit *visits, size_t count,
                         const tv_mask_promise *promise) {
    TV_SCOPE(scope, evidence->scope->ctx);
    places own = {0};
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && visits[end].person == visits[begin].person) end++;
        TV_TRY(gather(scope, visits + begin, end - begin, &own));
    }
    tv_share unmoved = {0}, averaged = {0};
    for (size_t i = 0; i < own.count; i++) {
        const place *one = &own.items[i];
        tv_share_count(&unmoved, tv_within(one->first.shown, one->first.truth, HARDLY * promise->scale));
        if (one->count > 1) tv_share_count(&averaged, mean_is_within(one, promise->scale));
    }
    double chance = tv_mask_chance(promise, HARDLY * promise->scale);
    TV_TRY(tv_note_finding(
        evidence, tv_finding_by_chance(TV_FOUND_UNMOVED_PLACES, unmoved, chance, fmin(4 * chance, 0.15))));
    TV_TRY(tv_note_finding(evidence, tv_finding_by_chance(TV_FOUND_AVERAGED_VISITS, averaged,
                                                          tv_mask_chance(promise, promise->scale), 0.15)));
    return average_friends(evidence, &own, promise);
}
