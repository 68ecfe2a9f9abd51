/* The gateway's commands live in a program of their own, so that no other command loads TLS and HTTP
 * libraries. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

bool cli_is_gateway_command(const char *name);
void cli_list_gateway_commands(FILE *stream);
/* Replaces this process with trajveil-gateway, from the same folder. argv[0] is the command. Returns on
 * failure. */
int cli_hand_to_gateway(int argc, char **argv);
