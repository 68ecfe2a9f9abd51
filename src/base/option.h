/* Options are rows of a table, which yields their parsing, their defaults and their help. */
#pragma once

#include "base/scope.h"

/* Each kind fills a field of the type named. An option with no fallback that is not given leaves it zero. */
typedef enum {
    TV_OPTION_FLAG,     /* bool */
    TV_OPTION_TEXT,     /* const char * */
    TV_OPTION_PATHS,    /* tv_paths; may be repeated */
    TV_OPTION_CHOICE,   /* int: the position in info.value, which reads "person|trip" */
    TV_OPTION_INTEGER,  /* int64_t, from low to high */
    TV_OPTION_NUMBER,   /* double, from low to high */
    TV_OPTION_DISTANCE, /* double, metres, from low to high */
    TV_OPTION_DURATION, /* int64_t, milliseconds, from low to high */
    TV_OPTION_BYTES,    /* int64_t, from low to high */
} tv_option_kind;

typedef TV_VECTOR(const char *) tv_paths;

/* A table ends with a row whose name is NULL. */
typedef struct {
    tv_option_info info;
    tv_option_kind kind;
    size_t offset;
    double low, high;
} tv_option;

tv_status tv_option_parse(tv_scope *scope, const tv_option *option, const char *value, void *settings);
/* Sets every option of the table that has a fallback. */
tv_status tv_option_defaults(tv_scope *scope, const tv_option *table, void *settings);
