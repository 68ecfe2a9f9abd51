/* A subject is a person whose risks are being found. */
#pragma once

#include "audit/risks.h"
#include "audit/visits.h"

#define TV_NO_PLACES ((uint32_t[TV_MOST_KNOWN]){TV_NONE, TV_NONE, TV_NONE, TV_NONE, TV_NONE})

typedef struct {
    uint32_t person;
    uint32_t telling[TV_MOST_KNOWN]; /* the cells that were rarest together, then TV_NONE */
    tv_risks *risks;
} tv_subject;

typedef struct {
    tv_subject **items;
    size_t count;
} tv_subjects;

/* The two places with the most fixes; among equals, the one further south, and then further west. The second
 * is the first again for someone with only one. */
static inline void tv_favourites_of(const tv_visitor *visitor, uint32_t places[2]) {
    tv_visit first = {0}, second = {0};
    for (const tv_visit *visit = visitor->visits; visit < visitor->visits + visitor->count; visit++) {
        if (visit->times > first.times)
            second = first, first = *visit;
        else if (visit->times > second.times)
            second = *visit;
    }
    places[0] = first.place, places[1] = second.times ? second.place : first.place;
}

static inline bool tv_counts_weights(tv_risk_kind kind) {
    return kind == TV_RISK_FREQUENCY || kind == TV_RISK_PROBABILITY || kind == TV_RISK_PROPORTION;
}
