/* The main function of a base method's program. */
#pragma once

#include "command/command.h"

int base_main(const tv_command *command, int argc, char **argv);

/* The same for a command that reads inputs and writes a release. */
int base_release_main(const char *name, const tv_option *options, size_t settings_size,
                      tv_status (*run)(tv_request *, tv_result *), int argc, char **argv);
