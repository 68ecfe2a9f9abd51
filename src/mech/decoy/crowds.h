/* Crowds: the history, split in balanced halves until each part holds a few like trips by several people. */
#pragma once

#include "mech/decoy/trace.h"

/* A branch is the number of a split, or this bit and the number of a crowd. */
#define TV_IS_CROWD (UINT32_C(1) << 31)

/* A plane through the space of shapes. Every possible trip lies on one side of it. */
typedef struct {
    float direction[TV_SHAPE_SIZE];
    double threshold;
    uint32_t branches[2];
} tv_split;

uint32_t tv_split_branch(const tv_split *split, const tv_shape *shape);

typedef struct {
    tv_shape shape;
    uint32_t trip, person;
} tv_past_trip;

tv_shape tv_mean_shape(const tv_past_trip *trips, size_t count);

typedef struct {
    size_t begin, end;
} tv_crowd;

typedef struct {
    tv_past_trip *trips; /* crowd by crowd, with like crowds close together */
    size_t trip_count;
    TV_VECTOR(tv_split) splits; /* the first is the root */
    TV_VECTOR(tv_crowd) crowds;
} tv_crowds;

/* Lists the history's trips with their shapes. */
tv_status tv_crowds_gather(tv_scope *scope, const tv_table *history, tv_crowds *crowds);
/* Aims for `wanted` crowds of equal size, and leaves whole any part whose halves would have too few people.
 */
tv_status tv_crowds_split(tv_scope *scope, tv_crowds *crowds, size_t wanted, size_t least_people);
