/* Trips in the three forms of bounded size that the mechanism works with. */
#pragma once

#include "geo/polyline.h"
#include "table/table.h"

enum { TV_TRACE_POINTS = 192, TV_SAMPLES = 32, TV_SHAPE_POINTS = 8, TV_SHAPE_SIZE = 3 * TV_SHAPE_POINTS };

/* A simplified trip on a flat map. */
typedef struct {
    size_t count;
    tv_xy points[TV_TRACE_POINTS];
    double metres[TV_TRACE_POINTS], seconds[TV_TRACE_POINTS]; /* since the first point */
} tv_trace;

/* The tolerance grows if too many points would be left. */
void tv_trace_of(tv_track trip, const tv_plane *plane, double tolerance, tv_trace *trace);
static inline tv_line tv_trace_line(const tv_trace *trace) {
    return (tv_line){trace->points, trace->count};
}
static inline double tv_trace_length(const tv_trace *trace) {
    return trace->metres[trace->count - 1];
}
/* `values` is the trace's metres or seconds. */
double tv_trace_value(const tv_trace *trace, const double *values, double spot);
double tv_trace_spot(const tv_trace *trace, double metres);
/* Writes the points from one spot to a later one, at most two more than the trace has. Gives their number. */
size_t tv_trace_cut(const tv_trace *trace, double from, double to, tv_xy *points);

/* Evenly spaced points, laid out for vector instructions. */
typedef struct {
    float x[TV_SAMPLES], y[TV_SAMPLES];
} tv_samples;

tv_samples tv_samples_of(tv_line line);
/* Writes each sample's distance from the line, and gives their mean. */
float tv_sample_gaps(const tv_samples *samples, tv_line line, float gaps[TV_SAMPLES]);

/* Evenly spaced points from start to end, in earth-centred metres, so that a history may span the globe. */
typedef struct {
    float values[TV_SHAPE_SIZE];
} tv_shape;

tv_shape tv_shape_of(tv_track trip);
/* The root mean square of the distances between matching points. */
float tv_shape_distance(const tv_shape *a, const tv_shape *b);
/* Whether a route is of any use in place of a trip: within `reach` of it, and close for the length of both.
 */
bool tv_stands_in(const tv_shape *route, float reach, const tv_shape *trip);
