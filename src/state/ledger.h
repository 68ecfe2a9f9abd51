/* What each data set has spent, for persons and for trips. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *dataset, *mechanism;
    const char *unit; /* "person" or "trip" add up to the limit; "place" is listed apart and has none */
    double epsilon, delta;
} tv_charge;

/* Records the charge durably, or gives TV_REFUSED where it would pass the limit. */
tv_status tv_ledger_charge(tv_context *ctx, const char *state, const tv_charge *charge);
tv_status tv_ledger_set_limit(tv_context *ctx, const char *state, const char *dataset, double epsilon);
/* What `budget --json` prints. */
tv_status tv_ledger_statement(tv_scope *scope, const char *state, const char *dataset, json_t **statement);
