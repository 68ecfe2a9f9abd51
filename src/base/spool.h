/* A private file for what does not fit into memory. It has no name, so nothing is left of it however the
 * process ends. It lies in $TMPDIR, else in /var/tmp, since /tmp is often memory itself. */
#pragma once

#include "base/text.h"

typedef struct tv_spool tv_spool;

typedef struct {
    size_t offset, size;
} tv_extent;

tv_status tv_spool_open(tv_scope *scope, tv_spool **spool);
/* Safe from any thread. */
tv_status tv_spool_write(tv_spool *spool, tv_span bytes, tv_extent *extent);
/* The bytes are aligned, and stay until `scope` ends. */
tv_status tv_spool_view(tv_scope *scope, const tv_spool *spool, tv_extent extent, tv_span *bytes);

/* Half of what the machine, the container and the process's limits allow. */
size_t tv_default_memory(void);
