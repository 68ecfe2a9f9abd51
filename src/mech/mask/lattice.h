/* The exponential mechanism, with score minus distance, over all whole metres of earth-centred space. */
#pragma once

#include "geo/sphere.h"
#include "noise/entropy.h"

/* A point of the lattice, or a step between two. */
typedef struct {
    int32_t x, y, z;
} tv_node;

/* Distances and scales are counted in these, rounded up. */
enum { TV_LATTICE_TICKS_PER_METRE = 256 };
/* What rounding adds to a distance in the guarantee: the lattice's diagonal, and one tick. */
#define TV_LATTICE_SLACK 1.74
#define TV_LATTICE_WIDEST_SCALE 1e5 /* metres */
/* The mean shift along the ground, in scales. */
#define TV_LATTICE_MEAN_SHIFT (3 * M_PI / 4)

/* The scale radius / epsilon in ticks. It must be no wider than the widest. */
static inline uint32_t tv_lattice_scale(double radius, double epsilon) {
    return (uint32_t)ceil(radius / epsilon * TV_LATTICE_TICKS_PER_METRE);
}
static inline tv_node tv_node_near(tv_xyz point) {
    return (tv_node){(int32_t)lrint(point.x), (int32_t)lrint(point.y), (int32_t)lrint(point.z)};
}
static inline tv_node tv_node_sum(tv_node a, tv_node b) {
    return (tv_node){a.x + b.x, a.y + b.y, a.z + b.z};
}
static inline tv_position tv_position_of_node(tv_node node) {
    return tv_position_of_xyz((tv_xyz){node.x, node.y, node.z});
}

/* A step, with probability exactly proportional to exp(-length / scale), both in ticks. */
tv_node tv_lattice_step(tv_entropy *entropy, uint32_t scale);
