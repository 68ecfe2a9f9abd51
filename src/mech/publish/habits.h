/* Step 3, the measurements: how people move between clusters, and the routes that many took exactly. */
#pragma once

#include "mech/publish/shape.h"

/* What the model remembers of a day so far. A base is the first cluster of the day, which is often home. */
typedef enum { TV_UNSEEN, TV_GONE, TV_APPEARED, TV_AT_BASE, TV_ARRIVED, TV_SETTLED, TV_MOODS } tv_mood;
/* How someone gets to the next timestamp. To appear anywhere but at the base is to move. */
typedef enum { TV_VANISH, TV_STAY, TV_RETURN, TV_MOVE, TV_ACTIONS } tv_action;

typedef struct {
    uint8_t mood, cluster, base;
} tv_walker;

#define TV_NEW_WALKER ((tv_walker){TV_UNSEEN, TV_ABSENT, TV_ABSENT})

static inline tv_action tv_walk_to(tv_walker *walker, uint8_t next) {
    tv_action action = next == TV_ABSENT         ? TV_VANISH
                       : next == walker->cluster ? TV_STAY
                       : next == walker->base    ? TV_RETURN
                                                 : TV_MOVE;
    if (walker->base == TV_ABSENT) walker->base = next;
    walker->mood = next == TV_ABSENT              ? (walker->base == TV_ABSENT ? TV_UNSEEN : TV_GONE)
                   : walker->cluster == TV_ABSENT ? TV_APPEARED
                   : next == walker->base         ? TV_AT_BASE
                   : action == TV_STAY            ? TV_SETTLED
                                                  : TV_ARRIVED;
    walker->cluster = next;
    return action;
}

/* Each is a number of people, summed over the timestamps unless it has one. */
typedef struct {
    tv_noisy visits;             /* [cluster][came, stayed] */
    tv_noisy presence;           /* [timestamp][district] */
    tv_noisy actions;            /* [mood][action][timestamp]; staying absent is not counted */
    tv_noisy bands;              /* [band] of each change of cluster */
    tv_noisy links;              /* [district][district] of each TV_MOVE */
    tv_noisy drift, sway, kinds; /* see tv_day_shape */
    tv_noisy taken;              /* the routes that cleared the threshold; none at delta 0 */
} tv_habits;

/* Where people are very many, one in so many is enough for the grid and the habits. */
uint64_t tv_habits_one_in(const tv_study *study);
/* Chooses the numbers of clusters and districts that the habits will be able to tell apart. */
void tv_habits_resolution(const tv_study *study, size_t *clusters, size_t *districts);
tv_status tv_measure_habits(const tv_study *study, const tv_clusters *clusters, tv_habits *habits);

extern const tv_tally tv_publish_habits_tally;
