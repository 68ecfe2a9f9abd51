/* Counts of trips between zones. */
#pragma once

#include "audit/attacks.h"
#include "audit/use.h"

/* `path` is a table of flows with zones.geojson beside it. `epsilon` is what its receipt claims, or 0. The
 * uses get the input's flows and the table's, both between the middles of the zones. */
tv_status tv_attack_flows(tv_evidence *evidence, const char *path, double epsilon, tv_use *real,
                          tv_use *released);
