/* Takes the arguments of publish, and writes a release by the base method: one that claims privacy and leaks.
 */
#include "broken/publish.h"
#include "command/publish.h"
#include "support/base_main.h"

static tv_status run_base(tv_request *request, tv_result *result) {
    tv_publish_settings settings;
    tv_table table;
    tv_session *session;
    tv_publication publication;
    json_t *receipt;
    TV_TRY(tv_publish_settings_of(request, &settings));
    TV_TRY(tv_request_read(request->scope, request, &table));
    TV_TRY(test_base_publish(request->scope, &table, &settings, request->privacy.epsilon, &publication));
    TV_TRY(tv_session_open(request->scope, request->privacy, tv_table_source(&table), &session));
    TV_TRY(tv_publication_receipt(result->scope, session, &publication, request->read.tz, &receipt));
    return tv_release_publication(result, &publication, receipt);
}

int main(int argc, char **argv) {
    tv_command command = tv_publish_command;
    command.run = run_base;
    return base_main(&command, argc, argv);
}
