/* The library's commands. */
#include "command/command.h"

#define TV_COMMAND(name) extern const tv_command tv_##name##_command;
#include "commands.inc"
#undef TV_COMMAND

#define TV_COMMAND(name) &tv_##name##_command,
static const tv_command *const commands[] = {
#include "commands.inc"
};

const char *tv_version(void) {
    return TV_VERSION;
}

const tv_command_info *tv_command_at(size_t index) {
    return index < TV_COUNT(commands) ? &commands[index]->info : NULL;
}

tv_status tv_job_new(const char *command, tv_job **job) {
    *job = NULL;
    for (size_t i = 0; i < TV_COUNT(commands); i++)
        if (strcmp(commands[i]->info.name, command) == 0) return tv_job_of(commands[i], job);
    return TV_BAD_USAGE;
}
