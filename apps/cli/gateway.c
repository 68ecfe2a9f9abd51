#include "cli/gateway.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/terminal.h"

static const struct {
    const char *name, *summary;
} commands[] = {
    {"serve", "run the gateway, which answers \"what is near me?\" without saying where"},
    {"enroll", "let a client into the gateway"},
    {"revoke", "shut a client out of the gateway"},
    {0},
};

bool cli_is_gateway_command(const char *name) {
    for (size_t i = 0; commands[i].name; i++)
        if (strcmp(commands[i].name, name) == 0) return true;
    return false;
}

void cli_list_gateway_commands(FILE *stream) {
    for (size_t i = 0; commands[i].name; i++)
        fprintf(stream, "  %-10s%s\n", commands[i].name, commands[i].summary);
}

int cli_hand_to_gateway(int argc, char **argv) {
    static const char name[] = "/trajveil-gateway";
    char program[PATH_MAX + sizeof name] = "trajveil-gateway";
    char **arguments = calloc((size_t)argc + 2, sizeof *arguments);
    if (arguments && realpath("/proc/self/exe", program)) {
        memcpy(strrchr(program, '/'), name, sizeof name);
        arguments[0] = program;
        memcpy(arguments + 1, argv, (size_t)argc * sizeof *argv);
        execv(program, arguments);
    }
    cli_print_error("cannot run %s, which belongs beside trajveil: %s", program, strerror(errno));
    free(arguments);
    return TV_FAILED;
}
