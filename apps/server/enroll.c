/* enroll and revoke. They write to the roster, which a running server watches. */
#include <errno.h>
#include <unistd.h>

#include "server/access/authority.h"
#include "server/access/roster.h"
#include "server/commands.h"
#include "server/files.h"

enum { LONGEST_NAME = 200 };
static const int64_t usual_lifetime = 365 * TV_DAY;

typedef struct {
    const char *folder;
    bool token, service, renew, force, list;
    int64_t lifetime;
} enroll_settings;

#define AT(field) offsetof(enroll_settings, field)

static const tv_option options[] = {
    {{"output", "FOLDER", NULL, "write cert.pem, key.pem and ca.pem here", 'o'}, TV_OPTION_TEXT, AT(folder)},
    {{"token", NULL, NULL,
      "print a token instead, which a device trades for a certificate once, within a day"},
     TV_OPTION_FLAG,
     AT(token)},
    {{"service", NULL, NULL, "an app's backend, which names the end user of each call"},
     TV_OPTION_FLAG,
     AT(service)},
    {{"renew", NULL, NULL, "a further certificate for someone who is enrolled already"},
     TV_OPTION_FLAG,
     AT(renew)},
    {{"valid", "DURATION", NULL, "how long each certificate lasts; at first 365d"},
     TV_OPTION_DURATION,
     AT(lifetime),
     TV_SECOND,
     3650 * TV_DAY},
    {{"force", NULL, NULL, "replace a key in that folder"}, TV_OPTION_FLAG, AT(force)},
    {{"list", NULL, NULL, "list the clients, and enrol no one"}, TV_OPTION_FLAG, AT(list)},
    {0},
};

static tv_status take_name(const tv_request *request, const char **name) {
    if (request->inputs.count != 1) return tv_fail(request->ctx, TV_BAD_USAGE, "give the name of one client");
    *name = request->inputs.items[0];
    bool plain = **name && strlen(*name) <= LONGEST_NAME;
    for (const char *c = *name; *c; c++) plain &= !g_ascii_iscntrl(*c);
    return plain ? TV_OK
                 : tv_fail(request->ctx, TV_BAD_USAGE, "a name has 1 to %d bytes, and no control characters",
                           LONGEST_NAME);
}

static tv_status write_credentials(tv_request *request, const gw_authority *authority,
                                   const gw_enrolment *enrolment) {
    const enroll_settings *settings = request->settings;
    g_autofree char *key_path = g_build_filename(settings->folder, "key.pem", NULL);
    if (access(key_path, F_OK) == 0 && !settings->force)
        return tv_fail(request->ctx, TV_FAILED,
                       "%s exists; choose another folder, or replace it with --force", key_path);
    if (g_mkdir_with_parents(settings->folder, 0700) != 0)
        return tv_fail(request->ctx, TV_FAILED, "%s: %s", settings->folder, strerror(errno));
    gw_subject subject = {enrolment->pseudonym, .lifetime = enrolment->lifetime};
    tv_span key, certificate;
    TV_TRY(gw_new_key(request->scope, &subject.key, &key));
    TV_TRY(gw_issue(request->scope, authority, &subject, &certificate));
    TV_TRY(gw_write_file(request->ctx, settings->folder, "ca.pem", authority->pem));
    TV_TRY(gw_write_file(request->ctx, settings->folder, "cert.pem", certificate));
    return gw_write_file(request->ctx, settings->folder, "key.pem", key);
}

static tv_status record(const tv_request *request, const tv_store *roster, const char *name,
                        gw_enrolment *enrolment) {
    const enroll_settings *settings = request->settings;
    TV_TRY(gw_roster_find_name(roster, name, enrolment));
    if (enrolment->number && !settings->renew)
        return tv_fail(
            request->ctx, TV_FAILED,
            "'%s' is enrolled already. Add --renew for a further certificate of the same client; if a "
            "key was lost, revoke the name first.",
            name);
    if (!enrolment->number && settings->renew)
        return tv_fail(request->ctx, TV_FAILED, "'%s' is not enrolled, so there is nothing to renew", name);
    if (settings->renew && settings->service && !enrolment->is_service)
        return tv_fail(request->ctx, TV_FAILED, "'%s' is no service; revoke it and enrol it anew", name);
    if (!enrolment->number)
        *enrolment = (gw_enrolment){.is_service = settings->service, .lifetime = usual_lifetime};
    if (settings->lifetime) enrolment->lifetime = settings->lifetime;
    return gw_roster_save(roster, name, enrolment);
}

static tv_status list(tv_request *request, tv_result *result) {
    tv_store roster;
    g_autoptr(GString) lines = g_string_new("");
    TV_TRY(gw_roster_open(request->scope, request->state, &roster));
    TV_TRY(gw_roster_list(&roster, lines));
    tv_text_put(&result->text, lines->str);
    return TV_OK;
}

static tv_status enroll(tv_request *request, tv_result *result) {
    const enroll_settings *settings = request->settings;
    if (settings->list) return list(request, result);
    const char *name;
    TV_TRY(take_name(request, &name));
    if (!settings->folder == !settings->token)
        return tv_fail(request->ctx, TV_BAD_USAGE, "enroll needs either -o FOLDER or --token");
    tv_store roster;
    gw_authority authority;
    gw_enrolment enrolment;
    TV_TRY(gw_roster_open(request->scope, request->state, &roster));
    TV_TRY(gw_authority_open(request->scope, roster.folder, &authority));
    TV_TRY(tv_store_execute(&roster, "BEGIN IMMEDIATE"));
    TV_TRY(record(request, &roster, name, &enrolment));
    if (settings->token) {
        char token[GW_TOKEN_TEXT];
        TV_TRY(gw_roster_new_token(&roster, &enrolment, token));
        tv_text_printf(&result->text, "%s\n", token);
    } else {
        TV_TRY(write_credentials(request, &authority, &enrolment));
        tv_text_printf(&result->text, "Enrolled %s: cert.pem, key.pem and ca.pem are in %s\n", name,
                       settings->folder);
    }
    return tv_store_execute(&roster, "COMMIT");
}

static tv_status revoke_client(tv_request *request, tv_result *result) {
    const char *name;
    tv_store roster;
    TV_TRY(take_name(request, &name));
    TV_TRY(gw_roster_open(request->scope, request->state, &roster));
    TV_TRY(gw_roster_revoke(&roster, name));
    tv_text_printf(&result->text, "Revoked %s\n", name);
    return TV_OK;
}

const tv_command gw_enroll_command = {
    .info = {.name = "enroll",
             .summary = "let a client into the gateway",
             .arguments = "NAME (-o FOLDER | --token)",
             .example = "trajveil enroll alice --state gateway -o alice",
             .details =
                 "The certificate holds a random pseudonym, never the name. A running gateway accepts it\n"
                 "at once."},
    .takes = TV_TAKES_WORDS,
    .options = options,
    .settings_size = sizeof(enroll_settings),
    .run = enroll,
};

const tv_command gw_revoke_command = {
    .info = {.name = "revoke",
             .summary = "shut a client out of the gateway",
             .arguments = "NAME",
             .example = "trajveil revoke alice --state gateway",
             .details =
                 "A running gateway refuses all of the client's certificates within a second, on open\n"
                 "connections too, and erases what it holds on the client or on a service's users."},
    .takes = TV_TAKES_WORDS,
    .run = revoke_client,
};
