/* From published routes to the files of their release. */
#pragma once

#include "mech/publish/publish.h"
#include "release/result.h"

/* `zone_name` NULL is UTC. */
tv_status tv_publication_receipt(tv_scope *scope, const tv_session *session,
                                 const tv_publication *publication, const char *zone_name, json_t **receipt);

tv_status tv_release_publication(tv_result *result, const tv_publication *publication, json_t *receipt);
