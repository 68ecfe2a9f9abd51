/* Putting a result on disk. */
#pragma once

#include "release/result.h"

/* Whether a folder could be saved at `path`. With `force` it may replace an earlier result, but no other
 * files. */
tv_status tv_check_folder(tv_context *ctx, const char *path, bool force);
/* Whether a file could be saved at `path`. */
tv_status tv_check_file(tv_context *ctx, const char *path);
/* Whether `path` is `folder` or lies in it, links resolved. */
tv_status tv_path_within(tv_context *ctx, const char *path, const char *folder, bool *within);

/* These also save the result's private parts. */
tv_status tv_save_folder(const tv_result *result, const char *path, bool force);
/* The file is its owner's alone, since it holds true data. "-" is standard output; `part` may be NULL. */
tv_status tv_save_file(const tv_result *result, const tv_part *part, const char *path);
