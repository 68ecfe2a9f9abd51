/* Libraries that few inputs need are loaded on first use, so that no other run pays for their start-up.
 *
 *     #define FUNCTIONS(X) X(proj_create) X(proj_destroy)
 *     TV_DECLARE_LIBRARY(proj_library, FUNCTIONS);
 *
 * declares the struct `proj_library` of pointers to these functions, and `proj_library_names`. */
#pragma once

#include "base/scope.h"

#define TV_FUNCTION_POINTER(name) __typeof__(name) *(name);
#define TV_FUNCTION_NAME(name) #name,
#define TV_DECLARE_LIBRARY(type, FUNCTIONS)                                                                  \
    typedef struct {                                                                                         \
        FUNCTIONS(TV_FUNCTION_POINTER)                                                                       \
    } type; /* NOLINT(bugprone-macro-parentheses) */                                                         \
    static const char *const type##_names[] = {FUNCTIONS(TV_FUNCTION_NAME) NULL}

/* Of the program or library that holds this code. */
tv_status tv_own_folder(tv_scope *scope, const char **folder);

/* Fills the struct from the first of `files` on the system, or else from what came with trajveil; both lists
 * end in NULL. The library stays loaded. `advice` says what needs it and how to get it. */
tv_status tv_load_library(tv_context *ctx, const char *const *files, const char *const *names,
                          void *functions, const char *advice);
/* For a callback, which is handed no struct. NULL unless that library is loaded. */
void *tv_loaded_function(const char *file, const char *name);
