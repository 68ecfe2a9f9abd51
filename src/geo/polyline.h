/* Lines on a flat map. Every line has at least one point. */
#pragma once

#include <stddef.h>

#include "geo/plane.h"

typedef struct {
    const tv_xy *points;
    size_t count;
} tv_line;

static inline tv_xy tv_xy_between(tv_xy a, tv_xy b, double fraction) {
    return (tv_xy){a.x + (b.x - a.x) * fraction, a.y + (b.y - a.y) * fraction};
}
/* How far from `a` to `b`, from 0 to 1, the segment comes closest to `point`. */
static inline double tv_segment_fraction(tv_xy a, tv_xy b, tv_xy point) {
    double dot = (point.x - a.x) * (b.x - a.x) + (point.y - a.y) * (b.y - a.y);
    double squared = tv_xy_squared_distance(a, b);
    return dot <= 0 ? 0 : dot >= squared ? 1 : dot / squared;
}
static inline double tv_segment_squared_distance(tv_xy a, tv_xy b, tv_xy point) {
    return tv_xy_squared_distance(tv_xy_between(a, b, tv_segment_fraction(a, b, point)), point);
}

double tv_line_length(tv_line line);
/* Writes `count` points, at least two, evenly spaced along the line from its first point to its last. */
void tv_line_resample(tv_line line, size_t count, tv_xy *samples);
/* Douglas-Peucker: writes the indices of the points to keep, in order and with both ends, so that no other
 * point is more than `tolerance` off. `kept` has room for all the points. Gives their number. */
size_t tv_line_simplify(tv_line line, double tolerance, size_t *kept);

/* A spot on a line is a fractional index: 2.5 is halfway from point 2 to point 3. */
tv_xy tv_line_at(tv_line line, double spot);
/* The spot closest to `point`, at `from` or later. */
double tv_line_closest(tv_line line, double from, tv_xy point);
/* From `point` to the closest spot. */
double tv_line_distance(tv_line line, tv_xy point);
