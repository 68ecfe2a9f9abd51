/* The one place that starts threads. They end with the call, so the library is safe across fork(). */
#pragma once

#include "base/context.h"

/* Does the items from `begin` up to `end`. No two running tasks share a `worker`, which is below
 * ctx->threads. */
typedef tv_status (*tv_task)(void *data, size_t begin, size_t end, int worker);

/* Hands out `count` items in rising order, `batch` at a time, and stops at the first failure or on cancel.
 * A batch of 0 picks one that balances the load. */
tv_status tv_parallel(tv_context *ctx, size_t count, size_t batch, tv_task task, void *data);
