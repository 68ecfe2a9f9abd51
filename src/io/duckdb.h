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
    atomic_bool stopped; /* a function of ours ended the query, which is then no failure of DuckDB's */
} tv_duckdb;

tv_status tv_duckdb_open(tv_scope *scope, tv_duckdb **db);
/* Takes a file in hand, on the threads of `scope`, which must end before the database does. */
tv_status tv_duckdb_turn_to(tv_duckdb *db, tv_scope *scope, int descriptor, const char *trouble);
/* `rows` may be NULL. It lives as long as the file's scope. */
tv_status tv_duckdb_query(tv_duckdb *db, struct ArrowArrayStream **rows, const char *format, ...)
    TV_PRINTF(3);
/* Safe from any thread. The caller releases the batch. */
bool tv_duckdb_to_arrow(const tv_duckdb *db, void *chunk, struct ArrowArray *batch);

/* The data that a function of ours was registered with, from what DuckDB calls it with. `getter` names
 * DuckDB's function for that kind of callback. */
void *tv_duckdb_data_of(void *info, const char *getter);
