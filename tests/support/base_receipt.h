/* The receipt of a base method, which claims what the real mechanism does so that the audit can refute it. */
#pragma once

#include "release/result.h"

/* Takes `figures` over; they serve as the guarantee and as the settings. */
tv_status base_add_receipt(tv_result *result, const char *mechanism, const char *unit, json_t *figures);
