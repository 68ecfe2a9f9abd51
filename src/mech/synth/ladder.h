/* A smooth raster, written as a sum of ever coarser ones. Each rung halves one axis of the one before, and
 * its terms have a normal prior around 0. */
#pragma once

#include "base/scope.h"

enum { TV_MOST_RUNGS = 17 };

typedef struct {
    int size[2];
    int halved;      /* the axis that the next rung halves */
    float precision; /* of the prior */
    float *term, *speed, *step, *buffer;
} tv_rung;

typedef struct {
    int rung_count;
    tv_rung rungs[TV_MOST_RUNGS];
} tv_ladder;

typedef struct {
    int axis, lead;  /* this axis is halved `lead` times before the other begins, which draws features out
                        along it */
    double spread;   /* of the terms of the finest rungs */
    double widening; /* of that spread, with each rung */
} tv_ladder_shape;

tv_status tv_ladder_new(tv_scope *scope, int side, tv_ladder_shape shape, tv_ladder *ladder);

/* The raster through which the three calls below give and take values. */
static inline float *tv_ladder_raster(const tv_ladder *ladder) {
    return ladder->rungs[0].buffer;
}
/* Gives the sum of all rungs. */
void tv_ladder_sum(tv_ladder *ladder);
/* Takes a bound on the curvature of a loss at each pixel, and sets the size of each term's steps. */
void tv_ladder_set_steps(tv_ladder *ladder);
/* Takes the downhill slope of the loss at each pixel, and moves the terms. Gives their own loss under the
 * prior. */
double tv_ladder_descend(tv_ladder *ladder, float rate, float momentum);
