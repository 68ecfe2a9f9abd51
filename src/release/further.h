/* Further copies of a release's main table, in the formats that --write lists. */
#pragma once

#include "release/result.h"

/* Before any work: refuses a format that is unknown, that this installation cannot write, or that needs
 * positions where the table has none. `list` may be NULL. */
tv_status tv_check_further_formats(tv_context *ctx, const char *list, bool has_positions);
/* Adds a part for each format of `result->further_formats` that the result does not have already. */
tv_status tv_add_further_formats(tv_result *result);
