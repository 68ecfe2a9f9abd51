/* A file's name does not show that it is one of our tables again in another format, so both are read. */
#pragma once

#include "base/context.h"

/* Whether both hold the same points under the same ids, and `path` has no more that cannot be read. */
tv_status tv_is_twin(tv_context *ctx, const char *path, const char *table_path, bool *is_twin);

/* Whether any position with a time can be read from the file. */
tv_status tv_file_has_points(tv_context *ctx, const char *path, bool *holds);
