/* GLib waits on futexes, which ThreadSanitizer cannot see. The linker sends the gateway's calls through here,
 * where each tells it the order that GLib promises. */
#include <glib.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __tsan_acquire(void *address);
void __tsan_release(void *address);

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name

WRAPPED(g_mutex_lock);
void __wrap_g_mutex_lock(GMutex *mutex) {
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAPPED(g_mutex_unlock);
void __wrap_g_mutex_unlock(GMutex *mutex) {
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAPPED(g_cond_wait);
void __wrap_g_cond_wait(GCond *condition, GMutex *mutex) {
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

WRAPPED(g_async_queue_push_front);
void __wrap_g_async_queue_push_front(GAsyncQueue *queue, void *item) {
    __tsan_release(queue);
    __real_g_async_queue_push_front(queue, item);
}

WRAPPED(g_async_queue_timeout_pop);
void *__wrap_g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout) {
    void *item = __real_g_async_queue_timeout_pop(queue, timeout);
    __tsan_acquire(queue);
    return item;
}

/* The gateway's pools all run one function. */
static GFunc pool_function;

static void run_task(void *task, void *data) {
    __tsan_acquire(task);
    pool_function(task, data);
    __tsan_release(&pool_function);
}

WRAPPED(g_thread_pool_new);
GThreadPool *__wrap_g_thread_pool_new(GFunc run, void *data, int threads, gboolean own, GError **error) {
    g_assert(!pool_function || pool_function == run);
    pool_function = run;
    return __real_g_thread_pool_new(run_task, data, threads, own, error);
}

WRAPPED(g_thread_pool_push);
gboolean __wrap_g_thread_pool_push(GThreadPool *pool, void *task, GError **error) {
    __tsan_release(task);
    return __real_g_thread_pool_push(pool, task, error);
}

WRAPPED(g_thread_pool_free);
void __wrap_g_thread_pool_free(GThreadPool *pool, gboolean at_once, gboolean waits) {
    __real_g_thread_pool_free(pool, at_once, waits);
    if (waits) __tsan_acquire(&pool_function);
}

static _Thread_local GDestroyNotify clear_box;

static void clear_after_last_release(void *box) {
    __tsan_acquire(box);
    clear_box(box);
}

WRAPPED(g_atomic_rc_box_release_full);
void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear) {
    clear_box = clear;
    __tsan_release(box);
    __real_g_atomic_rc_box_release_full(box, clear_after_last_release);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
