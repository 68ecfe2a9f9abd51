#include "mech/decoy/select.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "mech/decoy/asked.h"
#include "mech/decoy/people.h"

static const float MOST_JITTER = 250; /* metres */

enum { TRIPS_IN_A_CHUNK = 8192, PIECES_OF_A_CHUNK = 32 };

/* What becomes of one trip. */
typedef struct {
    const tv_frozen_crowd *crowd; /* NULL where it is withheld */
    tv_withholding reason;
    int64_t start;
} verdict;

/* What is known of a trip before the memory of earlier ones is asked. */
typedef struct {
    uint32_t trip, person, crowd;
    tv_shape shape;
    tv_departure departure;
    verdict by_shape;
} studied_trip;

typedef struct {
    size_t begin, end; /* in the order */
    studied_trip *trips;
} chunk;

typedef struct {
    tv_frozen *frozen;
    const tv_table *trips;
    tv_start_rules starts;
    tv_asked asked;
    tv_known_people known;
    tv_pair *order; /* of the memory: a trip's asker, and its person and number */
    chunk to_study, to_judge;
    verdict *verdicts; /* of each trip */
} selecting;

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

static bool starts_with_another(const tv_table *trips, size_t person, size_t trip) {
    int64_t start = trips->time[trips->trip_start[trip]];
    return (trip > trips->person_trips[person] && trips->time[trips->trip_start[trip - 1]] == start) ||
           (trip + 1 < trips->person_trips[person + 1] && trips->time[trips->trip_start[trip + 1]] == start);
}

static tv_status name_askers(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const selecting *work = data;
    const tv_store *store = &work->frozen->store;
    const tv_table *trips = work->trips;
    for (size_t person = begin; person < end; person++) {
        int64_t hash = tv_hash_person(store, trips->person_id[person], NULL);
        for (size_t trip = trips->person_trips[person]; trip < trips->person_trips[person + 1]; trip++) {
            /* A trip's id may change from one export to the next, so it counts only where nothing else tells
             * two apart. */
            int64_t asker = starts_with_another(trips, person, trip)
                                ? tv_hash_person(store, trips->person_id[person], &trips->trip_id[trip])
                                : hash;
            work->order[trip] = (tv_pair){tv_key_of_integer(asker), (uint64_t)person << 32 | trip};
        }
    }
    return TV_OK;
}

static tv_status study_piece(const selecting *work, size_t piece) {
    chunk next = work->to_study;
    size_t count = next.end - next.begin;
    for (size_t i = count * piece / PIECES_OF_A_CHUNK; i < count * (piece + 1) / PIECES_OF_A_CHUNK; i++) {
        tv_pair entry = work->order[next.begin + i];
        studied_trip *study = &next.trips[i];
        tv_track track = tv_table_trip(work->trips, (uint32_t)entry.value);
        study->trip = (uint32_t)entry.value, study->person = (uint32_t)(entry.value >> 32);
        study->shape = tv_shape_of(track);
        /* The key of a key is the number again. */
        study->departure =
            tv_departure_of((int64_t)tv_key_of_integer((int64_t)entry.key), track.time[0], &study->shape);
        TV_TRY(judge_by_shape(work->frozen, &study->shape, &study->crowd, &study->by_shape));
    }
    return TV_OK;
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

/* This depends on the set and the person, and never on the member. */
static tv_status judge_by_person(selecting *work, uint32_t person, verdict *found) {
    const void *set;
    bool known = false;
    TV_TRY(tv_frozen_get(work->frozen, TV_SET_RECORD, found->crowd->set, &set));
    if (!tv_is_narrow(&work->frozen->summary->rules, ((const tv_frozen_set *)set)->chance)) return TV_OK;
    if (!work->trips->people_unknown)
        TV_TRY(tv_is_known(&work->known, work->trips->person_id[person], &known));
    if (!known) *found = (verdict){.reason = TV_FEW_PEOPLE};
    return TV_OK;
}

static tv_status judge(selecting *work, const studied_trip *trip, verdict *found) {
    bool known;
    *found = trip->by_shape;
    tv_asked_trip asked = {trip->departure, TV_NONE, .once_withheld = !found->crowd};
    TV_TRY(tv_asked_recall(&work->asked, &trip->departure, &asked, &known));
    if (asked.crowd != TV_NONE) {
        TV_TRY(judge_again(work->frozen, &asked, &trip->shape, found));
    } else {
        if (found->crowd) TV_TRY(judge_by_person(work, trip->person, found));
        if (found->crowd) asked.crowd = trip->crowd, asked.sets = work->frozen->summary->fingerprint;
        if (found->crowd || !known) TV_TRY(tv_asked_remember(&work->asked, &asked));
    }
    found->start = tv_floor_divide(asked.departure.start, work->starts.rounding) * work->starts.rounding;
    return TV_OK;
}

/* The store takes one thread, so task 0 judges a chunk while the others study the next. */
static tv_status do_tasks(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    selecting *work = data;
    for (size_t i = 0; !begin && i < work->to_judge.end - work->to_judge.begin; i++)
        TV_TRY(judge(work, &work->to_judge.trips[i], &work->verdicts[work->to_judge.trips[i].trip]));
    for (size_t task = TV_MAX(begin, 1); task < end; task++) TV_TRY(study_piece(work, task - 1));
    return tv_check_cancelled(work->frozen->scope->ctx);
}

/* A few trips read only the records that they need. Threads can share records once all have been read. */
static tv_status judge_trips(tv_scope *scratch, selecting *work) {
    size_t count = work->trips->trip_count, tasks = 1 + PIECES_OF_A_CHUNK;
    bool few = count < work->frozen->summary->crowd_count;
    if (!few) TV_TRY(tv_frozen_read_all(work->frozen, TV_SPLIT_RECORD));
    if (!few) TV_TRY(tv_frozen_read_all(work->frozen, TV_CROWD_RECORD));
    TV_ALLOC(scratch, work->to_study.trips, TV_MIN(count, (size_t)TRIPS_IN_A_CHUNK));
    TV_ALLOC(scratch, work->to_judge.trips, TV_MIN(count, (size_t)TRIPS_IN_A_CHUNK));
    while (work->to_judge.end < count) {
        chunk studied = work->to_study;
        work->to_study =
            (chunk){studied.end, TV_MIN(studied.end + TRIPS_IN_A_CHUNK, count), work->to_judge.trips};
        work->to_judge = studied;
        TV_TRY(few ? do_tasks(work, 0, tasks, 0) : tv_parallel(scratch->ctx, tasks, 1, do_tasks, work));
    }
    return tv_asked_flush(&work->asked);
}

/* The order is done with, and is used again. */
static tv_status list_fates(const selecting *work, tv_selection *selection) {
    tv_scope *scope = work->frozen->records;
    tv_pair *order = work->order;
    for (uint32_t trip = 0, person = 0; trip < work->trips->trip_count; trip++) {
        person += trip == work->trips->person_trips[person + 1];
        verdict found = work->verdicts[trip];
        if (found.crowd)
            order[selection->count++] = (tv_pair){found.crowd->set, (uint64_t)person << 32 | trip};
        else
            TV_PUSH(scope, selection->withheld, (tv_trip_fate){person, trip, .reason = found.reason});
    }
    TV_TRY(tv_sort_pairs(scope->ctx, order, selection->count));
    for (size_t i = 0; i < selection->count; i++)
        order[i].key =
            tv_key_of_integer(work->verdicts[(uint32_t)order[i].value].start / work->starts.rounding);
    TV_TRY(tv_sort_pairs(scope->ctx, order, selection->count));
    TV_ALLOC(scope, selection->shown, selection->count);
    TV_ALLOC(scope, selection->hidden, selection->count);
    for (size_t i = 0; i < selection->count; i++) {
        uint32_t person = (uint32_t)(order[i].value >> 32), trip = (uint32_t)order[i].value;
        verdict found = work->verdicts[trip];
        const void *set;
        TV_TRY(tv_frozen_get(work->frozen, TV_SET_RECORD, found.crowd->set, &set));
        selection->shown[i] = (tv_shown_set){set, found.start};
        selection->hidden[i] = (tv_trip_fate){person, trip, found.crowd->member};
    }
    return TV_OK;
}

tv_status tv_select_sets(tv_frozen *frozen, const tv_table *trips, tv_start_rules starts,
                         tv_selection *selection) {
    TV_SCOPE(scratch, frozen->scope->ctx);
    selecting work = {frozen, trips, starts, .known = {frozen}};
    TV_ALLOC(scratch, work.order, trips->trip_count);
    TV_ALLOC(scratch, work.verdicts, trips->trip_count);
    TV_TRY(tv_asked_open(scratch, &frozen->store, starts.slack, &work.asked));
    /* Each person's trips are by rising start already, and stay so. */
    TV_TRY(tv_parallel(scratch->ctx, trips->person_count, 0, name_askers, &work));
    TV_TRY(tv_sort_pairs(scratch->ctx, work.order, trips->trip_count));
    TV_TRY(judge_trips(scratch, &work));
    *selection = (tv_selection){0};
    return list_fates(&work, selection);
}
