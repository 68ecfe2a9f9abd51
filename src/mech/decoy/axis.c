#include "mech/decoy/axis.h"

enum { MOST_SAMPLED = 512, POWER_STEPS = 6 };
static const float ALONG_BETWEEN = 0.35F, ALONG_AT_ENDS = 0.6F, WEIGHT_OF_ENDS = 0.55F;

static float dot(const float *a, const float *b) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < TV_SHAPE_SIZE; i++) sum += a[i] * b[i];
    return sum;
}

static void normalise(float *vector) {
    float scale = 1 / (sqrtf(dot(vector, vector)) + 1e-9F);
    for (size_t i = 0; i < TV_SHAPE_SIZE; i++) vector[i] *= scale;
}

/* What a split sees of the difference between two shapes: at each point, all that lies across the way, and a
 * share of what lies along it. A trip that goes further on the same street is closer than one on the next. */
typedef struct {
    float counts[TV_SHAPE_POINTS], along[TV_SHAPE_SIZE];
} lens;

static lens lens_for(const float *centre, tv_aspect points) {
    lens made;
    for (size_t p = 0; p < TV_SHAPE_POINTS; p++) {
        bool end = !p || p + 1 == TV_SHAPE_POINTS;
        const float *from = centre + 3 * (p - (p > 0)), *to = centre + 3 * (p + (p + 1 < TV_SHAPE_POINTS));
        float x = to[0] - from[0], y = to[1] - from[1], z = to[2] - from[2];
        float scale = points == TV_BY_SHAPE
                          ? sqrtf((1 - (end ? ALONG_AT_ENDS : ALONG_BETWEEN)) / (x * x + y * y + z * z + 1))
                          : 0;
        made.counts[p] = (float)(points >> p & 1) * (end ? WEIGHT_OF_ENDS : 1);
        made.along[3 * p] = x * scale, made.along[3 * p + 1] = y * scale, made.along[3 * p + 2] = z * scale;
    }
    return made;
}

static void look_through(const lens *view, float *vector) {
    for (size_t p = 0; p < TV_SHAPE_POINTS; p++, vector += 3) {
        const float *way = view->along + 3 * p;
        float along = vector[0] * way[0] + vector[1] * way[1] + vector[2] * way[2];
        for (size_t i = 0; i < 3; i++) vector[i] = (vector[i] - along * way[i]) * view->counts[p];
    }
}

/* The principal axis, by power iteration. Trips pull by their direction alone, so that strays do not set it.
 */
void tv_find_main_axis(const tv_past_trip *trips, size_t count, tv_aspect points, float axis[TV_SHAPE_SIZE]) {
    tv_shape offsets[MOST_SAMPLED];
    size_t sampled = TV_MIN(count, MOST_SAMPLED);
    tv_shape centre = tv_mean_shape(trips, count);
    lens view = lens_for(centre.values, points);
    float farthest = -1;
    for (size_t t = 0; t < sampled; t++) {
        float *offset = offsets[t].values;
        for (size_t i = 0; i < TV_SHAPE_SIZE; i++)
            offset[i] = trips[t * count / sampled].shape.values[i] - centre.values[i];
        look_through(&view, offset);
        float away = dot(offset, offset);
        if (away > farthest) farthest = away, memcpy(axis, offset, sizeof offsets[t]);
        float shrink = 1 / sqrtf(away + 1);
        for (size_t i = 0; i < TV_SHAPE_SIZE; i++) offset[i] *= shrink;
    }
    for (int step = 0; step < POWER_STEPS; step++) {
        float next[TV_SHAPE_SIZE] = {0};
        normalise(axis);
        for (size_t t = 0; t < sampled; t++) {
            float pull = dot(axis, offsets[t].values);
            for (size_t i = 0; i < TV_SHAPE_SIZE; i++) next[i] += pull * offsets[t].values[i];
        }
        memcpy(axis, next, sizeof next);
    }
    look_through(&view, axis);
    normalise(axis);
}
