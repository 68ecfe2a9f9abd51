#include "cli/terminal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double SECONDS_BETWEEN_PROGRESS = 0.3;

static bool is_capable_terminal(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

void cli_clear_progress(cli_terminal *terminal) {
    if (terminal->progress_shown) fputs("\r\033[K", stderr);
    terminal->progress_shown = false;
}

static void show_notice(void *terminal, const char *message) {
    cli_clear_progress(terminal);
    fprintf(stderr, "%s\n", message);
}

static void show_progress(void *data, const char *step, double fraction) {
    cli_terminal *terminal = data;
    struct timespec now, last = terminal->last_progress;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if ((double)(now.tv_sec - last.tv_sec) + (double)(now.tv_nsec - last.tv_nsec) / 1e9 <
        SECONDS_BETWEEN_PROGRESS)
        return;
    terminal->last_progress = now;
    terminal->progress_shown = true;
    fprintf(stderr, "\r\033[K%s %.0f%%\r", step, 100 * fraction);
}

tv_observer cli_observer(cli_terminal *terminal) {
    *terminal = (cli_terminal){.interactive = is_capable_terminal()};
    clock_gettime(CLOCK_MONOTONIC, &terminal->last_progress);
    return (tv_observer){show_notice, terminal->interactive ? show_progress : NULL, terminal};
}

void cli_print_error(const char *format, ...) {
    const char *no_color = getenv("NO_COLOR");
    fputs(is_capable_terminal() && !(no_color && *no_color) ? "\033[1;31mtrajveil:\033[0m " : "trajveil: ",
          stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(arguments);
    fputc('\n', stderr);
}

int cli_finish(int code) {
    if (fflush(stdout) == 0 && !ferror(stdout)) return code;
    cli_print_error("cannot write standard output: %s", strerror(errno));
    return TV_FAILED;
}
