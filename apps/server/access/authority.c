#include "server/access/authority.h"

#include <arpa/inet.h>
#include <gnutls/crypto.h>
#include <unistd.h>

#include "server/clock.h"
#include "server/files.h"
#include "state/store.h"

static const int64_t authority_lifetime = 7305 * TV_DAY, slowest_clock = TV_HOUR;

#define TRY_TLS(scope, call) TV_TRY(gw_tls_check((scope)->ctx, "making a certificate", call))

tv_status gw_tls_check(tv_context *ctx, const char *what, int code) {
    return code >= 0 ? TV_OK : tv_fail(ctx, TV_FAILED, "%s: %s", what, gnutls_strerror(code));
}

/* Defines new_KIND(), which makes an empty GnuTLS object that the scope owns. */
#define OWNED(kind)                                                                                          \
    static void release_##kind(void *object) {                                                               \
        gnutls_##kind##_deinit(object);                                                                      \
    }                                                                                                        \
    static tv_status new_##kind(tv_scope *scope, gnutls_##kind##_t *object) {                                \
        TRY_TLS(scope, gnutls_##kind##_init(object));                                                        \
        return tv_defer(scope, release_##kind, *object);                                                     \
    }
OWNED(x509_crt)
OWNED(x509_crq)
OWNED(x509_privkey)
OWNED(privkey)
OWNED(pubkey)

static tv_status take_datum(tv_scope *scope, gnutls_datum_t datum, tv_span *bytes) {
    *bytes = (tv_span){tv_copy_text(scope, (const char *)datum.data, datum.size), datum.size};
    gnutls_free(datum.data);
    return bytes->bytes ? TV_OK : TV_FAILED;
}

static tv_status public_half(tv_scope *scope, gnutls_x509_privkey_t secret, gnutls_pubkey_t *key) {
    gnutls_privkey_t wrapped;
    TV_TRY(new_privkey(scope, &wrapped));
    TV_TRY(new_pubkey(scope, key));
    TRY_TLS(scope, gnutls_privkey_import_x509(wrapped, secret, 0));
    TRY_TLS(scope, gnutls_pubkey_import_privkey(*key, wrapped, 0, 0));
    return TV_OK;
}

tv_status gw_new_key(tv_scope *scope, gnutls_pubkey_t *key, tv_span *private_pem) {
    gnutls_x509_privkey_t secret;
    gnutls_datum_t pem;
    TV_TRY(new_x509_privkey(scope, &secret));
    TRY_TLS(scope, gnutls_x509_privkey_generate(secret, GNUTLS_PK_ECDSA,
                                                GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0));
    TRY_TLS(scope,
            gnutls_x509_privkey_export2_pkcs8(secret, GNUTLS_X509_FMT_PEM, NULL, GNUTLS_PKCS_PLAIN, &pem));
    TV_TRY(take_datum(scope, pem, private_pem));
    return public_half(scope, secret, key);
}

tv_status gw_key_of_request(tv_scope *scope, tv_span pem, gnutls_pubkey_t *key) {
    gnutls_x509_crq_t request;
    gnutls_datum_t datum = gw_datum_of(pem);
    TV_TRY(new_x509_crq(scope, &request));
    TV_TRY(new_pubkey(scope, key));
    if (gnutls_x509_crq_import(request, &datum, GNUTLS_X509_FMT_PEM) < 0 ||
        gnutls_x509_crq_verify(request, 0) < 0 || gnutls_pubkey_import_x509_crq(*key, request, 0) < 0)
        return tv_fail(scope->ctx, TV_BAD_USAGE,
                       "'csr' must be a certificate request in PEM, signed with its key");
    unsigned bits;
    int algorithm = gnutls_pubkey_get_pk_algorithm(*key, &bits);
    if (gnutls_pk_bits_to_sec_param(algorithm, bits) < GNUTLS_SEC_PARAM_MEDIUM)
        return tv_fail(scope->ctx, TV_BAD_USAGE,
                       "the key is too weak; use P-256, Ed25519, or RSA of 2048 bits");
    return TV_OK;
}

tv_status gw_key_of_certificate(tv_scope *scope, gnutls_x509_crt_t certificate, gnutls_pubkey_t *key) {
    TV_TRY(new_pubkey(scope, key));
    TRY_TLS(scope, gnutls_pubkey_import_x509(*key, certificate, 0));
    return TV_OK;
}

tv_status gw_parse_certificate(tv_scope *scope, tv_span bytes, gnutls_x509_crt_fmt_t format, const char *what,
                               gnutls_x509_crt_t *certificate) {
    gnutls_datum_t datum = gw_datum_of(bytes);
    TV_TRY(new_x509_crt(scope, certificate));
    return gw_tls_check(scope->ctx, what, gnutls_x509_crt_import(*certificate, &datum, format));
}

static tv_status draft(tv_scope *scope, const gw_subject *subject, bool is_authority,
                       gnutls_x509_crt_t *made) {
    TV_TRY(new_x509_crt(scope, made));
    uint8_t serial[16], id[64];
    size_t id_size = sizeof id;
    int64_t now = gw_wall_clock();
    TRY_TLS(scope, gnutls_rnd(GNUTLS_RND_RANDOM, serial, sizeof serial));
    serial[0] = serial[0] % 0x7f + 1; /* positive, with no leading zero */
    TRY_TLS(scope, gnutls_x509_crt_set_version(*made, 3));
    TRY_TLS(scope, gnutls_x509_crt_set_serial(*made, serial, sizeof serial));
    TRY_TLS(scope, gnutls_x509_crt_set_dn_by_oid(*made, GNUTLS_OID_X520_COMMON_NAME, 0, subject->name,
                                                 (unsigned)strlen(subject->name)));
    TRY_TLS(scope, gnutls_x509_crt_set_pubkey(*made, subject->key));
    TRY_TLS(scope, gnutls_x509_crt_set_activation_time(*made, (now - slowest_clock) / TV_SECOND));
    TRY_TLS(scope, gnutls_x509_crt_set_expiration_time(*made, (now + subject->lifetime) / TV_SECOND));
    TRY_TLS(scope, gnutls_x509_crt_set_basic_constraints(*made, is_authority, is_authority ? 0 : -1));
    TRY_TLS(scope, gnutls_x509_crt_set_key_usage(*made, is_authority ? GNUTLS_KEY_KEY_CERT_SIGN
                                                                     : GNUTLS_KEY_DIGITAL_SIGNATURE));
    TRY_TLS(scope, gnutls_x509_crt_get_key_id(*made, 0, id, &id_size));
    TRY_TLS(scope, gnutls_x509_crt_set_subject_key_id(*made, id, id_size));
    return TV_OK;
}

static tv_status sign(tv_scope *scope, gnutls_x509_crt_t made, gnutls_x509_crt_t issuer,
                      gnutls_x509_privkey_t key, tv_span *pem) {
    uint8_t id[64];
    size_t id_size = sizeof id;
    gnutls_datum_t text;
    if (gnutls_x509_crt_get_subject_key_id(issuer, id, &id_size, NULL) >= 0)
        TRY_TLS(scope, gnutls_x509_crt_set_authority_key_id(made, id, id_size));
    TRY_TLS(scope, gnutls_x509_crt_sign2(made, issuer, key, GNUTLS_DIG_UNKNOWN, 0));
    TRY_TLS(scope, gnutls_x509_crt_export2(made, GNUTLS_X509_FMT_PEM, &text));
    return take_datum(scope, text, pem);
}

static int add_host(gnutls_x509_crt_t made, const char *host) {
    uint8_t address[sizeof(struct in6_addr)];
    unsigned size = inet_pton(AF_INET, host, address)    ? sizeof(struct in_addr)
                    : inet_pton(AF_INET6, host, address) ? sizeof(struct in6_addr)
                                                         : 0;
    return size ? gnutls_x509_crt_set_subject_alt_name(made, GNUTLS_SAN_IPADDRESS, address, size,
                                                       GNUTLS_FSAN_APPEND)
                : gnutls_x509_crt_set_subject_alt_name(made, GNUTLS_SAN_DNSNAME, host, (unsigned)strlen(host),
                                                       GNUTLS_FSAN_APPEND);
}

tv_status gw_issue(tv_scope *scope, const gw_authority *authority, const gw_subject *subject, tv_span *pem) {
    gnutls_x509_crt_t made;
    TV_TRY(draft(scope, subject, false, &made));
    TRY_TLS(scope, gnutls_x509_crt_set_key_purpose_oid(
                       made, subject->hosts ? GNUTLS_KP_TLS_WWW_SERVER : GNUTLS_KP_TLS_WWW_CLIENT, 0));
    for (size_t i = 0; subject->hosts && i < subject->hosts->count; i++)
        TRY_TLS(scope, add_host(made, subject->hosts->items[i]));
    return sign(scope, made, authority->certificate, authority->key, pem);
}

static tv_status load_key(tv_scope *scope, const char *path, bool may_make, gw_authority *authority) {
    TV_SCOPE(scratch, scope->ctx);
    tv_span pem;
    if (may_make && access(path, F_OK) != 0) {
        TV_TRY(gw_new_key(scratch, &(gnutls_pubkey_t){NULL}, &pem));
        TV_TRY(gw_write_file(scope->ctx, authority->folder, "ca.key", pem));
    }
    TV_TRY(gw_read_file(scratch, path, &pem));
    TV_TRY(new_x509_privkey(scope, &authority->key));
    gnutls_datum_t datum = gw_datum_of(pem);
    return gw_tls_check(scope->ctx, path,
                        gnutls_x509_privkey_import2(authority->key, &datum, GNUTLS_X509_FMT_PEM, NULL, 0));
}

/* Name and key stay the same, so a new ca.pem vouches for all that an earlier one did. */
static tv_status make_certificate(tv_context *ctx, const gw_authority *authority) {
    TV_SCOPE(scratch, ctx);
    gw_subject subject = {"trajveil authority", .lifetime = authority_lifetime};
    gnutls_x509_crt_t made;
    tv_span pem;
    TV_TRY(public_half(scratch, authority->key, &subject.key));
    TV_TRY(draft(scratch, &subject, true, &made));
    TV_TRY(sign(scratch, made, made, authority->key, &pem));
    return gw_write_file(ctx, authority->folder, "ca.pem", pem);
}

tv_status gw_authority_open(tv_scope *scope, const char *state_folder, gw_authority *authority) {
    TV_SCOPE(scratch, scope->ctx);
    *authority = (gw_authority){state_folder};
    const char *path = tv_format(scratch, "%s/ca.pem", state_folder);
    const char *key_path = tv_format(scratch, "%s/ca.key", state_folder);
    if (!path || !key_path) return TV_FAILED;
    TV_TRY(tv_state_lock(scratch, state_folder));
    bool is_new = access(path, F_OK) != 0;
    TV_TRY(load_key(scope, key_path, is_new, authority));
    if (is_new) TV_TRY(make_certificate(scope->ctx, authority));
    TV_TRY(gw_read_file(scope, path, &authority->pem));
    return gw_parse_certificate(scope, authority->pem, GNUTLS_X509_FMT_PEM, path, &authority->certificate);
}
