/* The risk in the input itself, were it handed out with nothing but the ids removed. */
#pragma once

#include "audit/risks.h"

/* With `per_person`, which may be NULL, everyone is assessed; else a sample of a large crowd. */
tv_status tv_assess_exposure(tv_scope *scope, const tv_dataset *input, tv_risk_settings settings,
                             json_t **json, tv_sheet *per_person);
