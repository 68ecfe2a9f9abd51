/* The state folder (mode 0700) holds one SQLite store for each kind of memory, each with a secret key. */
#pragma once

#include <sqlite3.h>

#include "base/scope.h"
#include "noise/entropy.h"

typedef struct {
    tv_context *ctx;
    const char *folder, *path;
    sqlite3 *db; /* commits are durable, and a busy store is waited for */
    uint8_t key[TV_KEY_SIZE];
} tv_store;

/* Where the folder is. NULL stands for $TRAJVEIL_STATE, then $XDG_STATE_HOME/trajveil. */
tv_status tv_state_path(tv_scope *scope, const char *given, const char **folder);
/* The same, and makes it if need be. */
tv_status tv_state_folder(tv_scope *scope, const char *given, const char **folder);
/* Keeps other processes from making files in the folder, until the scope ends. */
tv_status tv_state_lock(tv_scope *scope, const char *folder);

/* Opens NAME.sqlite until the scope ends, which undoes an open transaction. The first use makes it, with
 * `schema` and a new key. One that is damaged, has gone missing, or is of a newer format is an error. */
tv_status tv_store_open(tv_scope *scope, const char *given_folder, const char *name, const char *schema,
                        tv_store *store);

tv_status tv_store_execute(const tv_store *store, const char *sql);
/* The statement lives until the scope ends. */
tv_status tv_store_prepare(tv_scope *scope, const tv_store *store, const char *sql, sqlite3_stmt **statement);
/* Steps once, and resets the statement when no row is left. With `has_row` NULL it always resets. */
tv_status tv_store_step(const tv_store *store, sqlite3_stmt *statement, bool *has_row);
/* TV_OK for SQLITE_OK; any other code becomes an error that names the store. */
tv_status tv_store_check(const tv_store *store, int code);
