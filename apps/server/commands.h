#pragma once

#include "command/command.h"

extern const tv_command gw_serve_command, gw_enroll_command, gw_revoke_command;
