#include "state/ledger.h"

#include <glib.h>
#include <math.h>

#include "state/store.h"

static const double FIRST_LIMIT = 10;
/* Forgives rounding in a sum such as 100 times 0.1. */
static const double ROUNDING = 1e-12;

static const char SCHEMA[] =
    "CREATE TABLE charges (dataset TEXT NOT NULL, mechanism TEXT NOT NULL, unit TEXT NOT NULL,"
    " epsilon REAL NOT NULL, delta REAL NOT NULL,"
    " time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')));"
    "CREATE TABLE limits (dataset TEXT PRIMARY KEY, epsilon REAL NOT NULL)";

typedef struct {
    tv_scope *scope;
    tv_store store;
    const char *dataset;
} ledger;

typedef struct {
    double epsilon, delta;
    int releases;
} spent;

/* Prepares a statement whose first parameter is the data set. */
static tv_status prepare(const ledger *book, const char *sql, sqlite3_stmt **statement) {
    TV_TRY(tv_store_prepare(book->scope, &book->store, sql, statement));
    return tv_store_check(&book->store, sqlite3_bind_text(*statement, 1, book->dataset, -1, SQLITE_STATIC));
}

static tv_status open_ledger(tv_scope *scope, const char *state, const char *dataset, ledger *book) {
    *book = (ledger){.scope = scope, .dataset = dataset};
    TV_TRY(tv_store_open(scope, state, "ledger", SCHEMA, &book->store));
    return tv_store_execute(&book->store, "BEGIN IMMEDIATE");
}

static tv_status read_limit(const ledger *book, double *limit) {
    sqlite3_stmt *select;
    bool found;
    TV_TRY(prepare(book, "SELECT epsilon FROM limits WHERE dataset = ?", &select));
    TV_TRY(tv_store_step(&book->store, select, &found));
    *limit = found ? sqlite3_column_double(select, 0) : FIRST_LIMIT;
    return tv_store_check(&book->store, sqlite3_reset(select));
}

static tv_status read_spent(const ledger *book, const char *unit, spent *sum) {
    sqlite3_stmt *select;
    bool found;
    TV_TRY(prepare(
        book, "SELECT total(epsilon), total(delta), count(*) FROM charges WHERE dataset = ? AND unit = ?",
        &select));
    sqlite3_bind_text(select, 2, unit, -1, SQLITE_STATIC);
    TV_TRY(tv_store_step(&book->store, select, &found));
    *sum = (spent){sqlite3_column_double(select, 0), sqlite3_column_double(select, 1),
                   sqlite3_column_int(select, 2)};
    return tv_store_check(&book->store, sqlite3_reset(select));
}

static tv_status check_limit(const ledger *book, const tv_charge *charge) {
    double limit;
    spent sum;
    TV_TRY(read_limit(book, &limit));
    TV_TRY(read_spent(book, charge->unit, &sum));
    if (sum.epsilon + charge->epsilon <= limit * (1 + ROUNDING)) return TV_OK;
    char *quoted = g_shell_quote(book->dataset);
    TV_TRY(tv_defer(book->scope, g_free, quoted));
    return tv_fail(
        book->store.ctx, TV_REFUSED,
        "the data set '%s' has spent epsilon %.10g of its limit of %.10g by %s, and this release needs "
        "%.10g. Nothing was charged.\nUse a smaller --epsilon; or, if these are other records, name them "
        "with --dataset; or accept a weaker overall guarantee with\n"
        "  trajveil budget --dataset %s --limit %.10g",
        book->dataset, sum.epsilon, limit, charge->unit, charge->epsilon, quoted,
        ceil(sum.epsilon + charge->epsilon));
}

tv_status tv_ledger_charge(tv_context *ctx, const char *state, const tv_charge *charge) {
    TV_SCOPE(scope, ctx);
    ledger book;
    sqlite3_stmt *insert;
    TV_TRY(open_ledger(scope, state, charge->dataset, &book));
    if (strcmp(charge->unit, "place") != 0) TV_TRY(check_limit(&book, charge));
    TV_TRY(prepare(&book,
                   "INSERT INTO charges (dataset, mechanism, unit, epsilon, delta) VALUES (?, ?, ?, ?, ?)",
                   &insert));
    sqlite3_bind_text(insert, 2, charge->mechanism, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 3, charge->unit, -1, SQLITE_STATIC);
    sqlite3_bind_double(insert, 4, charge->epsilon);
    sqlite3_bind_double(insert, 5, charge->delta);
    TV_TRY(tv_store_step(&book.store, insert, NULL));
    return tv_store_execute(&book.store, "COMMIT");
}

tv_status tv_ledger_set_limit(tv_context *ctx, const char *state, const char *dataset, double epsilon) {
    TV_SCOPE(scope, ctx);
    ledger book;
    sqlite3_stmt *insert;
    TV_TRY(open_ledger(scope, state, dataset, &book));
    TV_TRY(prepare(&book, "INSERT OR REPLACE INTO limits VALUES (?, ?)", &insert));
    sqlite3_bind_double(insert, 2, epsilon);
    TV_TRY(tv_store_step(&book.store, insert, NULL));
    return tv_store_execute(&book.store, "COMMIT");
}

static json_t *text_at(sqlite3_stmt *row, int column) {
    return tv_json_text(
        (tv_span){(const char *)sqlite3_column_text(row, column), (size_t)sqlite3_column_bytes(row, column)});
}

static json_t *charge_json(sqlite3_stmt *row) {
    return json_pack("{so so so sf sf}", "time", text_at(row, 0), "mechanism", text_at(row, 1), "unit",
                     text_at(row, 2), "epsilon", sqlite3_column_double(row, 3), "delta",
                     sqlite3_column_double(row, 4));
}

static json_t *name_json(sqlite3_stmt *row) {
    return text_at(row, 0);
}

static tv_status add_list(const ledger *book, json_t *statement, const char *key, const char *sql,
                          json_t *(*item)(sqlite3_stmt *)) {
    sqlite3_stmt *select;
    TV_JSON_SET(book->store.ctx, statement, key, json_array());
    TV_TRY(prepare(book, sql, &select));
    for (bool found;;) {
        TV_TRY(tv_store_step(&book->store, select, &found));
        if (!found) return TV_OK;
        TV_JSON_PUSH(book->store.ctx, json_object_get(statement, key), item(select));
    }
}

static json_t *spent_json(spent sum) {
    return json_pack("{sf sf si}", "epsilon", sum.epsilon, "delta", sum.delta, "releases", sum.releases);
}

#define CHARGES "SELECT time, mechanism, unit, epsilon, delta FROM charges WHERE dataset = ? AND unit "

tv_status tv_ledger_statement(tv_scope *scope, const char *state, const char *dataset, json_t **statement) {
    TV_SCOPE(scratch, scope->ctx);
    ledger book;
    double limit;
    spent person, trip;
    TV_TRY(open_ledger(scratch, state, dataset, &book));
    TV_TRY(read_limit(&book, &limit));
    TV_TRY(read_spent(&book, "person", &person));
    TV_TRY(read_spent(&book, "trip", &trip));
    spent nearest_limit = trip.epsilon > person.epsilon ? trip : person;
    *statement = json_pack("{so sf sf sf sb s{so so}}", "dataset", tv_json_text(tv_span_of(dataset)),
                           "epsilon_spent", nearest_limit.epsilon, "epsilon_limit", limit, "delta_spent",
                           nearest_limit.delta, "persons_bounded", !trip.releases, "units", "person",
                           spent_json(person), "trip", spent_json(trip));
    TV_TRY(tv_json_own(scope, *statement));
    TV_TRY(add_list(&book, *statement, "releases", CHARGES "<> 'place' ORDER BY rowid", charge_json));
    TV_TRY(add_list(&book, *statement, "masks", CHARGES "= 'place' ORDER BY rowid", charge_json));
    return add_list(&book, *statement, "other_datasets",
                    "SELECT DISTINCT dataset FROM charges WHERE dataset <> ? ORDER BY 1", name_json);
}
