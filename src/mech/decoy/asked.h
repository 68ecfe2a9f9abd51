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
    int64_t person; /* from tv_hash_person() */
    int64_t start;
    int64_t cell[3];
} tv_departure;

typedef struct {
    tv_departure departure; /* as it was first asked for */
    uint32_t crowd;         /* TV_NONE until a copy of the trip is hidden */
    int64_t sets;           /* the fingerprint of those to which the crowd belongs */
    bool once_withheld;
} tv_asked_trip;

enum { TV_ASKED_BATCH = 64 };

/* Trips must be recalled by rising person, and then by rising start. One look into the store then shows how
 * many of the following are new, and the new ones are written together. */
typedef struct {
    const tv_store *store;
    sqlite3_stmt *recall, *peek, *write_one, *write_batch;
    int64_t slack;
    bool has_recalled;
    tv_departure latest;      /* that was recalled */
    tv_departure next_stored; /* the first row at or after the latest look */
    tv_asked_trip unwritten[TV_ASKED_BATCH];
    size_t unwritten_count;
} tv_asked;

/* Two copies of one trip may start `slack` apart. */
tv_status tv_asked_open(tv_scope *scope, const tv_store *store, int64_t slack, tv_asked *asked);

tv_departure tv_departure_of(int64_t person, int64_t start, const tv_shape *shape);

/* Finds a trip of the same person that set out nearby, at about that time; a hidden one if there is any. */
tv_status tv_asked_recall(tv_asked *asked, const tv_departure *departure, tv_asked_trip *trip, bool *found);
/* Of the trip that was recalled last. */
tv_status tv_asked_remember(tv_asked *asked, const tv_asked_trip *trip);
/* Must come before the commit. */
tv_status tv_asked_flush(tv_asked *asked);
