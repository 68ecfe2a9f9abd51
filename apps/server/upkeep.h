/* What happens by the clock and on signals, never for a caller. */
#pragma once

#include "server/http/listener.h"

/* Before any thread starts, so that all of them leave these signals to gw_keep_running(). */
void gw_hold_signals(void);

/* Returns on SIGTERM or SIGINT. */
void gw_keep_running(gw_gateway *gateway, gw_listener *listener, int64_t regroup_every);
