/* Times from text. */
#pragma once

#include "base/calendar.h"
#include "base/text.h"

/* One ISO 8601 or epoch time, as in an option or a request. One with no offset is taken in `zone`. */
bool tv_parse_instant(tv_span text, const tv_zone *zone, int64_t *time);
