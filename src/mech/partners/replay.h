/* Plays recorded tracks through the gateway's steps: positions arrive, groups are renewed on a schedule, and
 * now and then each person asks a question. */
#pragma once

#include "mech/partners/groups.h"

typedef struct {
    const tv_blocks *blocks;
    const uint8_t *key;   /* picks the noise and the moments of asking, so that a replay repeats */
    int64_t update_every; /* between renewals of the groups */
    int64_t ask_one_in;   /* of this many such periods in which a person is seen, they ask in one */
} tv_replay_rules;

typedef struct {
    int64_t time;
    size_t first_cell; /* its bundle, in the replay's `cells` */
    uint32_t cell_count;
    /* What the provider does not see. */
    uint32_t person, own_cell, real_partners;
} tv_sent_question;

typedef struct {
    TV_VECTOR(tv_sent_question) questions; /* by time, and shuffled where that is equal */
    TV_VECTOR(tv_quad) cells;
} tv_replay;

tv_status tv_replay_table(tv_scope *scope, const tv_table *table, const tv_replay_rules *rules,
                          tv_replay *replay);
