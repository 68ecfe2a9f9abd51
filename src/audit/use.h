/* What a table is good for: where its trips run, between which parts of town, how far, and when. */
#pragma once

#include "audit/dataset.h"
#include "base/json.h"
#include "geo/plane.h"

enum {
    TV_USE_SIDE = 48, /* cells */
    TV_USE_CELLS = TV_USE_SIDE * TV_USE_SIDE,
    TV_USE_ZONE_SIDE = 8, /* zones */
    TV_USE_ZONES = TV_USE_ZONE_SIDE * TV_USE_ZONE_SIDE,
    TV_USE_LENGTHS = 10,
};

/* A square over the bulk of the input's fixes. */
typedef struct {
    tv_plane plane;
    tv_xy corner; /* south-west */
    double cell;  /* metres */
    const tv_zone *zone;
} tv_use_frame;

/* Sums of weights. The last cell and the last zone are all that lies outside the frame. */
typedef struct {
    const tv_use_frame *frame;
    bool ends_only; /* the way between a trip's ends is not known */
    double density[TV_USE_CELLS + 1], zone_density[TV_USE_ZONES + 1];
    double flows[(TV_USE_ZONES + 1) * (TV_USE_ZONES + 1)];
    double lengths[TV_USE_LENGTHS], hours[24];
} tv_use;

tv_status tv_frame_use(tv_context *ctx, const tv_dataset *input, const tv_zone *zone, tv_use_frame *frame);
tv_status tv_use_new(tv_scope *scope, const tv_use_frame *frame, bool ends_only, tv_use **use);
/* The trip's end may be TV_NO_TIME. */
void tv_use_add(tv_use *use, const tv_sketch *trip, double weight);
tv_status tv_use_add_all(tv_context *ctx, tv_use *use, const tv_sketches *trips);

/* For each of density, zone_density, flows, lengths and hours, the share of the weight that the two have in
 * common, or null. */
json_t *tv_use_figures(const tv_use *real, const tv_use *released);
/* The four distributions, for maps and charts. */
json_t *tv_use_picture(const tv_use *use);

/* What noise would do to the input's main tables, at several values of epsilon. */
json_t *tv_outlook_json(const tv_dataset *input, const tv_use *real);
