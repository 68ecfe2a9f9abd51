/* An audit's figures in words, for a terminal. */
#pragma once

#include "base/json.h"

void tv_summarise_audit(tv_text *text, const json_t *audit);
