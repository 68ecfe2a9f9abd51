/* Empirical Bayes for noisy counts. Cells that a model expects to be alike form a class. The spread of true
 * counts within each class is learnt from its noisy ones, and then weighed against each cell's own. */
#pragma once

#include "base/scope.h"

typedef struct {
    size_t count;
    const double *noisy;
    const float *expected; /* not negative, and not learnt from `noisy` */
    double deviation;
    bool gaussian; /* else Laplace */
    /* How far off the model is taken to be until the counts say otherwise: 0.3 is about a factor of 1.5. */
    double doubt;
} tv_evidence;

/* The median, and the ends of a 95% interval. */
typedef struct {
    double value, low, high;
} tv_estimate;

typedef struct tv_shrinker tv_shrinker;

/* The shrinker keeps the evidence's pointers. */
tv_status tv_shrinker_fit(tv_scope *scope, tv_evidence evidence, const tv_shrinker **shrinker);
tv_estimate tv_shrink(const tv_shrinker *shrinker, size_t cell);
