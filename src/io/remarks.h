/* The first few of any number of messages about the input. */
#pragma once

#include <stdarg.h>

#include "base/text.h"

enum { TV_ROWS_SHOWN = 5, TV_FILES_SHOWN = 10 };

/* Something to tell the operator. Those that come first in the input are kept, whichever thread met them. */
typedef struct {
    size_t order, line;
    char text[320];
} tv_remark;

typedef struct {
    size_t count; /* of all, kept or not */
    tv_remark first[TV_FILES_SHOWN];
} tv_remarks;

/* Counts a remark, and gives the room for its text where it is among the first `most`. */
tv_remark *tv_place_remark(tv_remarks *list, size_t most, size_t order, size_t line);
/* Puts the file's name and the line first. */
void tv_write_remark(tv_remark *note, const char *name, const char *format, va_list arguments);
void tv_join_remarks(tv_remarks *all, const tv_remarks *more, size_t most);
/* Replaces the text with an indented line for each. */
tv_status tv_list_remarks(tv_text *text, const tv_remarks *list, size_t most);
