#include "cli/help.h"

#include <string.h>

#include "cli/gateway.h"

enum { HELP_COLUMN = 28, LINE_WIDTH = 110 };

void cli_print_overview(FILE *stream) {
    fputs("Example:\n"
          "  trajveil simulate -o city\n"
          "  trajveil publish city/points.csv -o release\n\n"
          "trajveil shares and uses GPS trajectories without exposing anyone.\n\n"
          "Usage: trajveil COMMAND [options]\n\nCommands:\n",
          stream);
    const tv_command_info *command;
    for (size_t i = 0; (command = tv_command_at(i)); i++)
        fprintf(stream, "  %-10s%s\n", command->name, command->summary);
    cli_list_gateway_commands(stream);
    fputs("\n'trajveil COMMAND --help' lists a command's options; 'trajveil --version' prints the version.\n"
          "Exit codes: 0 done, 1 bad input or a failure, 2 bad usage, 3 a privacy verdict.\n",
          stream);
}

/* Prints words from `column` on, folding at the line's end. Gives the column reached. */
static int print_folded(const char *text, int column) {
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH) column = printf("\n%*s", HELP_COLUMN, "") - 1;
        column += printf(" %.*s", length, text);
        text += length + (text[length] == ' ');
    }
    return column;
}

static void print_option(const tv_option_info *option) {
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s %s", option->name, option->value ? option->value : "");
    if (column > HELP_COLUMN) putchar('\n'), column = 0;
    printf("%*s", HELP_COLUMN - column, "");
    print_folded(option->help, HELP_COLUMN);
    if (option->fallback) printf(" [%s]", option->fallback);
    putchar('\n');
}

void cli_print_command_help(const tv_job *job) {
    const tv_command_info *command = tv_job_command(job);
    printf("Example:\n  %s\n\n%s: %s.\n\nUsage: trajveil %s %s\n\n", command->example, command->name,
           command->summary, command->name, command->arguments);
    if (command->details) printf("%s\n\n", command->details);
    puts("Options, with [defaults]:");
    const tv_option_info *option;
    for (size_t i = 0; (option = tv_job_option_at(job, i)); i++) print_option(option);
}
