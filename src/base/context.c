#include "base/context.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>

static tv_context *root_of(tv_context *ctx) {
    return ctx->root ? ctx->root : ctx;
}

tv_context tv_context_new(void) {
    cpu_set_t cores;
    int threads = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return (tv_context){.threads = threads, .lock = PTHREAD_MUTEX_INITIALIZER};
}

tv_context tv_context_branch(tv_context *parent) {
    return (tv_context){
        .root = root_of(parent), .threads = parent->threads, .lock = PTHREAD_MUTEX_INITIALIZER};
}

/* Messages quote the input, whose control characters must not reach a terminal. */
static void format_message(char *message, size_t size, const char *format, va_list arguments) {
    vsnprintf(message, size, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    for (char *c = message; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\n') || *c == 0x7f) *c = '?';
}

void tv_record_error(tv_context *ctx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&ctx->lock);
    if (!ctx->error[0]) format_message(ctx->error, sizeof ctx->error, format, arguments);
    pthread_mutex_unlock(&ctx->lock);
    va_end(arguments);
}

void tv_notice(tv_context *ctx, const char *format, ...) {
    tv_context *root = root_of(ctx);
    if (!root->observer.notice) return;
    char message[sizeof ctx->error];
    va_list arguments;
    va_start(arguments, format);
    format_message(message, sizeof message, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&root->lock);
    root->observer.notice(root->observer.data, message);
    pthread_mutex_unlock(&root->lock);
}

void tv_progress(tv_context *ctx, const char *step, double fraction) {
    tv_context *root = root_of(ctx);
    if (!root->observer.progress) return;
    pthread_mutex_lock(&root->lock);
    root->observer.progress(root->observer.data, step, fraction);
    pthread_mutex_unlock(&root->lock);
}

tv_status tv_check_cancelled(tv_context *ctx) {
    return atomic_load(&root_of(ctx)->cancelled) ? tv_fail(ctx, TV_CANCELLED, "cancelled") : TV_OK;
}
