#include "support/base_main.h"

#include "cli/cli.h"

int base_main(const tv_command *command, int argc, char **argv) {
    tv_job *job;
    return tv_job_of(command, &job) == TV_OK ? cli_run(job, argc, argv) : TV_FAILED;
}

int base_release_main(const char *name, const tv_option *options, size_t settings_size,
                      tv_status (*run)(tv_request *, tv_result *), int argc, char **argv) {
    tv_command command = {.info = {name, "the base method", "INPUT... -o DIR --answers FILE", "", ""},
                          .takes = TV_TAKES_INPUT,
                          .output = TV_OUTPUT_FOLDER,
                          .options = options,
                          .settings_size = settings_size,
                          .run = run};
    return base_main(&command, argc, argv);
}
