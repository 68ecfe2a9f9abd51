/* Weighted k-means on a plane. It protects nobody by itself: give it points that are noisy or public. */
#pragma once

#include "base/scope.h"
#include "geo/plane.h"

typedef struct {
    tv_xy at;
    double weight; /* above 0 */
} tv_weighted_point;

/* Finds up to *centre_count centres, and sets it to how many there are: fewer where one more would lie within
 * `least_gap` of another. The same points always give the same centres. */
tv_status tv_kmeans(tv_context *ctx, const tv_weighted_point *points, size_t point_count, double least_gap,
                    tv_xy *centres, size_t *centre_count);

/* Lloyd's iteration from the given centres, for at most `rounds`. A centre that attracts no point stays. */
tv_status tv_kmeans_refine(tv_context *ctx, const tv_weighted_point *points, size_t point_count, int rounds,
                           tv_xy *centres, size_t centre_count);

/* The first of the nearest of `count` centres, which are given as columns. */
size_t tv_nearest_centre(const float *x, const float *y, size_t count, tv_xy point);
