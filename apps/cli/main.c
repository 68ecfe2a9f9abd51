#include <string.h>

#include "cli/cli.h"
#include "cli/gateway.h"
#include "cli/help.h"
#include "cli/terminal.h"

static int run_command(int argc, char **argv) {
    if (cli_is_gateway_command(argv[0])) return cli_hand_to_gateway(argc, argv);
    tv_job *job;
    tv_status status = tv_job_new(argv[0], &job);
    if (status == TV_OK) return cli_run(job, argc, argv);
    if (status == TV_BAD_USAGE)
        cli_print_error("unknown command '%s'. 'trajveil --help' lists the commands.", argv[0]);
    else
        cli_print_error("out of memory");
    return (int)status;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        cli_print_overview(stderr);
        return TV_BAD_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("trajveil %s\n", tv_version());
        return cli_finish(TV_OK);
    }
    if (strcmp(argv[1], "help") == 0 && argc > 2) return run_command(2, (char *[]){argv[2], "--help", NULL});
    if (strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        cli_print_overview(stdout);
        return cli_finish(TV_OK);
    }
    return run_command(argc - 1, argv + 1);
}
