/* The server copies the result out as CSV, which is then parsed on all threads like any other. */
#include "io/postgres.h"

#include <libpq-fe.h>
#include <poll.h>

#include "io/csv.h"
#include "io/library.h"
#include "io/words.h"

// clang-format off
#define FUNCTIONS(X) \
    X(PQconninfoParse) X(PQconninfoFree) X(PQconnectdbParams) X(PQstatus) X(PQerrorMessage) \
    X(PQfinish) X(PQsetNoticeProcessor) X(PQsendQuery) X(PQsendQueryParams) X(PQsocket) \
    X(PQconsumeInput) X(PQisBusy) X(PQgetResult) X(PQresultStatus) X(PQresultErrorField) \
    X(PQclear) X(PQgetCopyData) X(PQfreemem)
// clang-format on
TV_DECLARE_LIBRARY(pq_library, FUNCTIONS);

enum { CANCEL_CHECK_MS = 100 };

typedef struct {
    pq_library call;
    tv_context *ctx;
    PGconn *connection;
    char *row;
    tv_span left; /* of `row` */
} database;

bool tv_is_database(const char *input) {
    size_t scheme = strspn(input, "abcdefghijklmnopqrstuvwxyz0123456789+");
    bool is_uri =
        tv_starts_with(tv_span_of(input), "postgres") && tv_starts_with(tv_span_of(input + scheme), "://");
    return is_uri || tv_starts_with(tv_span_of(input), "PG:");
}

static void close_database(void *handle) {
    database *db = handle;
    db->call.PQfreemem(db->row);
    db->call.PQfinish(db->connection);
}

static void stay_silent(void *data, const char *message) {
    (void)data, (void)message;
}

static tv_status failed(const database *db, const char *cause) {
    tv_span text = tv_trimmed(tv_span_of(cause ? cause : db->call.PQerrorMessage(db->connection)));
    return tv_fail(db->ctx, TV_FAILED, TV_DATABASE_NAME ": %.*s", (int)text.size, text.bytes);
}

/* libpq quotes what it cannot parse. And where a password holds a bare @ or /, it takes the rest for a host
 * or a database, which it would then name. */
static bool is_well_formed(const database *db, const char *address) {
    const char *start = strstr(address, "://"), *at = strrchr(address, '@');
    if (tv_is_database(address) && start && at && at != start + 3 + strcspn(start + 3, "@/")) return false;
    PQconninfoOption *options = db->call.PQconninfoParse(address, NULL);
    db->call.PQconninfoFree(options);
    return options != NULL;
}

static tv_status connect_to(tv_scope *scope, database *db, const char *given) {
    static const char *const files[] = {"libpq.so.5", NULL};
    TV_TRY(tv_load_library(db->ctx, files, pq_library_names, &db->call,
                           "A database needs libpq. On Debian or Ubuntu: apt install libpq5"));
    const char *address =
        given[0] == 'P' ? given + strlen("PG:") : tv_format(scope, "postgresql%s", strstr(given, "://"));
    if (!address) return TV_FAILED;
    if (!is_well_formed(db, address))
        return tv_fail(
            db->ctx, TV_BAD_USAGE,
            "the database's address is malformed; it is not shown, since it may hold a password. Write "
            "postgresql://USER@HOST:PORT/DATABASE, and put the password into PGPASSWORD or ~/.pgpass. "
            "Inside an address, @ is %%40, / is %%2F and %% is %%25.");
    const char *keys[] = {"connect_timeout", "fallback_application_name", "dbname", NULL};
    const char *values[] = {"20", "trajveil", address, NULL};
    db->connection = db->call.PQconnectdbParams(keys, values, true);
    if (!db->connection) return tv_out_of_memory(db->ctx);
    TV_TRY(tv_defer(scope, close_database, db));
    db->call.PQsetNoticeProcessor(db->connection, stay_silent, NULL);
    return db->call.PQstatus(db->connection) == CONNECTION_OK ? TV_OK : failed(db, NULL);
}

static tv_status wait_for_server(const database *db) {
    TV_TRY(tv_check_cancelled(db->ctx));
    poll(&(struct pollfd){db->call.PQsocket(db->connection), POLLIN}, 1, CANCEL_CHECK_MS);
    return db->call.PQconsumeInput(db->connection) ? TV_OK : failed(db, NULL);
}

/* Up to the end of what was sent, or the start of its rows. */
static tv_status take_results(const database *db) {
    for (;;) {
        while (db->call.PQisBusy(db->connection)) TV_TRY(wait_for_server(db));
        PGresult *result = db->call.PQgetResult(db->connection);
        if (!result) return TV_OK;
        ExecStatusType kind = db->call.PQresultStatus(result);
        tv_status status = kind == PGRES_COMMAND_OK || kind == PGRES_COPY_OUT
                               ? TV_OK
                               : failed(db, db->call.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
        db->call.PQclear(result);
        if (kind != PGRES_COMMAND_OK) return status;
    }
}

static tv_status start_copy(tv_scope *scope, const database *db, const char *text) {
    static const char setup[] =
        "BEGIN READ ONLY; SET LOCAL datestyle = ISO; SET LOCAL extra_float_digits = 3; "
        "SET LOCAL bytea_output = hex; SET LOCAL client_encoding = UTF8";
    tv_span query = tv_trimmed(tv_span_of(text));
    while (query.size && query.bytes[query.size - 1] == ';')
        query = tv_trimmed((tv_span){query.bytes, query.size - 1});
    bool names_a_table = strcspn(query.bytes, " \t\r\n") >= query.size;
    const char *copy = tv_format(scope, "COPY (%s%.*s\n) TO STDOUT (FORMAT csv, HEADER)",
                                 names_a_table ? "TABLE " : "", (int)query.size, query.bytes);
    if (!copy) return TV_FAILED;
    if (!db->call.PQsendQuery(db->connection, setup)) return failed(db, NULL);
    TV_TRY(take_results(db));
    /* This form of the call takes one statement only. */
    if (!db->call.PQsendQueryParams(db->connection, copy, 0, NULL, NULL, NULL, NULL, 0))
        return failed(db, NULL);
    return take_results(db);
}

static tv_status pull_rows(void *state, char *into, size_t room, size_t *got) {
    database *db = state;
    while (!db->left.size) {
        db->call.PQfreemem(db->row);
        int size = db->call.PQgetCopyData(db->connection, &db->row, true);
        if (size == -1) return *got = 0, take_results(db);
        if (size < 0) return failed(db, NULL);
        if (!size) TV_TRY(wait_for_server(db));
        db->left = (tv_span){db->row, (size_t)size};
    }
    memcpy(into, db->left.bytes, *got = TV_MIN(room, db->left.size));
    db->left = tv_span_after(db->left, *got);
    return TV_OK;
}

static tv_status open_query(tv_scope *scope, const char *address, const char *query, tv_stream **stream) {
    database *db;
    TV_ALLOC(scope, db, 1);
    db->ctx = scope->ctx;
    TV_TRY(connect_to(scope, db, address));
    TV_TRY(start_copy(scope, db, query));
    return tv_stream_new(scope, TV_DATABASE_NAME, pull_rows, db, stream);
}

tv_status tv_read_postgres(tv_scope *scratch, const tv_source *source, const char *address) {
    if (!source->settings->query)
        return tv_fail(scratch->ctx, TV_BAD_USAGE,
                       "a database needs --query, with a SELECT statement or the name of a table");
    tv_stream *stream;
    TV_TRY(open_query(scratch, address, source->settings->query, &stream));
    return tv_read_as_csv(source, stream, "PostgreSQL");
}

tv_status tv_read_postgres_records(tv_scope *scope, const char *address, const char *query,
                                   tv_records *records) {
    TV_SCOPE(scratch, scope->ctx);
    tv_stream *stream;
    TV_TRY(open_query(scratch, address, query, &stream));
    return tv_read_csv_records(scope, stream, records);
}
