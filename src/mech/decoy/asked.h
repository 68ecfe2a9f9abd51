/* Every trip that was asked for with one state folder, whatever the data set, and across rebuilds. */
#pragma once

#include "mech/decoy/trace.h"
#include "state/store.h"

#define TV_ASKED_SCHEMA                                                                                      \
    "CREATE TABLE asked (person INTEGER, start INTEGER, x INTEGER, y INTEGER, z INTEGER,"                    \
    " crowd INTEGER NOT NULL, sets INTEGER NOT NULL, once_withheld INTEGER NOT NULL,"                        \
    " PRIMARY KEY (person, start, x, y, z)) WITHOUT ROWID"

/* Who set out, when, and roughly where. Neither fresh jitter nor another ending changes it. */
typedef struct {
    int64_t person; /* a keyed hash */
    int64_t start;
    int64_t cell[3];
} tv_departure;

typedef struct {
    tv_departure departure; /* as it was first asked for */
    uint32_t crowd;         /* TV_NONE until a copy of the trip is hidden */
    int64_t sets;           /* the fingerprint of those to which the crowd belongs */
    bool once_withheld;
} tv_asked_trip;

typedef struct {
    const tv_store *store;
    sqlite3_stmt *recall, *remember;
} tv_asked;

tv_status tv_asked_open(tv_scope *scope, const tv_store *store, tv_asked *asked);

/* `shape` is that of the table's trip. */
tv_departure tv_departure_of(const tv_asked *asked, const tv_table *trips, size_t person, size_t trip,
                             const tv_shape *shape);

/* Finds a trip of the same person that set out nearby, at most `slack` earlier or later. */
tv_status tv_asked_recall(const tv_asked *asked, const tv_departure *departure, int64_t slack,
                          tv_asked_trip *trip, bool *found);
tv_status tv_asked_remember(const tv_asked *asked, const tv_asked_trip *trip);
