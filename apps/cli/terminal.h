/* What goes to standard error: notices, progress and errors. */
#pragma once

#include <time.h>

#include "trajveil.h"

typedef struct {
    bool interactive, progress_shown;
    struct timespec last_progress;
} cli_terminal;

tv_observer cli_observer(cli_terminal *terminal);
void cli_clear_progress(cli_terminal *terminal);
__attribute__((format(printf, 1, 2))) void cli_print_error(const char *format, ...);
/* Flushes standard output. Gives `code`, or 1 where that failed. */
int cli_finish(int code);
