/* Who is enrolled. The commands and a running server share this store; a name never leaves it. */
#pragma once

#include <glib.h>

#include "state/store.h"

/* Random, in hexadecimal, with the terminator. */
enum { GW_PSEUDONYM_TEXT = 33, GW_TOKEN_TEXT = 49 };

typedef struct {
    int64_t number; /* never used again, even for the same name */
    char pseudonym[GW_PSEUDONYM_TEXT];
    bool is_service;
    int64_t lifetime; /* of each certificate */
} gw_enrolment;

tv_status gw_roster_open(tv_scope *scope, const char *given_folder, tv_store *roster);

/* Of a name that is not revoked. The number is 0 where there is none. */
tv_status gw_roster_find_name(const tv_store *roster, const char *name, gw_enrolment *found);
/* Sets the number and the pseudonym of a new enrolment, or the lifetime of one that has them. */
tv_status gw_roster_save(const tv_store *roster, const char *name, gw_enrolment *enrolment);
tv_status gw_roster_revoke(const tv_store *roster, const char *name);
/* Lines of name, kind and state. */
tv_status gw_roster_list(const tv_store *roster, GString *lines);

/* Replaces any unused token of this enrolment. Only its hash is kept. */
tv_status gw_roster_new_token(const tv_store *roster, const gw_enrolment *enrolment,
                              char token[GW_TOKEN_TEXT]);
/* Of all who try, `spent` is true for one. */
tv_status gw_roster_spend_token(const tv_store *roster, const char *token, bool *spent);

/* ---- The server's view, for any number of threads ---- */

typedef struct {
    gw_enrolment enrolment;
    atomic_bool revoked;
    _Atomic int64_t rested_at; /* when the allowance of calls is full again, in microseconds */
    atomic_int waiting;        /* calls that wait for the provider */
    _Atomic size_t held;       /* bytes of large bodies that are being sent or read */
} gw_client;

typedef struct {
    GMutex lock;
    tv_store store;      /* only read, so it never waits for a disk */
    GHashTable *clients; /* by pseudonym: those who have called */
    GHashTable *revoked; /* a set of numbers */
    int64_t revocations;
} gw_clients;

tv_status gw_clients_open(tv_scope *scope, const char *given_folder, gw_clients *clients);
/* NULL for a pseudonym that is unknown or revoked. A client lives as long as `clients`. */
tv_status gw_clients_find(tv_context *ctx, gw_clients *clients, const char *pseudonym, gw_client **client);
tv_status gw_clients_read_again(tv_context *ctx, gw_clients *clients, const gw_client *client,
                                gw_enrolment *found);
/* The number is 0 for a token that is unknown, used or too old. */
tv_status gw_clients_find_token(tv_context *ctx, gw_clients *clients, const char *token, gw_enrolment *found);
/* Takes in what `trajveil revoke` has written since the last time. */
tv_status gw_clients_refresh(tv_context *ctx, gw_clients *clients, bool *changed);
bool gw_clients_is_revoked(gw_clients *clients, int64_t number);

/* Counts one call against `rate` a second, with a burst of as many. */
bool gw_client_may_call(gw_client *client, int64_t rate);
