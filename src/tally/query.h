/* A public question for one pass over the data. */
#pragma once

#include "tally/tally.h"

typedef enum {
    TV_CLIP,   /* a unit whose norm is above the bound is scaled down to it */
    TV_SPREAD, /* every unit that has any weight is scaled so that the absolute weights sum to the bound */
    TV_FILL,   /* every unit that has any weight is scaled, up or down, so that its norm is the bound */
} tv_scaling;

typedef struct {
    const char *name; /* for the receipt */
    /* Of the release's whole budget. A statistic with 0 is scratch for the tally, and is not measured. */
    double share;
    /* On one unit's weights, in the session's norm: L1 with Laplace noise, L2 with Gaussian. */
    double bound;
    tv_scaling scaling;

    size_t cell_count; /* a dense statistic gets noise in every cell */

    /* A sparse statistic has keys of this many bytes instead, and lists those whose noisy weight clears a
     * threshold, which costs delta. */
    size_t key_size;
    size_t most_keys;   /* a unit keeps its heaviest keys only */
    double key_cap;     /* on one unit's weight in one key; 0 is the bound */
    double delta_share; /* of the release's whole delta */
} tv_statistic;

/* A plan is one block of bytes with no pointer in it, so that it can be sent to other machines. Arrays of
 * varying length follow its first struct, which holds their offsets. */
typedef struct {
    const tv_tally *tally;
    const void *plan;
    size_t plan_size;
    const tv_statistic *statistics;
    size_t statistic_count;
} tv_query;

/* Appends an aligned part to a plan, and gives its offset. */
static inline size_t tv_plan_append(tv_text *plan, const void *part, size_t size) {
    static const char padding[sizeof(max_align_t)];
    tv_text_append(plan, padding, -plan->size % _Alignof(max_align_t));
    size_t offset = plan->size;
    tv_text_append(plan, part, size);
    return offset;
}
static inline const void *tv_plan_part(const void *plan, size_t offset) {
    return (const char *)plan + offset;
}
