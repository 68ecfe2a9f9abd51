/* A scope owns memory and handles, and releases them together, newest first. Code can therefore return at any
 * line without leaking. A function that hands something back takes the scope that shall own it. */
#pragma once

#include "base/context.h"

typedef struct {
    tv_context *ctx;
    struct tv_block *newest;
    pthread_mutex_t lock; /* workers may allocate in a shared scope */
} tv_scope;

static inline tv_scope tv_scope_new(tv_context *ctx) {
    return (tv_scope){.ctx = ctx, .lock = PTHREAD_MUTEX_INITIALIZER};
}
/* Leaves the scope empty and usable. */
void tv_scope_release(tv_scope *scope);

/* Declares `tv_scope *name`, released when the enclosing block ends. */
#define TV_SCOPE(name, context)                                                                              \
    __attribute__((cleanup(tv_scope_release))) tv_scope name##_storage = tv_scope_new(context);              \
    tv_scope *const name = &name##_storage // NOLINT(bugprone-macro-parentheses)

/* A scope that ends with `outer`, and may be released before. */
tv_status tv_scope_within(tv_scope *outer, tv_scope **inner);
/* The same with a context of its own, for work whose failure is no error. */
tv_status tv_scope_on_trial(tv_scope *outer, tv_scope **inner);

/* These give NULL, with the error recorded, when memory runs out. */
void *tv_alloc(tv_scope *scope, size_t count, size_t size); /* zeroed */
/* Added room is not zeroed. `memory` may be NULL, and stays valid on failure. */
void *tv_resize(tv_scope *scope, void *memory, size_t count, size_t size);
char *tv_copy_text(tv_scope *scope, const char *text, size_t length);
char *tv_format(tv_scope *scope, const char *format, ...) TV_PRINTF(2);

/* Gives memory back before its scope ends. */
void tv_free(tv_scope *scope, void *memory);
/* Calls `release(handle)` when the scope ends, or at once if that cannot be arranged. */
tv_status tv_defer(tv_scope *scope, void (*release)(void *), void *handle);
/* The same for a file descriptor. */
tv_status tv_defer_close(tv_scope *scope, int descriptor);

/* Points `pointer` at `count` zeroed items, or returns from the calling function. */
#define TV_ALLOC(scope, pointer, count)                                                                      \
    do {                                                                                                     \
        (pointer) = tv_alloc(scope, count, sizeof *(pointer));                                               \
        if (!(pointer)) return TV_FAILED;                                                                    \
    } while (0)

/* A growing array; zeroed is empty. */
#define TV_VECTOR(type)                                                                                      \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                \
        size_t count, capacity;                                                                              \
    }

/* Makes room for `total` items, or returns from the calling function. */
#define TV_RESERVE(scope, vector, total)                                                                     \
    do {                                                                                                     \
        size_t wanted_ = (total);                                                                            \
        if (wanted_ > (vector).capacity || !(vector).items) {                                                \
            size_t capacity_ = TV_MAX(wanted_, 2 * (vector).capacity + 8);                                   \
            void *items_ = tv_resize(scope, (vector).items, capacity_, sizeof *(vector).items);              \
            if (!items_) return TV_FAILED;                                                                   \
            (vector).items = items_;                                                                         \
            (vector).capacity = capacity_;                                                                   \
        }                                                                                                    \
    } while (0)

#define TV_PUSH(scope, vector, ...)                                                                          \
    do {                                                                                                     \
        TV_RESERVE(scope, vector, (vector).count + 1);                                                       \
        (vector).items[(vector).count] = (__VA_ARGS__);                                                      \
        (vector).count++;                                                                                    \
    } while (0)
