/* DuckDB reads and writes Parquet for us. It is loaded only then, as a database in memory that loads no
 * extension, and so has no network. No text of the user's enters its SQL. Its threads end with its scope. */
#pragma once

#include "base/text.h"
#include "io/duckdb_abi.h"
#include "io/library.h"

typedef struct {
    TV_DUCKDB_FUNCTIONS(TV_FUNCTION_POINTER)
} tv_duckdb_library;

typedef struct {
    tv_duckdb_library call;
    tv_scope *scope;     /* of the work on the file in hand */
    const char *trouble; /* what a message starts with */
    char path[32];       /* of the file, for use in SQL */
    void *database, *connection, *arrow_options;
    void *work;            /* for our callbacks, which are registered with the database as their data */
    atomic_int failure;    /* of a callback */
    atomic_bool stopped;   /* a callback ended the query, which is then no failure of DuckDB's */
    atomic_uint crossings; /* orders callbacks and queries in a way that ThreadSanitizer can see */
} tv_duckdb;

tv_status tv_duckdb_open(tv_scope *scope, tv_duckdb **db);
/* Takes a file in hand, on the threads of `scope`, which must end before the database does. */
tv_status tv_duckdb_turn_to(tv_duckdb *db, tv_scope *scope, int descriptor, const char *trouble);
/* `rows` may be NULL. It lives as long as the file's scope. */
tv_status tv_duckdb_query(tv_duckdb *db, struct ArrowArrayStream **rows, const char *format, ...)
    TV_PRINTF(3);
/* Safe from any thread. The caller releases the batch. */
bool tv_duckdb_to_arrow(const tv_duckdb *db, void *chunk, struct ArrowArray *batch);

/* A callback starts with this. `getter` names DuckDB's function that gives the data of its kind. */
tv_duckdb *tv_duckdb_enter(void *info, const char *getter);
/* One that runs on DuckDB's threads ends with this, whose status becomes the query's. `set_error` is how its
 * kind stops a query. */
void tv_duckdb_leave(tv_duckdb *db, tv_status status, void (*set_error)(void *, const char *), void *info);
