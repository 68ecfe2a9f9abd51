/* A raster over the whole region whose columns and rows are narrow where the trips are and wide elsewhere,
 * so that a city's core gets the same number of pixels in a tight region and in a loose one. It holds no
 * pointer, so a plan can carry it. */
#pragma once

#include "base/context.h"
#include "geo/polyline.h"

enum { TV_CANVAS_MOST_SIDE = 256, TV_AXIS_STEPS = 16384 };

typedef struct {
    double edge[TV_CANVAS_MOST_SIDE + 1]; /* rising, in metres */
    double steps_per_metre;
    int count;
    uint8_t pixel[TV_AXIS_STEPS]; /* of each even step along the axis; edges lie between steps */
} tv_axis;

typedef struct {
    int side;
    tv_axis x, y;
} tv_canvas;

/* Even pixels over a region of this size around the origin. */
void tv_canvas_even(tv_canvas *canvas, tv_xy size, int side);
/* Pixels that follow `mass`, which has one value for each pixel of `from`. */
void tv_canvas_following(tv_canvas *canvas, const tv_canvas *from, const float *mass, int side);
/* Moves one raster of masses to another canvas of the same region, adding to `moved`. */
void tv_canvas_move(const tv_canvas *from, const float *mass, const tv_canvas *to, float *moved);

static inline size_t tv_canvas_pixels(const tv_canvas *canvas) {
    return (size_t)canvas->side * (size_t)canvas->side;
}
static inline double tv_axis_step(const tv_axis *axis, double metres) {
    return metres * axis->steps_per_metre + TV_AXIS_STEPS / 2.0;
}
/* What lies beyond an end falls in the pixel at that end. */
static inline int tv_axis_pixel(const tv_axis *axis, int step) {
    return axis->pixel[TV_CLAMP(step, 0, TV_AXIS_STEPS - 1)];
}
static inline uint32_t tv_canvas_pixel(const tv_canvas *canvas, tv_xy point) {
    return (uint32_t)(tv_axis_pixel(&canvas->y, (int)tv_axis_step(&canvas->y, point.y)) * canvas->side +
                      tv_axis_pixel(&canvas->x, (int)tv_axis_step(&canvas->x, point.x)));
}
static inline double tv_axis_width(const tv_axis *axis, int pixel) {
    return axis->edge[pixel + 1] - axis->edge[pixel];
}
/* Of a fractional pixel number: 2.5 is the middle of pixel 2. */
static inline double tv_axis_metres(const tv_axis *axis, double spot) {
    spot = TV_CLAMP(spot, 0, axis->count);
    int pixel = TV_MIN((int)spot, axis->count - 1);
    return axis->edge[pixel] + (spot - pixel) * tv_axis_width(axis, pixel);
}
static inline tv_xy tv_canvas_point(const tv_canvas *canvas, double column, double row) {
    return (tv_xy){tv_axis_metres(&canvas->x, column), tv_axis_metres(&canvas->y, row)};
}
static inline double tv_canvas_area(const tv_canvas *canvas, size_t pixel) {
    return tv_axis_width(&canvas->x, (int)pixel % canvas->side) *
           tv_axis_width(&canvas->y, (int)pixel / canvas->side);
}
