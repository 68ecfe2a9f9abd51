/* The library's commands. */
#include "command/command.h"

extern const tv_command tv_inspect_command, tv_convert_command, tv_stays_command, tv_simulate_command,
    tv_publish_command, tv_synth_command, tv_flows_command, tv_decoy_command, tv_mask_command,
    tv_partners_command, tv_audit_command, tv_budget_command;

/* In the order of the help. */
static const tv_command *const commands[] = {
    &tv_inspect_command, &tv_convert_command,  &tv_stays_command, &tv_simulate_command,
    &tv_publish_command, &tv_synth_command,    &tv_flows_command, &tv_decoy_command,
    &tv_mask_command,    &tv_partners_command, &tv_audit_command, &tv_budget_command,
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
