/* What one attack on a release came to. */
#pragma once

#include "audit/share.h"

typedef enum {
    TV_FOUND_IDS,
    TV_FOUND_NUMBERS,
    TV_FOUND_COPIES,
    TV_FOUND_POSITIONS,
    TV_FOUND_FIXES,
    TV_FOUND_RECORDS,
    TV_FOUND_JOURNEYS,
    TV_FOUND_SHAPES,
    TV_FOUND_HOMES,
    TV_FOUND_LONE_PEOPLE,
    TV_FOUND_LONE_FLOWS,
    TV_FOUND_LONE_HABITS,
    TV_FOUND_SMALL_SETS,
    TV_FOUND_REAL_MEMBERS,
    TV_FOUND_CLOSE_RECORDS,
    TV_FOUND_UNMOVED_PLACES,
    TV_FOUND_AVERAGED_VISITS,
    TV_FOUND_AVERAGED_FRIENDS,
    TV_FOUND_ANSWERS,
    TV_FINDING_KINDS,
} tv_finding_kind;

typedef struct {
    tv_finding_kind kind;
    tv_share found;
    double baseline; /* what chance, the crowd alone or the promise would give */
    bool beats_baseline;
    const char *detail; /* may be NULL */
    const char *file;
    double conceded; /* a share that the receipt owns up to */
} tv_finding;
typedef TV_VECTOR(tv_finding) tv_findings;

static inline bool tv_is_leak(const tv_finding *finding) {
    return finding->beats_baseline && tv_share_value(finding->found) > finding->conceded;
}

/* Chance alone links a fair share of loose matches, and that share differs between honest files. So these
 * must lie above their baseline by a margin, as well as by more than luck. */
tv_finding tv_loose_finding(tv_finding_kind kind, tv_share found, tv_share control);
tv_finding tv_finding_by_chance(tv_finding_kind kind, tv_share found, double chance, double margin);
/* For matches that chance seldom makes: three times the control's rate is enough. `independent` is the number
 * of hits that do not follow from one another. */
tv_finding tv_rare_finding(tv_finding_kind kind, tv_share found, size_t independent, tv_share control);

/* Appends a sentence such as "97% of the trips have the shape of one person's trip; the crowd alone gives
 * 1%." */
void tv_describe_finding(tv_text *text, const tv_finding *finding);
json_t *tv_finding_json(const tv_finding *finding);
/* Appends a share as a percentage; only all is 100%, and only none is 0%. */
void tv_put_percent(tv_text *text, double share);
