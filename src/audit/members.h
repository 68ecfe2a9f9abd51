/* What sets one member of a set of decoys or partners apart from the others. */
#pragma once

#include "audit/attacks.h"
#include "geo/point_index.h"

typedef enum {
    TV_TRAIT_BUSY,
    TV_TRAIT_ORDER,
    TV_TRAIT_SIZE,
    TV_TRAIT_APART,
    TV_TRAIT_OFF_CENTRE,
    TV_TRAIT_NEAREST,
    TV_TRAIT_SHARED,
    TV_TRAIT_POINTS,
    TV_TRAIT_LENGTH,
    TV_TRAIT_DETOUR,
    TV_TRAIT_START,
    TV_TRAIT_DURATION,
    TV_TRAIT_SPEED,
    TV_TRAIT_UNEVEN,
    TV_TRAIT_COUNT,
} tv_trait;

/* To follow "the member with the most". */
extern const char *const tv_trait_names[TV_TRAIT_COUNT];

typedef struct {
    double of[TV_TRAIT_COUNT];
} tv_traits;

/* A sample of the input's fixes: what anyone might know of where people go. */
typedef struct {
    tv_point_index index;
    uint32_t *owners;
} tv_traffic;

tv_status tv_sample_traffic(tv_scope *scope, const tv_dataset *input, tv_traffic *traffic);
/* Writes the traits of each member of the answer's set. The traffic of the answer's own person does not
 * count. */
tv_status tv_measure_members(tv_context *ctx, const tv_set_promise *promise, const tv_traffic *traffic,
                             tv_answer answer, tv_traits *members);
