/* What every cmocka test needs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "table/table.h"

/* Declares `ctx` and `scope` for one test. */
#define TEST_SCOPE()                                                                                         \
    (void)state;                                                                                             \
    tv_context context_ = tv_context_new(), *const ctx = &context_;                                          \
    TV_SCOPE(scope, ctx);                                                                                    \
    (void)scope

/* cmocka's own failure is not known to end the test, which misleads the static analyser. */
_Noreturn void test_failed(const char *file, int line, const char *format, ...) TV_PRINTF(3);

#define require(condition, ...) ((condition) ? (void)0 : test_failed(__FILE__, __LINE__, __VA_ARGS__))
#define assert_ok(call) require((call) == TV_OK, "%s: %s", #call, ctx->error)
#define assert_between(value, low, high)                                                                     \
    do {                                                                                                     \
        double value_ = (value);                                                                             \
        require(value_ >= (low) && value_ <= (high), "%s is %g, not from %g to %g", #value, value_,          \
                (double)(low), (double)(high));                                                              \
    } while (0)
#define assert_near(value, expected, tolerance)                                                              \
    assert_between(value, (expected) - (tolerance), (expected) + (tolerance))

/* Zeroed memory, or the test fails. */
void *test_array(tv_scope *scope, size_t count, size_t size);
/* A new empty folder, removed when the scope ends. */
const char *test_folder(tv_scope *scope);

/* Builds a table point by point. Rows must come grouped by person and trip, and in order of time. */
typedef struct {
    int person, trip; /* trips count only if the table is made with them */
    int64_t time;
    tv_position position;
} test_row;
tv_table test_table(tv_scope *scope, const test_row *rows, size_t count, bool with_trips);
