/* Usage: run_job COMMAND INPUT [--OPTION VALUE]...
 * A caller of the public header alone, which the benchmarks time beside the command. */
#include <stdio.h>

#include "trajveil.h"

int main(int argc, char **argv) {
    tv_job *job;
    if (argc < 3 || tv_job_new(argv[1], &job) != TV_OK) return TV_BAD_USAGE;
    tv_job_add_input(job, argv[2]);
    for (int i = 3; i + 1 < argc; i += 2) tv_job_set(job, argv[i] + 2, argv[i + 1]);
    tv_status status = tv_job_run(job);
    fputs(tv_job_error(job), stderr);
    tv_job_free(job);
    return (int)status;
}
