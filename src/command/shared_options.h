/* The options that several commands take. */
#pragma once

#include "command/command.h"

/* A table of options, and the struct that it fills. */
typedef struct {
    const tv_option *options;
    void *settings;
} tv_option_group;

enum { TV_MOST_OPTION_GROUPS = 11 };

/* In the order of the help. Gives their number. */
size_t tv_option_groups(const tv_command *command, tv_request *request, tv_option_group *groups);
