/* From a replay to the files of a `partners` release. */
#pragma once

#include "mech/partners/replay.h"
#include "release/result.h"

/* Takes no table, so nothing of the askers can reach the folder. */
tv_status tv_add_partners_release(tv_result *result, const tv_replay *replay, int k, json_t *settings);
tv_status tv_add_partners_answers(tv_result *result, const char *path, const tv_replay *replay,
                                  const tv_table *table);
