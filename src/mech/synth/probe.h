/* What is measured of one trip. Real and synthetic trips go through these same functions, so whatever a
 * statistic does to a long or an odd trip, the fit does too. */
#pragma once

#include "base/calendar.h"
#include "mech/synth/canvas.h"
#include "tally/source.h"

enum {
    TV_HEADINGS = 4, /* east, north, west, south */
    TV_TRIP_ENDS = 2,
    TV_TRACE_MOST_STEPS = 160,
    TV_OCTAVES = 20,       /* of length from 1 m, and of a person's number of trips */
    TV_START_HOURS = 48,   /* those of a weekday, then those of a weekend day */
    TV_LENGTH_CLASSES = 4, /* within which speeds are measured */
    TV_SPEED_STEPS = 21,   /* half octaves, from TV_LEAST_SPEED */
    TV_DAY_PARTS = 8,
    TV_MOST_KNOTS = 64,
};
#define TV_LEAST_SPEED 0.25

/* A logistic distribution of the logarithm of a distance, which makes its ranks roughly even. */
typedef struct {
    double median, spread;
} tv_ruler;

static inline double tv_ruler_rank(tv_ruler ruler, double metres) {
    return 1 / (1 + powf((float)(ruler.median / (metres + 1e-3)), (float)(1 / ruler.spread)));
}

/* The public scales of the statistics. They come from earlier noisy answers. */
typedef struct {
    tv_canvas canvas;
    tv_norm norm;
    tv_ruler length, span;
    double usual_speed[TV_LENGTH_CLASSES]; /* in speed steps */
} tv_scales;

typedef struct {
    uint32_t cell;
    float weight;
} tv_entry;

typedef struct {
    double length, span, crow;   /* along the line, across its bounding box, and from end to end */
    uint32_t ends[TV_TRIP_ENDS]; /* places in a raster with a layer for each end */
    double speed;                /* in speed steps; this and the next are known for real trips only */
    int start_hour;
    size_t step_count;
    tv_entry steps[TV_TRACE_MOST_STEPS]; /* metres, at places in a raster with a layer for each heading */
} tv_trace;

/* Fills in the distances and the ends. */
void tv_trace_outline(const tv_scales *scales, tv_line line, tv_trace *trace);
/* Fills in the steps, after the outline. */
void tv_trace_steps(const tv_scales *scales, tv_line line, tv_trace *trace);
/* How far apart the steps of a trip of this length are. */
double tv_step_length(const tv_scales *scales, double length);

/* A straight stretch as even steps of equal weight. */
typedef struct {
    tv_xy first, stride;
    int count;
    uint32_t layer_start;
    double metres; /* of each step */
} tv_stretch;

static inline tv_stretch tv_stretch_of(const tv_canvas *canvas, tv_xy from, tv_xy to, double step_length) {
    double east = to.x - from.x, north = to.y - from.y, length = sqrt(east * east + north * north);
    uint32_t upright = fabs(north) > fabs(east), heading = upright + 2 * ((upright ? north : east) < 0);
    int count = TV_MAX((int)(length / step_length + 0.5), 1);
    double part = 1.0 / count;
    return (tv_stretch){tv_xy_between(from, to, part / 2),
                        {east * part, north * part},
                        count,
                        heading * (uint32_t)tv_canvas_pixels(canvas),
                        length * part};
}
static inline uint32_t tv_stretch_place(const tv_canvas *canvas, const tv_stretch *stretch, int step) {
    tv_xy point = {stretch->first.x + step * stretch->stride.x, stretch->first.y + step * stretch->stride.y};
    return stretch->layer_start + tv_canvas_pixel(canvas, point);
}

static inline int tv_length_class(const tv_scales *scales, double length) {
    return TV_MIN((int)(tv_ruler_rank(scales->length, length) * TV_LENGTH_CLASSES), TV_LENGTH_CLASSES - 1);
}

typedef enum {
    TV_PROBE_TRAVEL,     /* distance by place and heading */
    TV_PROBE_ENDS,       /* first and last points */
    TV_PROBE_PAIRS,      /* origin zone by destination zone */
    TV_PROBE_OCTAVES,    /* length, roughly */
    TV_PROBE_LENGTH,     /* these four share a trip between the two knots around its value */
    TV_PROBE_SPAN,       /* the diagonal of the bounding box */
    TV_PROBE_CROW,       /* from end to end */
    TV_PROBE_DIRECTNESS, /* the crow's distance over the length */
    TV_PROBE_START,      /* origin zone by start hour */
    TV_PROBE_SPEED,      /* length class by speed step */
    TV_PROBE_PACE,       /* part of the day by slower or faster than usual */
    TV_PROBE_TRIP_COUNT, /* of a person, in octaves */
    TV_PROBE_KINDS,
} tv_probe_kind;

/* A trip this many speed steps above the usual counts wholly as faster. */
#define TV_PACE_REACH 1.5

typedef struct {
    tv_probe_kind kind;
    uint32_t cell_count, zone_count;
} tv_probe;

/* Shares a weight of 1 between the two knots around `rank`, which runs from 0 to 1. */
size_t tv_between_knots(double rank, uint32_t first, uint32_t knots, tv_entry *entries);

/* Writes a trip's weights, whose norm is about 1, and gives their number. `cell_of` maps the places of a
 * raster to cells or zones. `entries` has room for TV_TRACE_MOST_STEPS. */
size_t tv_probe_trace(const tv_scales *scales, const tv_probe *probe, const uint16_t *cell_of,
                      const tv_trace *trace, tv_entry *entries);
