/* Step 3, the model: the noisy habits made consistent, and days drawn from them. No data is read here. */
#pragma once

#include "mech/publish/habits.h"

typedef struct {
    const tv_clusters *clusters;
    const tv_habits *habits;
    tv_census census;
    /* From 0, where the noise of the habits is their main error, to 1, where the model's own form is. */
    double clarity;
    double visits[TV_MOST_CLUSTERS];
    double stay_odds[TV_MOST_CLUSTERS];                /* relative to the average cluster */
    double onward[TV_MOST_CLUSTERS][TV_MOST_CLUSTERS]; /* where a move from a cluster leads; sums to 1 */
    double *present;                                   /* [timestamp] */
    double (*presence)[TV_MOST_CLUSTERS];              /* [timestamp][cluster] */
    double (*actions)[TV_MOODS][TV_ACTIONS];           /* [timestamp], in people */
} tv_model;

/* Routes of timestamp_count bytes each. */
typedef struct {
    size_t count;
    uint8_t *clusters;
} tv_routes;

tv_status tv_fit_model(const tv_study *study, const tv_clusters *clusters, const tv_habits *habits,
                       tv_model *model);

/* Draws at least one day and at most `count`, none of them empty. */
tv_status tv_draw_days(tv_scope *scope, const tv_model *model, size_t count, tv_routes *days);
