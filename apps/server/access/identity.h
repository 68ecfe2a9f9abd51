/* The server's own certificate, which can change while it runs. */
#pragma once

#include "server/access/authority.h"

enum { GW_MOST_CHAIN = 8 };

typedef struct {
    gnutls_pcert_st chain[GW_MOST_CHAIN];
    unsigned chain_length;
    gnutls_privkey_t key;
    int64_t expires;
} gw_credentials;

typedef struct {
    tv_scope *scope; /* keeps replaced credentials too, since a handshake may still use them */
    const gw_authority *authority;
    const char *certificate_path, *key_path; /* the operator's own, or both NULL */
    tv_paths hosts;                          /* otherwise, what the authority vouches for */
    _Atomic(gw_credentials *) current;
} gw_identity;

/* Reads the operator's files again, or has the authority issue a certificate, whose key never reaches a disk.
 * A failure leaves the current credentials in place. */
tv_status gw_identity_renew(tv_context *ctx, gw_identity *identity);
/* Whether a certificate from the authority is near its end. */
bool gw_identity_is_due(const gw_identity *identity);
