#include "mech/decoy/asked.h"

#include <sodium.h>

/* Departures match in the same or adjacent cubes of this side, so that equal ids in two cities do not. */
static const float CELL_METRES = 2000;

tv_status tv_asked_open(tv_scope *scope, const tv_store *store, tv_asked *asked) {
    asked->store = store;
    TV_TRY(tv_store_prepare(scope, store,
                            "SELECT * FROM asked WHERE person = ?1 AND start BETWEEN ?2 - ?6 AND ?2 + ?6"
                            " AND max(abs(x - ?3), abs(y - ?4), abs(z - ?5)) <= 1",
                            &asked->recall));
    return tv_store_prepare(scope, store, "INSERT OR REPLACE INTO asked VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                            &asked->remember);
}

static bool starts_with_another(const tv_table *trips, size_t person, size_t trip) {
    int64_t start = trips->time[trips->trip_start[trip]];
    return (trip > trips->person_trips[person] && trips->time[trips->trip_start[trip - 1]] == start) ||
           (trip + 1 < trips->person_trips[person + 1] && trips->time[trips->trip_start[trip + 1]] == start);
}

static void hash_text(crypto_generichash_state *hash, tv_span text) {
    uint64_t size = text.size;
    crypto_generichash_update(hash, (const uint8_t *)&size, sizeof size);
    crypto_generichash_update(hash, (const uint8_t *)text.bytes, text.size);
}

/* A trip's id may change from one export to the next, so it counts only where nothing else tells two apart.
 */
tv_departure tv_departure_of(const tv_asked *asked, const tv_table *trips, size_t person, size_t trip,
                             const tv_shape *shape) {
    crypto_generichash_state hash;
    int64_t words[2];
    crypto_generichash_init(&hash, asked->store->key, TV_KEY_SIZE, sizeof words);
    hash_text(&hash, trips->person_id[person]);
    if (starts_with_another(trips, person, trip)) hash_text(&hash, trips->trip_id[trip]);
    crypto_generichash_final(&hash, (uint8_t *)words, sizeof words);
    tv_departure departure = {words[0], trips->time[trips->trip_start[trip]]};
    for (int axis = 0; axis < 3; axis++) departure.cell[axis] = lrintf(shape->values[axis] / CELL_METRES);
    return departure;
}

static void bind_departure(sqlite3_stmt *statement, const tv_departure *departure) {
    sqlite3_bind_int64(statement, 1, departure->person);
    sqlite3_bind_int64(statement, 2, departure->start);
    for (int axis = 0; axis < 3; axis++) sqlite3_bind_int64(statement, 3 + axis, departure->cell[axis]);
}

tv_status tv_asked_recall(const tv_asked *asked, const tv_departure *departure, int64_t slack,
                          tv_asked_trip *trip, bool *found) {
    bind_departure(asked->recall, departure);
    sqlite3_bind_int64(asked->recall, 6, slack);
    TV_TRY(tv_store_step(asked->store, asked->recall, found));
    if (!*found) return TV_OK;
    int64_t row[8];
    for (size_t i = 0; i < TV_COUNT(row); i++) row[i] = sqlite3_column_int64(asked->recall, (int)i);
    *trip =
        (tv_asked_trip){{row[0], row[1], {row[2], row[3], row[4]}}, (uint32_t)row[5], row[6], row[7] != 0};
    return tv_store_check(asked->store, sqlite3_reset(asked->recall));
}

tv_status tv_asked_remember(const tv_asked *asked, const tv_asked_trip *trip) {
    bind_departure(asked->remember, &trip->departure);
    sqlite3_bind_int64(asked->remember, 6, trip->crowd);
    sqlite3_bind_int64(asked->remember, 7, trip->sets);
    sqlite3_bind_int(asked->remember, 8, trip->once_withheld);
    return tv_store_step(asked->store, asked->remember, NULL);
}
