#include "state/store.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, BUSY_MILLISECONDS = 10 * 60 * 1000 };

static const char *from_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static tv_status default_folder(tv_scope *scope, const char **folder) {
    const char *xdg = from_environment("XDG_STATE_HOME"), *home = from_environment("HOME");
    if (xdg && xdg[0] != '/') xdg = NULL; /* the XDG specification has relative paths ignored */
    if (!xdg && !home)
        return tv_fail(scope->ctx, TV_FAILED, "there is no home folder to keep state in; give --state DIR");
    *folder = xdg ? tv_format(scope, "%s/trajveil", xdg) : tv_format(scope, "%s/.local/state/trajveil", home);
    return *folder ? TV_OK : TV_FAILED;
}

tv_status tv_state_path(tv_scope *scope, const char *given, const char **folder) {
    *folder = given ? given : from_environment("TRAJVEIL_STATE");
    return *folder ? TV_OK : default_folder(scope, folder);
}

tv_status tv_state_folder(tv_scope *scope, const char *given, const char **folder) {
    TV_TRY(tv_state_path(scope, given, folder));
    struct stat status;
    if (g_mkdir_with_parents(*folder, 0700) != 0 || stat(*folder, &status) != 0)
        return tv_fail(scope->ctx, TV_FAILED, "%s: cannot make the state folder: %s", *folder,
                       strerror(errno));
    if (status.st_mode & S_ISVTX)
        return tv_fail(scope->ctx, TV_FAILED,
                       "%s is shared with other users; give --state a folder of its own", *folder);
    if (status.st_mode & 0077 && chmod(*folder, 0700) != 0)
        return tv_fail(scope->ctx, TV_FAILED, "%s: cannot make the state folder private: %s", *folder,
                       strerror(errno));
    return TV_OK;
}

static tv_status damaged(const tv_store *store, const char *how) {
    return tv_fail(store->ctx, TV_FAILED,
                   "%s is %s. Restore the state folder from a backup: starting anew would forget what has "
                   "been revealed.",
                   store->path, how);
}

tv_status tv_store_check(const tv_store *store, int code) {
    if (code == SQLITE_OK) return TV_OK;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) return damaged(store, "damaged");
    return tv_fail(store->ctx, TV_FAILED, "%s: %s", store->path,
                   sqlite3_errcode(store->db) == code ? sqlite3_errmsg(store->db) : sqlite3_errstr(code));
}

tv_status tv_store_execute(const tv_store *store, const char *sql) {
    return tv_store_check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

tv_status tv_store_prepare(tv_scope *scope, const tv_store *store, const char *sql,
                           sqlite3_stmt **statement) {
    TV_TRY(tv_store_check(store, sqlite3_prepare_v2(store->db, sql, -1, statement, NULL)));
    return tv_defer(scope, finalize, *statement);
}

tv_status tv_store_step(const tv_store *store, sqlite3_stmt *statement, bool *has_row) {
    int code = sqlite3_step(statement);
    if (has_row) *has_row = code == SQLITE_ROW;
    if (has_row && *has_row) return TV_OK;
    return tv_store_check(store, sqlite3_reset(statement));
}

static void close_database(void *db) {
    sqlite3_close_v2(db);
}

static tv_status create(const tv_store *store, const char *schema) {
    TV_SCOPE(scratch, store->ctx);
    tv_entropy entropy;
    uint8_t key[TV_KEY_SIZE];
    TV_TRY(tv_entropy_fresh(store->ctx, &entropy));
    tv_entropy_fill(&entropy, key, sizeof key);
    TV_TRY(tv_store_execute(store,
                            "BEGIN IMMEDIATE; CREATE TABLE secret (key BLOB NOT NULL, copy BLOB NOT NULL)"));
    TV_TRY(tv_store_execute(store, schema));
    sqlite3_stmt *insert;
    TV_TRY(tv_store_prepare(scratch, store, "INSERT INTO secret VALUES (?1, ?1)", &insert));
    sqlite3_bind_blob(insert, 1, key, sizeof key, SQLITE_STATIC);
    TV_TRY(tv_store_step(store, insert, NULL));
    const char *finish = tv_format(scratch, "PRAGMA user_version = %d; COMMIT", FORMAT_VERSION);
    return finish ? tv_store_execute(store, finish) : TV_FAILED;
}

static tv_status read_version(const tv_store *store, int *version) {
    TV_SCOPE(scratch, store->ctx);
    sqlite3_stmt *select;
    bool found;
    TV_TRY(tv_store_prepare(scratch, store, "PRAGMA user_version", &select));
    TV_TRY(tv_store_step(store, select, &found));
    *version = sqlite3_column_int(select, 0);
    return TV_OK;
}

/* The key is stored twice, since one flipped bit would silently change every keyed answer. */
static tv_status read_key(tv_store *store) {
    TV_SCOPE(scratch, store->ctx);
    sqlite3_stmt *select;
    bool found;
    TV_TRY(tv_store_prepare(scratch, store, "SELECT key FROM secret WHERE key = copy", &select));
    TV_TRY(tv_store_step(store, select, &found));
    if (!found || sqlite3_column_bytes(select, 0) != TV_KEY_SIZE) return damaged(store, "damaged");
    memcpy(store->key, sqlite3_column_blob(select, 0), TV_KEY_SIZE);
    return TV_OK;
}

static tv_status touch(const tv_store *store, const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return file >= 0 && close(file) == 0 ? TV_OK
                                         : tv_fail(store->ctx, TV_FAILED, "%s: %s", path, strerror(errno));
}

/* NAME.made outlives a store that is deleted or emptied, so that one is never silently made anew. */
static tv_status open_locked(tv_scope *scope, tv_store *store, const char *marker, const char *schema) {
    bool made = access(marker, F_OK) == 0;
    if (access(store->path, F_OK) != 0) TV_TRY(made ? damaged(store, "missing") : touch(store, store->path));
    int opened = sqlite3_open_v2(store->path, &store->db, SQLITE_OPEN_READWRITE, NULL), version;
    TV_TRY(tv_defer(scope, close_database, store->db));
    TV_TRY(tv_store_check(store, opened));
    sqlite3_busy_timeout(store->db, BUSY_MILLISECONDS);
    TV_TRY(tv_store_execute(store, "PRAGMA synchronous = EXTRA"));
    TV_TRY(read_version(store, &version));
    if (version > FORMAT_VERSION)
        return tv_fail(store->ctx, TV_FAILED,
                       "%s has format %d, and this trajveil reads up to %d. Upgrade trajveil.", store->path,
                       version, FORMAT_VERSION);
    if (version < 1) TV_TRY(made ? damaged(store, "damaged") : create(store, schema));
    TV_TRY(read_key(store));
    return made ? TV_OK : touch(store, marker);
}

tv_status tv_state_lock(tv_scope *scope, const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) TV_TRY(tv_defer_close(scope, descriptor));
    if (descriptor < 0 || TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX)) != 0)
        return tv_fail(scope->ctx, TV_FAILED, "%s: %s", folder, strerror(errno));
    return TV_OK;
}

tv_status tv_store_open(tv_scope *scope, const char *given_folder, const char *name, const char *schema,
                        tv_store *store) {
    TV_SCOPE(scratch, scope->ctx);
    *store = (tv_store){.ctx = scope->ctx};
    TV_TRY(tv_state_folder(scope, given_folder, &store->folder));
    store->path = tv_format(scope, "%s/%s.sqlite", store->folder, name);
    const char *marker = tv_format(scratch, "%s/%s.made", store->folder, name);
    if (!store->path || !marker) return TV_FAILED;
    TV_TRY(tv_state_lock(scratch, store->folder));
    return open_locked(scope, store, marker, schema);
}
