/* The publish command in parts: from its options to settings, and from routes to the files of a release. */
#pragma once

#include "command/command.h"
#include "mech/publish/publish.h"

extern const tv_command tv_publish_command;

tv_status tv_publish_settings_of(const tv_request *request, tv_publish_settings *settings);

/* `zone_name` NULL is UTC. */
tv_status tv_publication_receipt(tv_scope *scope, const tv_session *session,
                                 const tv_publication *publication, const char *zone_name, json_t **receipt);

tv_status tv_release_publication(tv_result *result, const tv_publication *publication, json_t *receipt);
