/* The gateway's own certificate authority: ca.pem and ca.key in the state folder. */
#pragma once

#include <gnutls/abstract.h>
#include <gnutls/x509.h>

#include "base/option.h"
#include "base/text.h"

typedef struct {
    const char *folder;
    tv_span pem;
    gnutls_x509_crt_t certificate;
    gnutls_x509_privkey_t key;
} gw_authority;

/* Makes it on first use. */
tv_status gw_authority_open(tv_scope *scope, const char *state_folder, gw_authority *authority);

typedef struct {
    const char *name;
    gnutls_pubkey_t key;
    int64_t lifetime;
    const tv_paths *hosts; /* names and addresses of a server; NULL for a client */
} gw_subject;

/* Gives a certificate as terminated PEM. */
tv_status gw_issue(tv_scope *scope, const gw_authority *authority, const gw_subject *subject, tv_span *pem);

/* A new pair of keys. */
tv_status gw_new_key(tv_scope *scope, gnutls_pubkey_t *key, tv_span *private_pem);
/* Takes nothing but the key from a request, which must be signed with it. TV_BAD_USAGE for a bad request. */
tv_status gw_key_of_request(tv_scope *scope, tv_span pem, gnutls_pubkey_t *key);
tv_status gw_key_of_certificate(tv_scope *scope, gnutls_x509_crt_t certificate, gnutls_pubkey_t *key);

tv_status gw_parse_certificate(tv_scope *scope, tv_span bytes, gnutls_x509_crt_fmt_t format, const char *what,
                               gnutls_x509_crt_t *certificate);

/* TV_OK for a code of GnuTLS that is no error. */
tv_status gw_tls_check(tv_context *ctx, const char *what, int code);

static inline gnutls_datum_t gw_datum_of(tv_span bytes) {
    return (gnutls_datum_t){(unsigned char *)bytes.bytes, (unsigned)bytes.size};
}
