/* The search for one subject's most telling facts, for any number of known places and any tolerance. */
#pragma once

#include "audit/subject.h"

typedef struct {
    tv_context *ctx;
    const tv_visits *visits;
    tv_risk_settings settings;
} tv_search_space;

/* Each finds the exact counts of some attacks, or sets `cut_short`. */
tv_status tv_search_locations(const tv_search_space *cells,
                              tv_subject *subject); /* unique, plain, sequence */
tv_status tv_search_weights(const tv_search_space *cells, tv_subject *subject);
tv_status tv_search_hours(const tv_search_space *hours, tv_subject *subject);

/* Tries only a few likely facts, and sets the count to 1 where those fit nobody else. */
tv_status tv_glance_at_hours(const tv_search_space *hours, tv_subject *subject);
