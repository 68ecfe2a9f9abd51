/* The attacks of Pellungrini, Pappalardo, Pratesi and Monreale (2017). Each supposes that someone knows a few
 * facts about a person. The risk is 1 over the number of people who fit the most telling facts of that kind.
 */
#pragma once

#include "audit/unicity.h"

typedef enum {
    TV_RISK_UNIQUE_LOCATION, /* distinct places */
    TV_RISK_LOCATION,        /* the places of some fixes, repeats included */
    TV_RISK_SEQUENCE,        /* those, in their order */
    TV_RISK_LOCATION_TIME,   /* those, each with its hour */
    TV_RISK_FREQUENCY,       /* distinct places, each with its number of fixes */
    TV_RISK_PROBABILITY,     /* distinct places, each with its share of the fixes */
    TV_RISK_PROPORTION,      /* distinct places, and the ratios of their numbers of fixes */
    TV_RISK_HOME_WORK,       /* the two places with the most fixes */
    TV_RISK_COUNT,
} tv_risk_kind;

typedef struct {
    int64_t known; /* from 1 to TV_MOST_KNOWN */
    double cell;   /* metres; 0 takes positions as they are */
    double tolerance;
} tv_risk_settings;

typedef struct {
    uint32_t fewest[TV_RISK_COUNT]; /* people who fit, this one included */
    bool cut_short;                 /* a search was too long to finish, so a risk may be higher */
} tv_risks;

/* risks[i] is that of people[i], against everyone in the data set. */
tv_status tv_assess_risks(tv_context *ctx, const tv_dataset *dataset, tv_risk_settings settings,
                          const size_t *people, size_t count, tv_risks *risks);
