#include "base/scope.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct tv_block {
    _Alignas(max_align_t) struct tv_block *older;
    struct tv_block *newer;
    void (*release)(void *);
    void *handle;
} tv_block;

enum { PAGE = 4096, HUGE_PAGES_FROM = 4 << 20 };

static void link_block(tv_scope *scope, tv_block *block) {
    block->older = scope->newest;
    block->newer = NULL;
    if (scope->newest) scope->newest->newer = block;
    scope->newest = block;
}

static void unlink_block(tv_scope *scope, tv_block *block) {
    if (block->older) block->older->newer = block->newer;
    *(block->newer ? &block->newer->older : &scope->newest) = block->older;
}

static void *adopt(tv_scope *scope, tv_block *block) {
    pthread_mutex_lock(&scope->lock);
    link_block(scope, block);
    pthread_mutex_unlock(&scope->lock);
    return block + 1;
}

static tv_block *disown(tv_scope *scope, void *memory) {
    tv_block *block = (tv_block *)memory - 1;
    pthread_mutex_lock(&scope->lock);
    unlink_block(scope, block);
    pthread_mutex_unlock(&scope->lock);
    return block;
}

static bool block_size(size_t count, size_t size, size_t *bytes) {
    return !__builtin_mul_overflow(count, size, bytes) &&
           !__builtin_add_overflow(*bytes, sizeof(tv_block), bytes);
}

/* Page faults otherwise cost as much as filling a large column. */
static void prefer_huge_pages(tv_block *block, size_t bytes) {
    size_t lead = (uintptr_t)block % PAGE;
    if (bytes >= HUGE_PAGES_FROM) madvise((char *)block - lead, bytes + lead, MADV_HUGEPAGE);
}

void *tv_alloc(tv_scope *scope, size_t count, size_t size) {
    size_t bytes;
    tv_block *block = block_size(count, size, &bytes) ? calloc(1, bytes) : NULL;
    if (!block) return (void)tv_out_of_memory(scope->ctx), NULL;
    prefer_huge_pages(block, bytes);
    return adopt(scope, block);
}

void *tv_resize(tv_scope *scope, void *memory, size_t count, size_t size) {
    size_t bytes;
    tv_block *old = memory ? disown(scope, memory) : NULL;
    tv_block *block = block_size(count, size, &bytes) ? realloc(old, bytes) : NULL;
    if (!block) {
        if (old) adopt(scope, old);
        return (void)tv_out_of_memory(scope->ctx), NULL;
    }
    block->release = NULL;
    prefer_huge_pages(block, bytes);
    return adopt(scope, block);
}

void tv_free(tv_scope *scope, void *memory) {
    if (memory) free(disown(scope, memory));
}

void tv_scope_release(tv_scope *scope) {
    while (scope->newest) {
        tv_block *block = scope->newest;
        scope->newest = block->older;
        if (scope->newest) scope->newest->newer = NULL;
        if (block->release) block->release(block->handle);
        free(block);
    }
}

tv_status tv_defer(tv_scope *scope, void (*release)(void *), void *handle) {
    tv_block *block = malloc(sizeof *block);
    if (!block) {
        release(handle);
        return tv_out_of_memory(scope->ctx);
    }
    *block = (tv_block){.release = release, .handle = handle};
    adopt(scope, block);
    return TV_OK;
}

static void release_inner(void *scope) {
    tv_scope_release(scope);
}

tv_status tv_scope_within(tv_scope *outer, tv_scope **inner) {
    TV_ALLOC(outer, *inner, 1);
    **inner = tv_scope_new(outer->ctx);
    return tv_defer(outer, release_inner, *inner);
}

tv_status tv_scope_on_trial(tv_scope *outer, tv_scope **inner) {
    tv_context *trial;
    TV_ALLOC(outer, trial, 1);
    TV_TRY(tv_scope_within(outer, inner));
    *trial = tv_context_branch(outer->ctx);
    (*inner)->ctx = trial;
    return TV_OK;
}

static void close_descriptor(void *descriptor) {
    close((int)(intptr_t)descriptor);
}

tv_status tv_defer_close(tv_scope *scope, int descriptor) {
    return tv_defer(scope, close_descriptor,
                    (void *)(intptr_t)descriptor); // NOLINT(performance-no-int-to-ptr)
}

char *tv_copy_text(tv_scope *scope, const char *text, size_t length) {
    char *copy = tv_alloc(scope, length + 1, 1);
    if (copy && length) memcpy(copy, text, length);
    return copy;
}

char *tv_format(tv_scope *scope, const char *format, ...) {
    char *formatted;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0) return (void)tv_out_of_memory(scope->ctx), NULL;
    return tv_defer(scope, free, formatted) == TV_OK ? formatted : NULL;
}
