/* The walk over the inputs, and the choice of a reader for each. */
#pragma once

#include "io/intake.h"
#include "io/records.h"

tv_status tv_read_inputs(tv_context *ctx, const tv_read_settings *settings, const tv_paths *paths,
                         tv_intake *intake);
/* A file of places or friends. */
tv_status tv_read_records(tv_scope *scope, const tv_read_settings *settings, const char *path,
                          tv_records *records);
