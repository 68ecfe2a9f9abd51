/* The walk over the inputs, and the choice of a reader for each. */
#pragma once

#include "io/intake.h"
#include "io/records.h"

tv_status tv_read_inputs(tv_context *ctx, const tv_read_settings *settings, const tv_paths *paths,
                         tv_intake *intake);
/* The table in memory that `path` names, or NULL. */
struct ArrowArrayStream *tv_given_table_at(const tv_read_settings *settings, const char *path);

/* A file of places, friends or zones. */
tv_status tv_read_records(tv_scope *scope, const tv_read_settings *settings, const char *path,
                          tv_records *records);
