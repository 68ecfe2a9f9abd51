/* A few numbers that describe a route as a whole, where the model sees one step at a time. Their sums over
 * all people take little budget, and the fillers are fitted to them. */
#pragma once

#include "mech/publish/clusters.h"

enum { TV_LAGS = 6, TV_SWAYS = 2 * TV_WAVES, TV_KIND_SIDE = 5, TV_KINDS = TV_KIND_SIDE * TV_KIND_SIDE };

/* The absolute values of each array sum to at most 1. */
typedef struct {
    /* How far it gets in one step, and how much farther in 2, 4, 8... This tells those who press on from
     * those who mill about. */
    double drift[TV_LAGS];
    /* Its mean position and slowest waves, east and north: the tide into town and out again. */
    double sway[TV_SWAYS];
    /* Its kind, by how far it ranges and how far out it lies, split between neighbouring kinds. A rare long
     * journey, which is lost among a day's many moves, has the day's whole weight here. */
    double kind[TV_KINDS];
} tv_day_shape;

tv_day_shape tv_day_shape_of(const tv_clusters *clusters, const tv_day *day);
