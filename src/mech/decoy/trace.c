#include "mech/decoy/trace.h"

#include "base/calendar.h"

enum { MOST_FIXES = 2048 };
/* Above GPS jitter, which would otherwise count as way travelled while standing still. */
static const double SHAPE_TOLERANCE = 30;
/* How far off a stand-in may be: in metres, or as a share of the length where that is more. */
static const float USEFUL_DISTANCE = 1500, USEFUL_SHARE = 0.75F;

void tv_trace_of(tv_track trip, const tv_plane *plane, double tolerance, tv_trace *trace) {
    tv_xy points[MOST_FIXES];
    size_t fix[MOST_FIXES], kept[MOST_FIXES], count = TV_MIN(trip.count, MOST_FIXES);
    for (size_t i = 0; i < count; i++) {
        fix[i] = count == trip.count ? i : i * (trip.count - 1) / (MOST_FIXES - 1);
        points[i] = tv_project(plane, trip.position[fix[i]]);
    }
    while ((trace->count = tv_line_simplify((tv_line){points, count}, tolerance, kept)) > TV_TRACE_POINTS)
        tolerance *= 2;
    for (size_t i = 0; i < trace->count; i++) {
        trace->points[i] = points[kept[i]];
        trace->metres[i] =
            i ? trace->metres[i - 1] + tv_xy_distance(trace->points[i - 1], trace->points[i]) : 0;
        trace->seconds[i] = (double)(trip.time[fix[kept[i]]] - trip.time[0]) / TV_SECOND;
    }
}

double tv_trace_value(const tv_trace *trace, const double *values, double spot) {
    size_t i = (size_t)spot;
    return i + 1 < trace->count ? values[i] + (values[i + 1] - values[i]) * (spot - (double)i)
                                : values[trace->count - 1];
}

double tv_trace_spot(const tv_trace *trace, double metres) {
    if (metres <= 0) return 0;
    for (size_t i = 1; i < trace->count; i++)
        if (trace->metres[i] > metres)
            return (double)i - (trace->metres[i] - metres) / (trace->metres[i] - trace->metres[i - 1]);
    return (double)(trace->count - 1);
}

size_t tv_trace_cut(const tv_trace *trace, double from, double to, tv_xy *points) {
    size_t count = 0;
    points[count++] = tv_line_at(tv_trace_line(trace), from);
    for (size_t i = (size_t)from + 1; (double)i < to; i++) points[count++] = trace->points[i];
    points[count++] = tv_line_at(tv_trace_line(trace), to);
    return count;
}

tv_samples tv_samples_of(tv_line line) {
    tv_xy points[TV_SAMPLES];
    tv_samples samples;
    tv_line_resample(line, TV_SAMPLES, points);
    for (size_t i = 0; i < TV_SAMPLES; i++)
        samples.x[i] = (float)points[i].x, samples.y[i] = (float)points[i].y;
    return samples;
}

TV_VECTORISED float tv_sample_gaps(const tv_samples *samples, tv_line line, float gaps[TV_SAMPLES]) {
    float least[TV_SAMPLES];
    for (size_t i = 0; i < TV_SAMPLES; i++) least[i] = INFINITY;
    for (size_t s = 0; s == 0 || s + 1 < line.count; s++) {
        tv_xy from = line.points[s], to = line.points[s + (line.count > 1)];
        float x = (float)from.x, y = (float)from.y, east = (float)(to.x - from.x),
              north = (float)(to.y - from.y);
        float inverse = 1 / (east * east + north * north + 1e-6F);
#pragma omp simd
        for (size_t i = 0; i < TV_SAMPLES; i++) {
            float dx = samples->x[i] - x, dy = samples->y[i] - y, part = (dx * east + dy * north) * inverse;
            part = part < 0 ? 0 : part;
            part = part > 1 ? 1 : part;
            dx -= part * east, dy -= part * north;
            float squared = dx * dx + dy * dy;
            least[i] = squared < least[i] ? squared : least[i];
        }
    }
    float sum = 0;
#pragma omp simd
    for (size_t i = 0; i < TV_SAMPLES; i++) gaps[i] = sqrtf(least[i]);
    for (size_t i = 0; i < TV_SAMPLES; i++) sum += gaps[i];
    return sum / TV_SAMPLES;
}

tv_shape tv_shape_of(tv_track trip) {
    tv_plane plane = tv_plane_at(trip.position[0]);
    tv_trace trace;
    tv_xy points[TV_SHAPE_POINTS];
    tv_shape shape;
    tv_trace_of(trip, &plane, SHAPE_TOLERANCE, &trace);
    tv_line_resample(tv_trace_line(&trace), TV_SHAPE_POINTS, points);
    for (size_t i = 0; i < TV_SHAPE_POINTS; i++) {
        tv_xyz point = tv_xyz_of(tv_unproject(&plane, points[i]));
        float *values = shape.values + 3 * i;
        values[0] = (float)point.x, values[1] = (float)point.y, values[2] = (float)point.z;
    }
    return shape;
}

float tv_shape_distance(const tv_shape *a, const tv_shape *b) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < TV_SHAPE_SIZE; i++)
        sum += (a->values[i] - b->values[i]) * (a->values[i] - b->values[i]);
    return sqrtf(sum / TV_SHAPE_POINTS);
}

static float length_of(const tv_shape *shape) {
    float length = 0;
    for (const float *at = shape->values; at + 3 < shape->values + TV_SHAPE_SIZE; at += 3) {
        float x = at[3] - at[0], y = at[4] - at[1], z = at[5] - at[2];
        length += sqrtf(x * x + y * y + z * z);
    }
    return length;
}

bool tv_stands_in(const tv_shape *route, float reach, const tv_shape *trip) {
    float distance = tv_shape_distance(route, trip);
    return distance <= reach && (distance <= USEFUL_DISTANCE ||
                                 distance <= USEFUL_SHARE * fminf(length_of(route), length_of(trip)));
}
