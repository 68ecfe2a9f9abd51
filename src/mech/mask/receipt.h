/* What a masked release promises. It is never handed the true visits. */
#pragma once

#include "base/json.h"
#include "mech/mask/mask.h"

tv_status tv_mask_receipt(tv_scope *scope, const tv_mask_settings *settings, bool tracks,
                          const tv_masked_visits *masked, json_t **receipt);
