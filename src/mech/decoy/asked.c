#include "mech/decoy/asked.h"

#include "base/interner.h"

enum { COLUMNS = 8 };
/* Departures match in the same or adjacent cubes of this side, so that equal ids in two cities do not. */
static const float CELL_METRES = 2000;

static tv_status prepare_write(tv_scope *scope, const tv_store *store, size_t rows,
                               sqlite3_stmt **statement) {
    tv_text sql = tv_text_new(scope);
    tv_text_put(&sql, "INSERT OR REPLACE INTO asked VALUES ");
    for (size_t row = 0; row < rows; row++)
        tv_text_printf(&sql, "%s(?, ?, ?, ?, ?, ?, ?, ?)", row ? ", " : "");
    TV_TRY(tv_text_status(&sql));
    return tv_store_prepare(scope, store, sql.bytes, statement);
}

tv_status tv_asked_open(tv_scope *scope, const tv_store *store, int64_t slack, tv_asked *asked) {
    *asked = (tv_asked){store, .slack = slack, .next_stored = {INT64_MIN, INT64_MIN}};
    TV_TRY(tv_store_prepare(scope, store,
                            "SELECT * FROM asked WHERE person = ?1 AND start BETWEEN ?2 - ?6 AND ?2 + ?6"
                            " AND max(abs(x - ?3), abs(y - ?4), abs(z - ?5)) <= 1",
                            &asked->recall));
    TV_TRY(tv_store_prepare(
        scope, store,
        "SELECT person, start FROM asked WHERE (person, start) >= (?, ?) ORDER BY person, start",
        &asked->peek));
    TV_TRY(prepare_write(scope, store, 1, &asked->write_one));
    return prepare_write(scope, store, TV_ASKED_BATCH, &asked->write_batch);
}

tv_departure tv_departure_of(int64_t person, int64_t start, const tv_shape *shape) {
    tv_departure departure = {person, start};
    for (int axis = 0; axis < 3; axis++) departure.cell[axis] = lrintf(shape->values[axis] / CELL_METRES);
    return departure;
}

/* To the five parameters after the first `skipped`. */
static void bind_departure(sqlite3_stmt *statement, int skipped, const tv_departure *departure) {
    sqlite3_bind_int64(statement, skipped + 1, departure->person);
    sqlite3_bind_int64(statement, skipped + 2, departure->start);
    for (int axis = 0; axis < 3; axis++)
        sqlite3_bind_int64(statement, skipped + 3 + axis, departure->cell[axis]);
}

static tv_status write_trips(const tv_asked *asked, sqlite3_stmt *statement, const tv_asked_trip *trips,
                             int count) {
    for (int i = 0; i < count; i++) {
        bind_departure(statement, i * COLUMNS, &trips[i].departure);
        sqlite3_bind_int64(statement, i * COLUMNS + 6, trips[i].crowd);
        sqlite3_bind_int64(statement, i * COLUMNS + 7, trips[i].sets);
        sqlite3_bind_int(statement, i * COLUMNS + 8, trips[i].once_withheld);
    }
    return tv_store_step(asked->store, statement, NULL);
}

tv_status tv_asked_flush(tv_asked *asked) {
    size_t count = asked->unwritten_count;
    asked->unwritten_count = 0;
    if (count == TV_ASKED_BATCH)
        return write_trips(asked, asked->write_batch, asked->unwritten, TV_ASKED_BATCH);
    for (size_t i = 0; i < count; i++) TV_TRY(write_trips(asked, asked->write_one, &asked->unwritten[i], 1));
    return TV_OK;
}

tv_status tv_asked_remember(tv_asked *asked, const tv_asked_trip *trip) {
    asked->unwritten[asked->unwritten_count++] = *trip;
    return asked->unwritten_count == TV_ASKED_BATCH ? tv_asked_flush(asked) : TV_OK;
}

static bool comes_before(tv_departure a, int64_t person, int64_t start) {
    return a.person < person || (a.person == person && a.start < start);
}

static tv_status peek(tv_asked *asked, int64_t person, int64_t start) {
    bool found;
    sqlite3_bind_int64(asked->peek, 1, person);
    sqlite3_bind_int64(asked->peek, 2, start);
    TV_TRY(tv_store_step(asked->store, asked->peek, &found));
    asked->next_stored =
        found ? (tv_departure){sqlite3_column_int64(asked->peek, 0), sqlite3_column_int64(asked->peek, 1)}
              : (tv_departure){INT64_MAX, INT64_MAX};
    return tv_store_check(asked->store, sqlite3_reset(asked->peek));
}

/* Whether the person may have a trip at about that time, from an earlier run or from this one. */
static tv_status may_be_known(tv_asked *asked, const tv_departure *departure, bool *possible) {
    int64_t person = departure->person, from = departure->start - asked->slack,
            to = departure->start + asked->slack;
    *possible = asked->has_recalled && !comes_before(asked->latest, person, from);
    asked->has_recalled = true, asked->latest = *departure;
    if (*possible) return tv_asked_flush(asked);
    if (comes_before(asked->next_stored, person, from)) TV_TRY(peek(asked, person, from));
    *possible = comes_before(asked->next_stored, person, to + 1);
    /* An earlier trip of this run may have matched the same row, and changed it. */
    return *possible ? tv_asked_flush(asked) : TV_OK;
}

static tv_asked_trip trip_in_row(sqlite3_stmt *statement) {
    int64_t row[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) row[i] = sqlite3_column_int64(statement, i);
    return (tv_asked_trip){{row[0], row[1], {row[2], row[3], row[4]}}, (uint32_t)row[5], row[6], row[7] != 0};
}

tv_status tv_asked_recall(tv_asked *asked, const tv_departure *departure, tv_asked_trip *trip, bool *found) {
    TV_TRY(may_be_known(asked, departure, found));
    if (!*found) return TV_OK;
    bind_departure(asked->recall, 0, departure);
    sqlite3_bind_int64(asked->recall, 6, asked->slack);
    *found = false;
    /* A copy that was withheld must not stand in front of one that was hidden. */
    while (!*found || trip->crowd == TV_NONE) {
        bool more;
        TV_TRY(tv_store_step(asked->store, asked->recall, &more));
        if (!more) return TV_OK;
        tv_asked_trip next = trip_in_row(asked->recall);
        if (!*found || next.crowd != TV_NONE) *trip = next;
        *found = true;
    }
    return tv_store_check(asked->store, sqlite3_reset(asked->recall));
}
