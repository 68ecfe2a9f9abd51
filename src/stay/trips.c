/* Trips are found in parallel, each as a stretch of its own person's points, and then moved together. */
#include "stay/trips.h"

#include "base/parallel.h"
#include "geo/nearby.h"
#include "stay/stays.h"
#include "stay/strays.h"

/* A silence longer than this ends a trip, unless the ground covered shows that the travel went on. */
static const int64_t LONGEST_SILENCE = 20 * TV_MINUTE;
static const double TRAVEL_SPEED = 3; /* metres a second */
/* A device that reports seldom shows a trip only as a change of stay, which counts if it took no longer. */
static const int64_t LONGEST_UNSEEN_TRIP = 3 * TV_HOUR;
enum { BATCHES = 256 };

typedef struct {
    size_t person, begin, count;
    tv_span id;
} stretch;
typedef TV_VECTOR(stretch) stretches;

typedef struct {
    tv_scope *scratch;
    tv_table *table;
    size_t batch;
    stretches of_batch[BATCHES];
} cutting;

static inline bool interrupted(tv_track track, size_t to) {
    if (tv_may_be_a_jump(track, to - 1, to) && tv_is_impossible_move(track, to - 1, to)) return true;
    int64_t silence = track.time[to] - track.time[to - 1];
    return silence > LONGEST_SILENCE &&
           (silence > TV_USUAL_STAY_RULES.max_gap || tv_within(track.position[to - 1], track.position[to],
                                                               TRAVEL_SPEED * (double)silence / TV_SECOND));
}

static bool goes_anywhere(tv_track track) {
    for (size_t i = 1; i < track.count; i++)
        if (!tv_within(track.position[0], track.position[i], TV_USUAL_STAY_RULES.radius)) return true;
    return false;
}

static bool is_unseen_trip(tv_track travel) {
    return travel.count >= 2 && travel.count <= 3 && !tv_is_impossible_move(travel, 0, travel.count - 1) &&
           travel.time[travel.count - 1] - travel.time[0] <= LONGEST_UNSEEN_TRIP;
}

static tv_status cut_at_gaps(const cutting *work, stretch travel, bool between_stays, stretches *trips) {
    tv_track track = tv_table_points(work->table, travel.begin, travel.begin + travel.count);
    bool whole = between_stays && is_unseen_trip(track);
    for (size_t begin = 0, end = 1; end <= track.count; end++) {
        if (end < track.count && (whole || !interrupted(track, end))) continue;
        if (goes_anywhere(tv_track_slice(track, begin, end)))
            TV_PUSH(work->scratch, *trips, (stretch){travel.person, travel.begin + begin, end - begin});
        begin = end;
    }
    return TV_OK;
}

static tv_status cut_track(const cutting *work, size_t person, tv_stays *stays, stretches *trips) {
    tv_table *table = work->table;
    size_t base = table->person_start[person], from = 0;
    tv_position *position = table->position + base;
    size_t count = tv_drop_strays(table->time + base, position, table->person_start[person + 1] - base);
    stays->count = 0;
    TV_TRY(
        tv_find_stays(work->scratch, tv_table_points(table, base, base + count), TV_USUAL_STAY_RULES, stays));
    for (size_t i = 0; i < stays->count; i++) {
        const tv_stay *stay = &stays->items[i];
        position[stay->first] = position[stay->last] = stay->position;
        TV_TRY(cut_at_gaps(work, (stretch){person, base + from, stay->first + 1 - from}, i > 0, trips));
        from = stay->last;
    }
    return cut_at_gaps(work, (stretch){person, base + from, count - from}, false, trips);
}

static tv_status clean_named_trips(const cutting *work, size_t person, stretches *trips) {
    tv_table *table = work->table;
    for (size_t trip = table->person_trips[person]; trip < table->person_trips[person + 1]; trip++) {
        size_t begin = table->trip_start[trip];
        size_t count =
            tv_drop_strays(table->time + begin, table->position + begin, table->trip_start[trip + 1] - begin);
        if (count >= 2) TV_PUSH(work->scratch, *trips, (stretch){person, begin, count, table->trip_id[trip]});
    }
    return TV_OK;
}

/* Decided person by person, or one person who names a trip would stop all others' tracks from being cut. */
static bool is_raw_track(const tv_table *table, size_t person) {
    if (!table->trip_start) return true;
    size_t first = table->person_trips[person];
    return table->person_trips[person + 1] == first + 1 && table->trip_id[first].bytes &&
           !table->trip_id[first].size;
}

static tv_status find_trips(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    cutting *work = data;
    tv_stays stays = {0};
    stretches trips = {0};
    for (size_t person = begin; person < end; person++)
        TV_TRY(is_raw_track(work->table, person) ? cut_track(work, person, &stays, &trips)
                                                 : clean_named_trips(work, person, &trips));
    work->of_batch[begin / work->batch] = trips;
    return TV_OK;
}

/* Column 0 is the times, and column 1 the positions. */
static tv_status close_ranks(void *data, size_t column, size_t end, int worker) {
    (void)end, (void)worker;
    const cutting *work = data;
    char *values = column ? (char *)work->table->position : (char *)work->table->time;
    size_t size = column ? sizeof(tv_position) : sizeof(int64_t), filled = 0;
    for (const stretches *trips = work->of_batch; trips < work->of_batch + BATCHES; trips++)
        for (size_t i = 0; i < trips->count; filled += trips->items[i++].count)
            if (trips->items[i].begin != filled)
                memmove(values + filled * size, values + trips->items[i].begin * size,
                        trips->items[i].count * size);
    return TV_OK;
}

static void index_trips(const cutting *work, tv_table *table) {
    size_t previous = SIZE_MAX;
    table->point_count = table->person_count = table->trip_count = 0;
    for (const stretches *trips = work->of_batch; trips < work->of_batch + BATCHES; trips++)
        for (size_t i = 0; i < trips->count; i++) {
            const stretch *trip = &trips->items[i];
            if (trip->person != previous) {
                table->person_id[table->person_count] = table->person_id[previous = trip->person];
                table->person_trips[table->person_count] = table->trip_count;
                table->person_start[table->person_count++] = table->point_count;
            }
            table->trip_id[table->trip_count] = trip->id;
            table->trip_start[table->trip_count++] = table->point_count;
            table->point_count += trip->count;
        }
    table->person_start[table->person_count] = table->trip_start[table->trip_count] = table->point_count;
    table->person_trips[table->person_count] = table->trip_count;
}

/* Those that were cut here, which have no id yet. */
static tv_status number_trips(tv_scope *scope, tv_table *table) {
    TV_SCOPE(scratch, scope->ctx);
    TV_VECTOR(tv_span) numbers = {0};
    for (size_t person = 0; person < table->person_count; person++)
        for (size_t first = table->person_trips[person], i = 0; first + i < table->person_trips[person + 1];
             i++) {
            if (table->trip_id[first + i].bytes) break;
            if (i == numbers.count) {
                const char *number = tv_format(scope, "%zu", i + 1);
                if (!number) return TV_FAILED;
                TV_PUSH(scratch, numbers, tv_span_of(number));
            }
            table->trip_id[first + i] = numbers.items[i];
        }
    return TV_OK;
}

tv_status tv_cut_into_trips(tv_scope *scope, tv_table *table) {
    TV_SCOPE(scratch, scope->ctx);
    cutting work = {scratch, table, table->person_count / BATCHES + 1};
    TV_TRY(tv_parallel(scope->ctx, table->person_count, work.batch, find_trips, &work));
    TV_TRY(tv_parallel(scope->ctx, 2, 1, close_ranks, &work));
    size_t count = 0;
    for (size_t batch = 0; batch < BATCHES; batch++) count += work.of_batch[batch].count;
    if (!table->trip_start || count > table->trip_count) {
        TV_ALLOC(scope, table->trip_start, count + 1);
        TV_ALLOC(scope, table->trip_id, count);
        TV_ALLOC(scope, table->person_trips, table->person_count + 1);
    }
    index_trips(&work, table);
    return number_trips(scope, table);
}
