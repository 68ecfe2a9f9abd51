#include "mech/decoy/select.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "mech/decoy/asked.h"

static const float MOST_JITTER = 250; /* metres */

/* What becomes of one trip. */
typedef struct {
    const tv_frozen_crowd *crowd; /* NULL where it is withheld */
    tv_withholding reason;
    int64_t start;
} verdict;

/* What is known of a trip before the memory of earlier ones is asked. */
typedef struct {
    tv_shape shape;
    tv_departure departure;
    uint32_t crowd;
    verdict by_shape;
} studied_trip;

typedef struct {
    tv_frozen *frozen;
    const tv_table *trips;
    tv_start_rules starts;
    tv_asked asked;
    studied_trip *studied;
} selecting;

typedef struct {
    tv_shown_set shown;
    tv_trip_fate fate;
} placed_trip;

static tv_status judge_by_shape(tv_frozen *frozen, const tv_shape *shape, uint32_t *number, verdict *found) {
    const void *record;
    uint32_t branch = 0;
    while (!(branch & TV_IS_CROWD)) {
        TV_TRY(tv_frozen_get(frozen, TV_SPLIT_RECORD, branch, &record));
        branch = tv_split_branch(record, shape);
    }
    *number = branch & ~TV_IS_CROWD;
    TV_TRY(tv_frozen_get(frozen, TV_CROWD_RECORD, *number, &record));
    const tv_frozen_crowd *crowd = record;
    if (crowd->set == TV_NONE)
        *found = (verdict){.reason = TV_THIN_HISTORY};
    else if (!tv_stands_in(&crowd->shape, crowd->reach, shape))
        *found = (verdict){.reason = TV_UNLIKE_HISTORY};
    else
        *found = (verdict){crowd};
    return TV_OK;
}

static tv_status study_people(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const selecting *work = data;
    const tv_table *trips = work->trips;
    for (size_t person = begin; person < end; person++)
        for (size_t trip = trips->person_trips[person]; trip < trips->person_trips[person + 1]; trip++) {
            studied_trip *study = &work->studied[trip];
            study->shape = tv_shape_of(tv_table_trip(trips, trip));
            study->departure = tv_departure_of(&work->asked, trips, person, trip, &study->shape);
            TV_TRY(judge_by_shape(work->frozen, &study->shape, &study->crowd, &study->by_shape));
        }
    return TV_OK;
}

/* A few trips read only the records that they need. Threads can share records once all have been read. */
static tv_status study_trips(tv_context *ctx, selecting *work) {
    if (work->trips->trip_count < work->frozen->summary->crowd_count)
        return study_people(work, 0, work->trips->person_count, 0);
    TV_TRY(tv_frozen_read_all(work->frozen, TV_SPLIT_RECORD));
    TV_TRY(tv_frozen_read_all(work->frozen, TV_CROWD_RECORD));
    return tv_parallel(ctx, work->trips->person_count, 0, study_people, work);
}

/* A trip that was hidden before gets that set or none, even if jitter has since carried it over a split: two
 * sets would have little in common but the real way. */
static tv_status judge_again(tv_frozen *frozen, const tv_asked_trip *earlier, const tv_shape *shape,
                             verdict *found) {
    const void *record;
    /* So that a later copy, which was hidden, does not change the answer to the first. */
    if (earlier->once_withheld && !found->crowd) return TV_OK;
    *found = (verdict){.reason = TV_SENT_BEFORE};
    if (earlier->sets != frozen->summary->fingerprint) return TV_OK;
    TV_TRY(tv_frozen_get(frozen, TV_CROWD_RECORD, earlier->crowd, &record));
    const tv_frozen_crowd *crowd = record;
    if (tv_shape_distance(&crowd->shape, shape) <= crowd->reach + MOST_JITTER) found->crowd = crowd;
    return TV_OK;
}

static tv_status judge(const selecting *work, const studied_trip *trip, verdict *found) {
    bool known;
    *found = trip->by_shape;
    tv_asked_trip asked = {trip->departure, TV_NONE, .once_withheld = !found->crowd};
    TV_TRY(tv_asked_recall(&work->asked, &trip->departure, work->starts.slack, &asked, &known));
    if (asked.crowd != TV_NONE) {
        TV_TRY(judge_again(work->frozen, &asked, &trip->shape, found));
    } else if (found->crowd || !known) {
        if (found->crowd) asked.crowd = trip->crowd, asked.sets = work->frozen->summary->fingerprint;
        TV_TRY(tv_asked_remember(&work->asked, &asked));
    }
    found->start = tv_floor_divide(asked.departure.start, work->starts.rounding) * work->starts.rounding;
    return TV_OK;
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

tv_status tv_select_sets(tv_frozen *frozen, const tv_table *trips, tv_start_rules starts,
                         tv_selection *selection) {
    TV_SCOPE(scratch, frozen->scope->ctx);
    selecting work = {frozen, trips, starts};
    placed_trip *placed;
    tv_pair *order;
    TV_ALLOC(scratch, work.studied, trips->trip_count);
    TV_ALLOC(scratch, placed, trips->trip_count);
    TV_ALLOC(scratch, order, trips->trip_count);
    TV_TRY(tv_asked_open(scratch, &frozen->store, &work.asked));
    TV_TRY(study_trips(scratch->ctx, &work));
    *selection = (tv_selection){0};
    for (uint32_t trip = 0, person = 0; trip < trips->trip_count; trip++) {
        TV_TRY(tv_check_cancelled(scratch->ctx));
        person += trip == trips->person_trips[person + 1];
        verdict found;
        TV_TRY(judge(&work, &work.studied[trip], &found));
        if (!found.crowd) {
            TV_PUSH(frozen->records, selection->withheld,
                    (tv_trip_fate){person, trip, .reason = found.reason});
            continue;
        }
        const void *set;
        TV_TRY(tv_frozen_get(frozen, TV_SET_RECORD, found.crowd->set, &set));
        placed[selection->count] = (placed_trip){{set, found.start}, {person, trip, found.crowd->member}};
        order[selection->count] = (tv_pair){found.crowd->set, selection->count};
        selection->count++;
    }
    return put_in_order(frozen->records, placed, order, selection);
}
