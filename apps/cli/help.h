/* Help, made from the tables of commands and options. */
#pragma once

#include <stdio.h>

#include "trajveil.h"

void cli_print_overview(FILE *stream);
void cli_print_command_help(const tv_job *job);
