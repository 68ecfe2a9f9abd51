/* Transforms of rows of numbers. */
#pragma once

#include "base/scope.h"

/* Takes noise out of `count` series of `length` values that lie one after another. Each keeps its mean, and
 * those rhythms that stand out from noise of this deviation. */
tv_status tv_smooth(tv_context *ctx, double *series, size_t count, size_t length, double deviation);

/* The integer Haar transform of a power of two of values. Coefficient 0 is the total; coefficient i is the
 * left half minus the right half of node i of a binary tree in which node 1 is the root. */
void tv_haar(const double *values, size_t size, double *coefficients);
void tv_haar_inverse(const double *coefficients, size_t size, double *values);
/* How many values a coefficient spans. */
size_t tv_haar_span(size_t coefficient, size_t size);

/* Isotonic regression in place: the nearest values that never fall. */
tv_status tv_isotonic(tv_context *ctx, double *values, size_t count);
