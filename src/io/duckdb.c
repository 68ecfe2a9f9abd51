#include "io/duckdb.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char LIBRARY[] = "libduckdb.so";
static const char *const names[] = {TV_DUCKDB_FUNCTIONS(TV_FUNCTION_NAME) NULL};

tv_duckdb *tv_duckdb_enter(void *info, const char *getter) {
    void *address = tv_loaded_function(LIBRARY, getter), *(*get)(void *);
    memcpy(&get, &address, sizeof get);
    tv_duckdb *db = get(info);
    db->crossings++;
    return db;
}

void tv_duckdb_leave(tv_duckdb *db, tv_status status, void (*set_error)(void *, const char *), void *info) {
    if (status != TV_OK) {
        db->failure = (int)status;
        db->stopped = true;
    }
    if (db->stopped) set_error(info, "stopped");
    db->crossings++;
}

static tv_status load(tv_context *ctx, tv_duckdb_library *library) {
    TV_SCOPE(scratch, ctx);
    const char *folder;
    TV_TRY(tv_own_folder(scratch, &folder));
    const char *advice =
        tv_format(scratch,
                  "Parquet needs DuckDB's library, version 1.4 or later. In trajveil's source folder, "
                  "this fetches it:\n  scripts/fetch-duckdb '%s'",
                  folder);
    if (!advice) return TV_FAILED;
    TV_TRY(tv_load_library(ctx, (const char *[]){LIBRARY, NULL}, names, library, advice));
    /* A build that was renamed loads, but callbacks cannot find it again. */
    return tv_loaded_function(LIBRARY, names[0]) ? TV_OK : tv_fail(ctx, TV_FAILED, "%s", advice);
}

static void close_database(void *handle) {
    tv_duckdb *db = handle;
    db->call.duckdb_destroy_arrow_options(&db->arrow_options);
    db->call.duckdb_disconnect(&db->connection);
    db->call.duckdb_close(&db->database);
}

static bool start(tv_duckdb *db) {
    static const char *const settings[][2] = {{"threads", "1"},
                                              {"autoinstall_known_extensions", "false"},
                                              {"autoload_known_extensions", "false"},
                                              {"enable_external_file_cache", "false"},
                                              {"temp_directory", ""}};
    void *config;
    bool good = db->call.duckdb_create_config(&config) == 0;
    for (size_t i = 0; good && i < TV_COUNT(settings); i++)
        good = db->call.duckdb_set_config(config, settings[i][0], settings[i][1]) == 0;
    good = good && db->call.duckdb_open_ext(NULL, &db->database, config, NULL) == 0 &&
           db->call.duckdb_connect(db->database, &db->connection) == 0;
    db->call.duckdb_destroy_config(&config);
    if (good) db->call.duckdb_connection_get_arrow_options(db->connection, &db->arrow_options);
    return good;
}

tv_status tv_duckdb_open(tv_scope *scope, tv_duckdb **opened) {
    tv_duckdb *db;
    TV_ALLOC(scope, db, 1);
    *db = (tv_duckdb){.scope = scope, .trouble = "DuckDB, which handles Parquet, does not start"};
    TV_TRY(load(scope->ctx, &db->call));
    TV_TRY(tv_defer(scope, close_database, db));
    if (!start(db)) return tv_fail(scope->ctx, TV_FAILED, "%s", db->trouble);
    *opened = db;
    return tv_duckdb_query(db, NULL, "SET enable_geoparquet_conversion = false");
}

tv_status tv_duckdb_turn_to(tv_duckdb *db, tv_scope *scope, int descriptor, const char *trouble) {
    db->scope = scope;
    db->trouble = trouble;
    db->failure = TV_OK;
    db->stopped = false;
    /* By its descriptor, so that no file's name is taken for a pattern, an address or a piece of SQL. */
    snprintf(db->path, sizeof db->path, "/proc/self/fd/%d", descriptor);
    return tv_duckdb_query(db, NULL, "SET threads = %d", scope->ctx->threads);
}

static bool succeeded(const tv_duckdb *db, void *error) {
    if (!error) return true;
    db->call.duckdb_destroy_error_data(&error);
    return false;
}

bool tv_duckdb_to_arrow(const tv_duckdb *db, void *chunk, struct ArrowArray *batch) {
    return succeeded(db, db->call.duckdb_data_chunk_to_arrow(db->arrow_options, chunk, batch));
}

/* ---- A result as an Arrow stream ---- */

typedef struct {
    tv_duckdb *db;
    duckdb_result result;
    struct ArrowArrayStream stream;
} answer;

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    answer *rows = stream->private_data;
    const tv_duckdb_library *call = &rows->db->call;
    TV_SCOPE(scratch, rows->db->scope->ctx);
    size_t count = call->duckdb_column_count(&rows->result);
    void **types = tv_alloc(scratch, count, sizeof *types);
    const char **column_names = tv_alloc(scratch, count, sizeof *column_names);
    if (!types || !column_names) return ENOMEM;
    for (size_t i = 0; i < count; i++) {
        types[i] = call->duckdb_column_logical_type(&rows->result, i);
        column_names[i] = call->duckdb_column_name(&rows->result, i);
    }
    bool good = succeeded(
        rows->db, call->duckdb_to_arrow_schema(rows->db->arrow_options, types, column_names, count, schema));
    for (size_t i = 0; i < count; i++) call->duckdb_destroy_logical_type(&types[i]);
    return good ? 0 : EINVAL;
}

static int give_batch(struct ArrowArrayStream *stream, struct ArrowArray *batch) {
    answer *rows = stream->private_data;
    void *chunk = rows->db->call.duckdb_fetch_chunk(rows->result);
    batch->release = NULL;
    bool good = !chunk || tv_duckdb_to_arrow(rows->db, chunk, batch);
    rows->db->call.duckdb_destroy_data_chunk(&chunk);
    return good ? 0 : EINVAL;
}

static const char *give_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return "a column has a type that cannot be read";
}

static void drop_answer(void *handle) {
    answer *rows = handle;
    rows->db->call.duckdb_destroy_result(&rows->result);
}

/* DuckDB's message names the file by its descriptor, and goes on to quote our SQL. */
static tv_status refuse(const tv_duckdb *db, const char *cause) {
    size_t size = strcspn(cause, "\n");
    const char *path = memmem(cause, size, db->path, strlen(db->path)),
               *rest = path ? path + strlen(db->path) : cause + size;
    return tv_fail(db->scope->ctx, TV_FAILED, "%s (%.*s%s%.*s)", db->trouble,
                   (int)((path ? path : rest) - cause), cause, path ? "..." : "", (int)(cause + size - rest),
                   rest);
}

tv_status tv_duckdb_query(tv_duckdb *db, struct ArrowArrayStream **stream, const char *format, ...) {
    answer *rows;
    char *query;
    TV_ALLOC(db->scope, rows, 1);
    *rows = (answer){db, .stream = {give_schema, give_batch, give_error, .private_data = rows}};
    TV_TRY(tv_defer(db->scope, drop_answer, rows));
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&query, format, arguments);
    va_end(arguments);
    if (length < 0) return tv_out_of_memory(db->scope->ctx);
    db->crossings++;
    bool failed = db->call.duckdb_query(db->connection, query, &rows->result) != 0;
    db->crossings++;
    free(query);
    if (stream) *stream = &rows->stream;
    if (db->stopped) return (tv_status)atomic_load(&db->failure);
    return failed ? refuse(db, db->call.duckdb_result_error(&rows->result)) : TV_OK;
}
