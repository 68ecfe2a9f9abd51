/* Running a job from a command line. */
#pragma once

#include "trajveil.h"

/* Parses the arguments after argv[0], the command's name; runs the job; prints its outcome; frees it. Gives
 * the exit code. */
int cli_run(tv_job *job, int argc, char **argv);
