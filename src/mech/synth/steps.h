/* A line as a row of even steps on the canvas, each of which stands for the metres around it. */
#pragma once

#include "mech/synth/canvas.h"

enum {
    TV_HEADINGS = 4,  /* east, north, west, south */
    TV_BEARINGS = 12, /* within a right angle, since streets that cross mostly do so at one */
    TV_MOST_STEPS = 256,
    TV_STEP_LANES = 8, /* stretches, and the steps of one, are worked out this many at a time */
    TV_STEP_ROOM = TV_MOST_STEPS + 2 * TV_STEP_LANES,
};

/* The ends of up to TV_MOST_STEPS straight stretches. */
typedef struct {
    size_t count;
    float x[TV_STEP_ROOM], y[TV_STEP_ROOM];
} tv_corners;

typedef struct {
    size_t count;
    uint32_t place[TV_STEP_ROOM]; /* in a raster with a layer for each heading */
    float metres[TV_STEP_ROOM];
    uint8_t bearing[TV_STEP_ROOM];
    uint16_t stretch_end[TV_STEP_ROOM]; /* for each stretch, the steps up to its end */
} tv_steps;

/* Every stretch gets at least one step. Gives false where the line is cut short after TV_MOST_STEPS. There
 * must be a corner, and the room behind the last is written to. */
bool tv_lay_steps(const tv_canvas *canvas, tv_corners *corners, double step_length, tv_steps *steps);
