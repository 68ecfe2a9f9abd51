#include "server/access/roster.h"

#include <sodium.h>

#include "server/clock.h"
#include "server/lock.h"

static const int64_t token_lifetime = TV_DAY;

/* `revoked` counts up, so that a server can ask for what is new. */
static const char schema[] =
    "CREATE TABLE clients (number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,"
    "  pseudonym TEXT NOT NULL UNIQUE, is_service INTEGER NOT NULL, lifetime INTEGER NOT NULL,"
    "  revoked INTEGER, token BLOB UNIQUE, token_expires INTEGER);"
    "CREATE UNIQUE INDEX enrolled_names ON clients (name) WHERE revoked IS NULL;"
    "CREATE INDEX revocations ON clients (revoked) WHERE revoked IS NOT NULL";

#define ENROLLED "SELECT number, pseudonym, is_service, lifetime FROM clients WHERE revoked IS NULL AND "

tv_status gw_roster_open(tv_scope *scope, const char *given_folder, tv_store *roster) {
    TV_TRY(tv_store_open(scope, given_folder, "clients", schema, roster));
    /* Two processes may ask for the change at once, and SQLite then turns one away without waiting. */
    int code = sqlite3_exec(roster->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
    return code == SQLITE_BUSY ? TV_OK : tv_store_check(roster, code);
}

static void random_text(char *text, size_t size) {
    uint8_t bytes[GW_TOKEN_TEXT / 2];
    randombytes_buf(bytes, size / 2);
    sodium_bin2hex(text, size, bytes, size / 2);
}

static void bind_token(sqlite3_stmt *statement, const char *token) {
    uint8_t hash[crypto_generichash_BYTES];
    crypto_generichash(hash, sizeof hash, (const uint8_t *)token, strlen(token), NULL, 0);
    sqlite3_bind_blob(statement, 1, hash, sizeof hash, SQLITE_TRANSIENT);
}

static tv_status read_enrolment(const tv_store *roster, sqlite3_stmt *select, gw_enrolment *found) {
    bool has_row;
    *found = (gw_enrolment){0};
    TV_TRY(tv_store_step(roster, select, &has_row));
    if (!has_row) return TV_OK;
    found->number = sqlite3_column_int64(select, 0);
    g_strlcpy(found->pseudonym, (const char *)sqlite3_column_text(select, 1), sizeof found->pseudonym);
    found->is_service = sqlite3_column_int(select, 2);
    found->lifetime = sqlite3_column_int64(select, 3);
    return TV_OK;
}

static tv_status find_by_text(const tv_store *roster, const char *sql, const char *text,
                              gw_enrolment *found) {
    TV_SCOPE(scratch, roster->ctx);
    sqlite3_stmt *select;
    TV_TRY(tv_store_prepare(scratch, roster, sql, &select));
    sqlite3_bind_text(select, 1, text, -1, SQLITE_STATIC);
    return read_enrolment(roster, select, found);
}

tv_status gw_roster_find_name(const tv_store *roster, const char *name, gw_enrolment *found) {
    return find_by_text(roster, ENROLLED "name = ?", name, found);
}

tv_status gw_roster_save(const tv_store *roster, const char *name, gw_enrolment *enrolment) {
    TV_SCOPE(scratch, roster->ctx);
    sqlite3_stmt *save;
    if (!enrolment->number) random_text(enrolment->pseudonym, sizeof enrolment->pseudonym);
    TV_TRY(tv_store_prepare(scratch, roster,
                            enrolment->number ? "UPDATE clients SET lifetime = ?2 WHERE pseudonym = ?1"
                                              : "INSERT INTO clients (pseudonym, lifetime, name, is_service)"
                                                " VALUES (?, ?, ?, ?)",
                            &save));
    sqlite3_bind_text(save, 1, enrolment->pseudonym, -1, SQLITE_STATIC);
    sqlite3_bind_int64(save, 2, enrolment->lifetime);
    if (enrolment->number) return tv_store_step(roster, save, NULL);
    sqlite3_bind_text(save, 3, name, -1, SQLITE_STATIC);
    sqlite3_bind_int(save, 4, enrolment->is_service);
    TV_TRY(tv_store_step(roster, save, NULL));
    enrolment->number = sqlite3_last_insert_rowid(roster->db);
    return TV_OK;
}

tv_status gw_roster_revoke(const tv_store *roster, const char *name) {
    TV_SCOPE(scratch, roster->ctx);
    sqlite3_stmt *update;
    TV_TRY(tv_store_prepare(scratch, roster,
                            "UPDATE clients SET token = NULL, revoked ="
                            " (SELECT ifnull(max(revoked), 0) + 1 FROM clients WHERE revoked IS NOT NULL)"
                            " WHERE revoked IS NULL AND name = ?",
                            &update));
    sqlite3_bind_text(update, 1, name, -1, SQLITE_STATIC);
    TV_TRY(tv_store_step(roster, update, NULL));
    if (sqlite3_changes(roster->db)) return TV_OK;
    return tv_fail(roster->ctx, TV_FAILED,
                   "'%s' is not enrolled in %s; 'trajveil enroll --list' shows who is", name, roster->folder);
}

tv_status gw_roster_list(const tv_store *roster, GString *lines) {
    TV_SCOPE(scratch, roster->ctx);
    sqlite3_stmt *select;
    TV_TRY(tv_store_prepare(scratch, roster,
                            "SELECT name, iif(is_service, 'service', 'person'),"
                            " iif(revoked, 'revoked', iif(token IS NULL, 'enrolled', 'invited'))"
                            " FROM clients ORDER BY name, number",
                            &select));
    for (bool has_row;;) {
        TV_TRY(tv_store_step(roster, select, &has_row));
        if (!has_row) return TV_OK;
        g_string_append_printf(lines, "%s\t%s\t%s\n", sqlite3_column_text(select, 0),
                               sqlite3_column_text(select, 1), sqlite3_column_text(select, 2));
    }
}

tv_status gw_roster_new_token(const tv_store *roster, const gw_enrolment *enrolment,
                              char token[GW_TOKEN_TEXT]) {
    TV_SCOPE(scratch, roster->ctx);
    sqlite3_stmt *update;
    random_text(token, GW_TOKEN_TEXT);
    TV_TRY(tv_store_prepare(scratch, roster,
                            "UPDATE clients SET token = ?, token_expires = ? WHERE number = ?", &update));
    bind_token(update, token);
    sqlite3_bind_int64(update, 2, gw_wall_clock() + token_lifetime);
    sqlite3_bind_int64(update, 3, enrolment->number);
    return tv_store_step(roster, update, NULL);
}

static tv_status find_by_token(const tv_store *roster, const char *token, gw_enrolment *found) {
    TV_SCOPE(scratch, roster->ctx);
    sqlite3_stmt *select;
    TV_TRY(tv_store_prepare(scratch, roster, ENROLLED "token = ? AND token_expires > ?", &select));
    bind_token(select, token);
    sqlite3_bind_int64(select, 2, gw_wall_clock());
    return read_enrolment(roster, select, found);
}

tv_status gw_roster_spend_token(const tv_store *roster, const char *token, bool *spent) {
    TV_SCOPE(scratch, roster->ctx);
    sqlite3_stmt *update;
    TV_TRY(tv_store_prepare(scratch, roster, "UPDATE clients SET token = NULL WHERE token = ?", &update));
    bind_token(update, token);
    TV_TRY(tv_store_step(roster, update, NULL));
    *spent = sqlite3_changes(roster->db) == 1;
    return TV_OK;
}

static void release_clients(void *data) {
    gw_clients *clients = data;
    g_hash_table_destroy(clients->clients);
    g_hash_table_destroy(clients->revoked);
}

tv_status gw_clients_open(tv_scope *scope, const char *given_folder, gw_clients *clients) {
    *clients = (gw_clients){.clients = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                            .revoked = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    TV_TRY(tv_defer(scope, release_clients, clients));
    TV_TRY(gw_roster_open(scope, given_folder, &clients->store));
    return gw_clients_refresh(scope->ctx, clients, &(bool){false});
}

tv_status gw_clients_find(tv_context *ctx, gw_clients *clients, const char *pseudonym, gw_client **client) {
    GW_LOCK(&clients->lock);
    *client = g_hash_table_lookup(clients->clients, pseudonym);
    if (*client) return TV_OK;
    gw_enrolment found;
    clients->store.ctx = ctx;
    TV_TRY(find_by_text(&clients->store, ENROLLED "pseudonym = ?", pseudonym, &found));
    if (!found.number) return TV_OK;
    *client = g_new0(gw_client, 1);
    (*client)->enrolment = found;
    g_hash_table_insert(clients->clients, (*client)->enrolment.pseudonym, *client);
    return TV_OK;
}

tv_status gw_clients_read_again(tv_context *ctx, gw_clients *clients, const gw_client *client,
                                gw_enrolment *found) {
    GW_LOCK(&clients->lock);
    clients->store.ctx = ctx;
    return find_by_text(&clients->store, ENROLLED "pseudonym = ?", client->enrolment.pseudonym, found);
}

tv_status gw_clients_find_token(tv_context *ctx, gw_clients *clients, const char *token,
                                gw_enrolment *found) {
    GW_LOCK(&clients->lock);
    clients->store.ctx = ctx;
    return find_by_token(&clients->store, token, found);
}

tv_status gw_clients_refresh(tv_context *ctx, gw_clients *clients, bool *changed) {
    GW_LOCK(&clients->lock);
    TV_SCOPE(scratch, ctx);
    sqlite3_stmt *select;
    clients->store.ctx = ctx;
    TV_TRY(tv_store_prepare(
        scratch, &clients->store,
        "SELECT number, pseudonym, revoked FROM clients WHERE revoked > ? ORDER BY revoked", &select));
    sqlite3_bind_int64(select, 1, clients->revocations);
    for (bool has_row;; *changed = true) {
        TV_TRY(tv_store_step(&clients->store, select, &has_row));
        if (!has_row) return TV_OK;
        int64_t number = sqlite3_column_int64(select, 0);
        gw_client *client = g_hash_table_lookup(clients->clients, sqlite3_column_text(select, 1));
        if (client) client->revoked = true;
        g_hash_table_add(clients->revoked, g_memdup2(&number, sizeof number));
        clients->revocations = sqlite3_column_int64(select, 2);
    }
}

bool gw_clients_is_revoked(gw_clients *clients, int64_t number) {
    GW_LOCK(&clients->lock);
    return g_hash_table_contains(clients->revoked, &number);
}

bool gw_client_may_call(gw_client *client, int64_t rate) {
    if (!rate) return true;
    int64_t now = g_get_monotonic_time(), before = client->rested_at, after;
    do {
        after = TV_MAX(before, now) + G_USEC_PER_SEC / rate;
        if (after > now + G_USEC_PER_SEC) return false;
    } while (!atomic_compare_exchange_weak(&client->rested_at, &before, after));
    return true;
}
