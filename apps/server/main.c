/* trajveil executes this program for the gateway's commands. */
#include "cli/cli.h"
#include "cli/terminal.h"
#include "server/commands.h"

int main(int argc, char **argv) {
    const tv_command *commands[] = {&gw_serve_command, &gw_enroll_command, &gw_revoke_command};
    for (size_t i = 0; argc > 1 && i < TV_COUNT(commands); i++) {
        if (strcmp(commands[i]->info.name, argv[1]) != 0) continue;
        tv_job *job;
        if (tv_job_of(commands[i], &job) == TV_OK) return cli_run(job, argc - 1, argv + 1);
        cli_print_error("out of memory");
        return TV_FAILED;
    }
    cli_print_error("run 'trajveil serve', 'trajveil enroll' or 'trajveil revoke'");
    return TV_BAD_USAGE;
}
