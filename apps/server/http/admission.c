/* Only the enrolled get in. The handshake takes any certificate or none, so that a refusal can say why. */
#include "server/clock.h"
#include "server/http/connection.h"

static tv_status identify(gw_connection *connection) {
    gw_call *call = &connection->call;
    gnutls_session_t session =
        MHD_get_connection_info(connection->http, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    unsigned count = 0, faults = 0;
    const gnutls_datum_t *chain = gnutls_certificate_get_peers(session, &count);
    if (!count) return gw_refuse(call, 401, "this call needs a client certificate from 'trajveil enroll'");
    gnutls_typed_vdata_st purpose = {GNUTLS_DT_KEY_PURPOSE_OID, (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT};
    if (gnutls_certificate_verify_peers(session, &purpose, 1, &faults) < 0 || faults)
        return gw_refuse(call, 401,
                         faults == (GNUTLS_CERT_INVALID | GNUTLS_CERT_EXPIRED)
                             ? "the client certificate has expired"
                             : "the client certificate is not valid for this gateway");
    gnutls_x509_crt_t certificate;
    char pseudonym[GW_PSEUDONYM_TEXT];
    connection->certificate = (tv_span){(const char *)chain->data, chain->size};
    TV_TRY(gw_parse_certificate(&call->scope, connection->certificate, GNUTLS_X509_FMT_DER,
                                "the client certificate", &certificate));
    connection->certificate_expires = gnutls_x509_crt_get_expiration_time(certificate) * TV_SECOND;
    if (gnutls_x509_crt_get_dn_by_oid(certificate, GNUTLS_OID_X520_COMMON_NAME, 0, 0, pseudonym,
                                      &(size_t){sizeof pseudonym}) < 0)
        return TV_OK;
    return gw_clients_find(&call->ctx, &call->gateway->clients, pseudonym, &connection->client);
}

tv_status gw_admit(gw_connection *connection) {
    gw_call *call = &connection->call;
    if (!connection->client) TV_TRY(identify(connection));
    gw_client *client = connection->client;
    if (!client || client->revoked)
        return gw_refuse(call, 403, "this client is revoked, or was never enrolled");
    if (gw_wall_clock() > connection->certificate_expires)
        return gw_refuse(call, 401, "the client certificate has expired");
    /* A browser would lend its certificate to any site's script. */
    if (MHD_lookup_connection_value(connection->http, MHD_HEADER_KIND, MHD_HTTP_HEADER_ORIGIN))
        return gw_refuse(call, 403, "calls from web pages are refused");
    int64_t rate = client->enrolment.is_service ? call->gateway->service_rate : call->gateway->rate;
    if (!gw_client_may_call(client, rate))
        return gw_refuse(call, 429, "the limit is %d calls a second", (int)rate);
    call->client = client;
    call->certificate = connection->certificate;
    return TV_OK;
}
