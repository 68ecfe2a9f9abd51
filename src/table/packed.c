#include "table/packed.h"

#define MAGIC UINT64_C(0x31454c4241545654)

/* The columns follow, each a whole number of 8-byte words, and then the bytes of the ids. */
typedef struct {
    uint64_t magic, points, people, trips, has_trips, has_ids, people_unknown;
} packed_head;

static void pack_id_sizes(const tv_span *ids, size_t count, tv_text *packed) {
    for (size_t i = 0; i < count; i++) tv_text_append(packed, &ids[i].size, sizeof ids[i].size);
}

static void pack_id_bytes(const tv_span *ids, size_t count, tv_text *packed) {
    for (size_t i = 0; i < count; i++) tv_text_append(packed, ids[i].bytes, ids[i].size);
}

/* Counted from the first. */
static void pack_starts(const size_t *starts, size_t groups, tv_text *packed) {
    size_t *room = (size_t *)tv_text_room(packed, (groups + 1) * sizeof *room);
    if (!room) return;
    for (size_t i = 0; i <= groups; i++) room[i] = starts[i] - starts[0];
    packed->size += (groups + 1) * sizeof *room;
}

tv_status tv_pack_people(const tv_table *table, size_t begin, size_t end, bool with_ids, tv_text *packed) {
    bool has_trips = end > begin && table->trip_start;
    tv_track points = end > begin
                          ? tv_table_points(table, table->person_start[begin], table->person_start[end])
                          : (tv_track){0};
    size_t first_trip = has_trips ? table->person_trips[begin] : 0;
    packed_head head = {
        MAGIC,     points.count, end - begin,          has_trips ? table->person_trips[end] - first_trip : 0,
        has_trips, with_ids,     table->people_unknown};
    tv_text_room(packed, sizeof head + head.points * (sizeof *table->time + sizeof *table->position) +
                             (2 * head.people + head.trips + 3) * sizeof(size_t));
    tv_text_append(packed, &head, sizeof head);
    if (!head.points) return tv_text_status(packed);
    tv_text_append(packed, points.time, head.points * sizeof *points.time);
    tv_text_append(packed, points.position, head.points * sizeof *points.position);
    pack_starts(table->person_start + begin, head.people, packed);
    if (has_trips) {
        pack_starts(table->trip_start + first_trip, head.trips, packed);
        pack_starts(table->person_trips + begin, head.people, packed);
    }
    if (with_ids) {
        const tv_span *trip_ids = has_trips ? table->trip_id + first_trip : NULL;
        pack_id_sizes(table->person_id + begin, head.people, packed);
        pack_id_sizes(trip_ids, head.trips, packed);
        pack_id_bytes(table->person_id + begin, head.people, packed);
        pack_id_bytes(trip_ids, head.trips, packed);
    }
    return tv_text_status(packed);
}

typedef struct {
    tv_span rest;
    bool damaged;
} cursor;

static void *take(cursor *at, size_t count, size_t size) {
    if (at->damaged || count > at->rest.size / size) return at->damaged = true, NULL;
    const char *taken = at->rest.bytes;
    at->rest = (tv_span){taken + count * size, at->rest.size - count * size};
    return (void *)taken;
}

/* Starts must rise from 0 to `total`. */
static size_t *take_starts(cursor *at, size_t groups, size_t total) {
    size_t *starts = groups <= total ? take(at, groups + 1, sizeof *starts) : NULL;
    at->damaged |= !starts || starts[0] != 0 || starts[groups] != total;
    for (size_t i = 0; starts && i < groups; i++) at->damaged |= starts[i] >= starts[i + 1];
    return starts;
}

static tv_status take_ids(tv_scope *scope, cursor *at, const size_t *sizes, size_t count, tv_span **ids) {
    TV_ALLOC(scope, *ids, count);
    for (size_t i = 0; sizes && i < count; i++) (*ids)[i] = (tv_span){take(at, sizes[i], 1), sizes[i]};
    return TV_OK;
}

static tv_status unpack_columns(tv_scope *scope, cursor *at, const packed_head *head, tv_table *table) {
    table->time = take(at, head->points, sizeof *table->time);
    table->position = take(at, head->points, sizeof *table->position);
    table->person_start = take_starts(at, head->people, head->points);
    if (head->has_trips) {
        table->trip_start = take_starts(at, head->trips, head->points);
        table->person_trips = take_starts(at, head->people, head->trips);
    }
    const size_t *person_sizes = head->has_ids ? take(at, head->people, sizeof(size_t)) : NULL;
    const size_t *trip_sizes = head->has_ids ? take(at, head->trips, sizeof(size_t)) : NULL;
    if (at->damaged) return TV_OK;
    TV_TRY(take_ids(scope, at, person_sizes, head->people, &table->person_id));
    return head->has_trips ? take_ids(scope, at, trip_sizes, head->trips, &table->trip_id) : TV_OK;
}

tv_status tv_unpack_table(tv_scope *scope, tv_span packed, tv_table *table) {
    cursor at = {packed, .damaged = (uintptr_t)packed.bytes % _Alignof(packed_head) != 0};
    const packed_head *head = take(&at, 1, sizeof *head);
    *table = (tv_table){0};
    if (head && head->magic == MAGIC && head->points) {
        *table = (tv_table){.point_count = head->points,
                            .person_count = head->people,
                            .people_unknown = head->people_unknown,
                            .trip_count = head->has_trips ? head->trips : 0};
        TV_TRY(unpack_columns(scope, &at, head, table));
    }
    if (!head || head->magic != MAGIC || at.damaged || at.rest.size)
        return tv_fail(scope->ctx, TV_FAILED, "a packed table is damaged");
    return TV_OK;
}
