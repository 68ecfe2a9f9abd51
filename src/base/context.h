/* What every piece of work carries: where its error goes, how many threads it has, and who is watching. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "trajveil.h"

#define TV_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TV_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TV_CLAMP(value, low, high) TV_MIN(TV_MAX(value, low), high)
#define TV_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Compiles a hot loop once for each vector width; the loader picks the best that the processor has. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TV_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TV_VECTORISED
#endif

/* Returns from the calling function unless `call` gives TV_OK. */
#define TV_TRY(call)                                                                                         \
    do {                                                                                                     \
        tv_status tried_ = (call);                                                                           \
        if (tried_ != TV_OK) return tried_;                                                                  \
    } while (0)

typedef struct tv_context {
    struct tv_context *root; /* holds the observer and the cancel flag; NULL in the root itself */
    int threads;
    tv_observer observer;
    pthread_mutex_t lock;
    atomic_bool cancelled;
    char error[1024];
} tv_context;

/* A context with all cores and no observer. */
tv_context tv_context_new(void);
/* A context with an error of its own, for work whose failure the caller may pass over. */
tv_context tv_context_branch(tv_context *parent);

/* Keeps the first message only, so that the cause wins over its consequences. Safe from any thread. */
void tv_record_error(tv_context *ctx, const char *format, ...) TV_PRINTF(2);
/* Records the message and evaluates to `status`. */
#define tv_fail(ctx, status, ...) (tv_record_error(ctx, __VA_ARGS__), (status))
#define tv_out_of_memory(ctx) tv_fail(ctx, TV_FAILED, "out of memory")

/* A line for the operator. It may hold private figures, and never reaches a release. */
void tv_notice(tv_context *ctx, const char *format, ...) TV_PRINTF(2);
void tv_progress(tv_context *ctx, const char *step, double fraction);
tv_status tv_check_cancelled(tv_context *ctx);
