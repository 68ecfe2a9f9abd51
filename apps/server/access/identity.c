#include "server/access/identity.h"

#include "server/clock.h"
#include "server/files.h"

static const int64_t lifetime = 90 * TV_DAY, renewed_before_end = 30 * TV_DAY;

static void release_credentials(void *data) {
    gw_credentials *credentials = data;
    for (unsigned i = 0; i < credentials->chain_length; i++) gnutls_pcert_deinit(&credentials->chain[i]);
    gnutls_privkey_deinit(credentials->key);
    g_free(credentials);
}

static tv_status obtain(tv_scope *scope, const gw_identity *identity, tv_span *chain, tv_span *key) {
    if (identity->certificate_path) {
        TV_TRY(gw_read_file(scope, identity->certificate_path, chain));
        return gw_read_file(scope, identity->key_path, key);
    }
    gw_subject subject = {"trajveil gateway", .lifetime = lifetime, .hosts = &identity->hosts};
    TV_TRY(gw_new_key(scope, &subject.key, key));
    return gw_issue(scope, identity->authority, &subject, chain);
}

/* GnuTLS compares a key with its certificate only when it is given both at once. */
static int check_pair(const gnutls_datum_t *chain, const gnutls_datum_t *key) {
    gnutls_certificate_credentials_t trial;
    int code = gnutls_certificate_allocate_credentials(&trial);
    if (code < 0) return code;
    code = gnutls_certificate_set_x509_key_mem(trial, chain, key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(trial);
    return code;
}

tv_status gw_identity_renew(tv_context *ctx, gw_identity *identity) {
    TV_SCOPE(scratch, ctx);
    const char *what = identity->certificate_path ? identity->certificate_path : "the server's certificate";
    tv_span chain_pem, key_pem;
    TV_TRY(obtain(scratch, identity, &chain_pem, &key_pem));
    gnutls_datum_t chain = gw_datum_of(chain_pem), key = gw_datum_of(key_pem);
    gnutls_x509_crt_t leaf;
    TV_TRY(gw_tls_check(ctx, what, check_pair(&chain, &key)));
    TV_TRY(gw_parse_certificate(scratch, chain_pem, GNUTLS_X509_FMT_PEM, what, &leaf));

    gw_credentials *fresh = g_new0(gw_credentials, 1);
    unsigned length = GW_MOST_CHAIN;
    TV_TRY(tv_defer(identity->scope, release_credentials, fresh));
    TV_TRY(gw_tls_check(
        ctx, what, gnutls_pcert_list_import_x509_raw(fresh->chain, &length, &chain, GNUTLS_X509_FMT_PEM, 0)));
    fresh->chain_length = length;
    TV_TRY(gw_tls_check(ctx, what, gnutls_privkey_init(&fresh->key)));
    TV_TRY(gw_tls_check(ctx, what,
                        gnutls_privkey_import_x509_raw(fresh->key, &key, GNUTLS_X509_FMT_PEM, NULL, 0)));
    fresh->expires = gnutls_x509_crt_get_expiration_time(leaf) * TV_SECOND;
    identity->current = fresh;
    return TV_OK;
}

bool gw_identity_is_due(const gw_identity *identity) {
    return !identity->certificate_path && identity->current->expires - gw_wall_clock() < renewed_before_end;
}
