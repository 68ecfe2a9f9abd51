/* POST /v1/enroll and POST /v1/renew. */
#include "server/http/call.h"

typedef struct {
    const char *token;
    tv_span request;
    gw_enrolment enrolment;
} application;

static tv_status grant(gw_call *call, const gw_enrolment *enrolment, gnutls_pubkey_t key) {
    const gw_authority *authority = &call->gateway->authority;
    tv_span pem;
    TV_TRY(gw_issue(&call->scope, authority, &(gw_subject){enrolment->pseudonym, key, enrolment->lifetime},
                    &pem));
    return gw_reply_json(
        call, json_pack("{s:s, s:s}", "certificate", pem.bytes, "authority", authority->pem.bytes));
}

static tv_status refuse_token(gw_call *call) {
    return gw_refuse(call, 403, "the token is unknown, used or too old");
}

/* The token is spent last, so that a bad request does not waste it. A refusal discards the reply. */
static tv_status redeem(gw_call *call) {
    TV_SCOPE(scratch, &call->ctx);
    const application *applied = call->work;
    gnutls_pubkey_t key;
    tv_status status = gw_key_of_request(scratch, applied->request, &key);
    if (status == TV_BAD_USAGE) call->status = 400;
    TV_TRY(status);
    TV_TRY(grant(call, &applied->enrolment, key));
    tv_store roster;
    bool spent;
    TV_TRY(gw_roster_open(scratch, call->gateway->authority.folder, &roster));
    TV_TRY(gw_roster_spend_token(&roster, applied->token, &spent));
    return spent ? TV_OK : refuse_token(call);
}

/* A stranger costs one look-up, and reaches neither the parser of requests nor the disk lane. */
tv_status gw_post_enroll(gw_call *call) {
    static const char *const fields[] = {"token", "csr", NULL};
    const json_t *body;
    TV_TRY(gw_read_body(call, fields, &body));
    const json_t *token = json_object_get(body, "token"), *request = json_object_get(body, "csr");
    if (!json_is_string(token) || !json_is_string(request))
        return gw_refuse(call, 400, "'token' and 'csr' must be text");
    application *applied;
    TV_ALLOC(&call->scope, applied, 1);
    *applied =
        (application){json_string_value(token), {json_string_value(request), json_string_length(request)}};
    TV_TRY(gw_clients_find_token(&call->ctx, &call->gateway->clients, applied->token, &applied->enrolment));
    call->work = applied;
    return applied->enrolment.number ? gw_continue_in(call, GW_DISK_LANE, redeem) : refuse_token(call);
}

/* The handshake has proved that the caller holds this key. The lifetime is the one that the operator last
 * set. */
tv_status gw_post_renew(gw_call *call) {
    gnutls_x509_crt_t certificate;
    gnutls_pubkey_t key;
    gw_enrolment enrolment;
    TV_TRY(gw_clients_read_again(&call->ctx, &call->gateway->clients, call->client, &enrolment));
    if (!enrolment.number) return gw_refuse(call, 403, "this client is revoked");
    TV_TRY(gw_parse_certificate(&call->scope, call->certificate, GNUTLS_X509_FMT_DER, "the certificate",
                                &certificate));
    TV_TRY(gw_key_of_certificate(&call->scope, certificate, &key));
    return grant(call, &enrolment, key);
}
