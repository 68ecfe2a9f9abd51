#include "base/parallel.h"

#include <locale.h>

#include "base/scope.h"

enum { BATCHES_PER_THREAD = 32 };

typedef struct {
    tv_context *ctx;
    size_t count, batch;
    tv_task task;
    void *data;
    locale_t locale; /* the caller's, which a new thread does not inherit */
    atomic_size_t next;
    atomic_int workers, status;
} queue;

static void *drain(void *argument) {
    queue *work = argument;
    uselocale(work->locale);
    int worker = atomic_fetch_add(&work->workers, 1);
    while (atomic_load(&work->status) == TV_OK) {
        size_t begin = atomic_fetch_add(&work->next, work->batch);
        if (begin >= work->count) break;
        tv_status status = tv_check_cancelled(work->ctx);
        if (status == TV_OK)
            status = work->task(work->data, begin, TV_MIN(begin + work->batch, work->count), worker);
        if (status != TV_OK) atomic_compare_exchange_strong(&work->status, &(int){TV_OK}, (int)status);
    }
    return NULL;
}

tv_status tv_parallel(tv_context *ctx, size_t count, size_t batch, tv_task task, void *data) {
    if (!count) return TV_OK;
    if (!batch) batch = count / ((size_t)ctx->threads * BATCHES_PER_THREAD) + 1;
    queue work = {.ctx = ctx,
                  .count = count,
                  .batch = batch,
                  .task = task,
                  .data = data,
                  .locale = uselocale((locale_t)0)};
    size_t helpers = TV_MIN((size_t)ctx->threads - 1, (count - 1) / batch), started = 0;
    TV_SCOPE(scratch, ctx);
    pthread_t *threads;
    TV_ALLOC(scratch, threads, helpers);
    /* A thread that cannot start leaves its share to the others. */
    while (started < helpers && pthread_create(&threads[started], NULL, drain, &work) == 0) started++;
    drain(&work);
    while (started) pthread_join(threads[--started], NULL);
    return (tv_status)atomic_load(&work.status);
}
