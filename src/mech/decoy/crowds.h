/* Crowds: the history, split in balanced halves until each part holds a few like trips by several people. */
#pragma once

#include "mech/decoy/trace.h"

enum { TV_CROWD_PEOPLE = 5 }; /* at least */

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
    size_t trip_count, person_count;
    TV_VECTOR(tv_split) splits; /* the first is the root */
    TV_VECTOR(tv_crowd) crowds;
    size_t habitual_trips; /* in crowds that are worth too few independent ones */
} tv_crowds;

/* Lists the history's trips with their shapes. */
tv_status tv_crowds_gather(tv_scope *scope, const tv_table *history, tv_crowds *crowds);
/* Aims for crowds of `size` trips, and replaces any earlier ones. A part stays whole if a half would have too
 * few people. With `wide`, so does a part of like trips that is worth enough independent ones, if a half
 * would not be. */
tv_status tv_crowds_split(tv_scope *scope, tv_crowds *crowds, size_t size, bool wide);
