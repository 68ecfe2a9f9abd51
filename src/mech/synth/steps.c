/* Stretches have a few steps each, so a loop over each would mostly wait for the branch at its end. Whole
 * vectors are written instead, and the next stretch writes over what was too much. */
#include "mech/synth/steps.h"

#include <string.h>

/* Until its pixel is looked up, a place is its heading and a step of each axis, as bits of one word. */
enum { AXIS_BITS = 14 };
_Static_assert(TV_AXIS_STEPS == 1 << AXIS_BITS, "an axis fills its bits");

/* Positions are in the steps of the canvas's axes, and are those of each stretch's first step. */
typedef struct {
    float x[TV_STEP_LANES], y[TV_STEP_LANES], x_stride[TV_STEP_LANES], y_stride[TV_STEP_LANES];
    float metres[TV_STEP_LANES];
    int32_t count[TV_STEP_LANES], heading[TV_STEP_LANES], bearing[TV_STEP_LANES];
} stretches;

__attribute__((always_inline)) static inline void measure(const tv_canvas *canvas, const float *x,
                                                          const float *y, float steps_per_metre,
                                                          stretches *restrict out) {
    float x_scale = (float)canvas->x.steps_per_metre, y_scale = (float)canvas->y.steps_per_metre;
#pragma omp simd
    for (int i = 0; i < TV_STEP_LANES; i++) {
        float east = x[i + 1] - x[i], north = y[i + 1] - y[i], length = sqrtf(east * east + north * north);
        float along = fabsf(north) > fabsf(east) ? north : east,
              across = fabsf(north) > fabsf(east) ? -east : north;
        float wanted = length * steps_per_metre + 0.5F;
        int32_t count = (int32_t)TV_CLAMP(wanted, 1, TV_MOST_STEPS + 1);
        int32_t bearing = (int32_t)((across / (along + 1e-30F) + 1) * (TV_BEARINGS / 2.0F) + 0.5F);
        float part = 1 / (float)count, x_stride = east * x_scale * part, y_stride = north * y_scale * part;
        out->x[i] = x[i] * x_scale + TV_AXIS_STEPS / 2.0F + x_stride / 2;
        out->y[i] = y[i] * y_scale + TV_AXIS_STEPS / 2.0F + y_stride / 2;
        out->x_stride[i] = x_stride, out->y_stride[i] = y_stride;
        out->metres[i] = length * part, out->count[i] = count;
        out->heading[i] = (fabsf(north) > fabsf(east) ? 1 : 0) + (along < 0 ? 2 : 0);
        out->bearing[i] = bearing < TV_BEARINGS ? bearing : 0;
    }
}

/* Writes one vector of steps of stretch `s`, from its step `first` on. */
__attribute__((always_inline)) static inline void write_steps(const stretches *all, size_t s, int32_t first,
                                                              size_t at, tv_steps *restrict steps) {
    float x = all->x[s], y = all->y[s], x_stride = all->x_stride[s], y_stride = all->y_stride[s];
    float metres = all->metres[s];
    uint32_t heading = (uint32_t)all->heading[s] << 2 * AXIS_BITS, *place = steps->place + at;
#pragma omp simd
    for (int32_t i = 0; i < TV_STEP_LANES; i++) {
        int32_t column = (int32_t)(x + (float)(first + i) * x_stride),
                row = (int32_t)(y + (float)(first + i) * y_stride);
        column = TV_MAX(column, 0), row = TV_MAX(row, 0);
        place[i] = heading | (uint32_t)(TV_MIN(row, TV_AXIS_STEPS - 1) << AXIS_BITS |
                                        TV_MIN(column, TV_AXIS_STEPS - 1));
        (steps->metres + at)[i] = metres;
    }
    memset(steps->bearing + at, all->bearing[s], TV_STEP_LANES);
}

TV_VECTORISED bool tv_lay_steps(const tv_canvas *canvas, tv_corners *corners, double step_length,
                                tv_steps *steps) {
    size_t last = corners->count - 1, total = 0;
    for (size_t i = 1; i <= TV_STEP_LANES; i++)
        corners->x[last + i] = corners->x[last], corners->y[last + i] = corners->y[last];
    for (size_t first = 0; first < last; first += TV_STEP_LANES) {
        stretches some;
        measure(canvas, corners->x + first, corners->y + first, (float)(1 / step_length), &some);
        for (size_t s = 0; s < TV_MIN(last - first, TV_STEP_LANES); s++) {
            size_t end = TV_MIN(total + (size_t)some.count[s], TV_MOST_STEPS + 1), at = total;
            do write_steps(&some, s, (int32_t)(at - total), at, steps);
            while ((at += TV_STEP_LANES) < end);
            steps->stretch_end[first + s] = (uint16_t)(total = end);
        }
    }
    uint32_t side = (uint32_t)canvas->side;
    steps->count = TV_MIN(total, TV_MOST_STEPS);
    for (uint32_t *place = steps->place, *end = place + steps->count; place < end; place++)
        *place = ((*place >> 2 * AXIS_BITS) * side + canvas->y.pixel[(*place >> AXIS_BITS) % TV_AXIS_STEPS]) *
                     side +
                 canvas->x.pixel[*place % TV_AXIS_STEPS];
    return total <= TV_MOST_STEPS;
}
