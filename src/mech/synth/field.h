/* A field is the current belief about where trips run, or end: layers of masses on the canvas, which sum to
 * 1. It says how to cut the canvas into cells for the next measurement, and then absorbs the answer. */
#pragma once

#include "base/rng.h"
#include "mech/synth/canvas.h"
#include "mech/synth/denoise.h"

typedef struct {
    const tv_canvas *canvas;
    int layers; /* even; layers that are half the number apart are opposites */
    float *mass;
} tv_field;

typedef struct {
    int low[2], high[2]; /* columns, then rows; `high` is not included */
} tv_pixel_box;

typedef struct {
    size_t count;
    tv_pixel_box *boxes;
    uint16_t *cell_of; /* for each pixel of each layer */
} tv_partition;

typedef struct {
    size_t cell_count; /* there may be fewer */
    int groups;        /* layers that are this many apart share their cells */
    double focus;      /* at 1 cells hold equal masses, at 0 equal areas */
    double stretch;    /* even groups get cells this many times as wide as tall, odd ones the reverse */
    const tv_partition *within; /* may be NULL; with one group, cells that are to be cut further */
} tv_cut;

static inline size_t tv_field_size(const tv_field *field) {
    return (size_t)field->layers * tv_canvas_pixels(field->canvas);
}

/* Mass per square metre. */
static inline float tv_field_density(const tv_field *field, size_t place) {
    return field->mass[place] /
           (float)tv_canvas_area(field->canvas, (uint32_t)place % (uint32_t)tv_canvas_pixels(field->canvas));
}

/* Even over the region. */
tv_status tv_field_new(tv_scope *scope, const tv_canvas *canvas, int layers, tv_field *field);
/* Evens the field out, and its layers wholly. At 1 places keep their mass, and at 0 nothing of it. */
void tv_field_temper(tv_field *field, double kept);
void tv_field_normalise(tv_field *field);
/* Thins the field toward the edges of the region, where little is to be expected. */
void tv_field_taper(tv_field *field);
/* Takes about this share of the mass from the quietest places. */
void tv_field_prune(tv_field *field, double share);
tv_status tv_field_move(tv_scope *scope, tv_field *field, const tv_canvas *canvas);
/* Each new pixel takes the cell of its middle. The boxes are lost. */
tv_status tv_partition_move(tv_scope *scope, tv_partition *partition, const tv_canvas *from,
                            const tv_field *to);
/* Adds all layers to one raster. */
void tv_field_flatten(const tv_field *field, float *raster);
void tv_field_sum(const tv_field *field, const tv_partition *partition, double *sums);

/* Cells come in an order in which neighbours mostly follow each other. */
tv_status tv_field_cut(tv_scope *scope, const tv_field *field, tv_cut cut, tv_rng *rng,
                       tv_partition *partition);
