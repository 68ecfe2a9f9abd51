/* A file or folder that is written under a hidden name, and appears at its own whole or not at all. */
#pragma once

#include <sys/types.h>

#include "base/scope.h"

typedef struct {
    tv_context *ctx;
    const char *path;   /* as the user gave it */
    const char *target; /* the same with links resolved */
    /* Removed when the scope ends; one that a crash leaves is removed by the next run. */
    const char *temporary;
    int descriptor;
} tv_staging;

/* The absolute form of a path that need not exist yet. */
tv_status tv_resolve_path(tv_scope *scope, const char *path, const char **resolved);

/* `mode` holds S_IFDIR or S_IFREG, and the permissions. */
tv_status tv_stage(tv_scope *scope, const char *path, mode_t mode, tv_staging **staging);
/* A file replaces a file. A folder replaces an empty folder, or with `exchange` any, which is then removed.
 */
tv_status tv_staging_commit(tv_staging *staging, bool exchange);

/* An error that gives the path and errno. */
tv_status tv_cannot_write(tv_context *ctx, const char *path);
