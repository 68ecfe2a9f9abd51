#include "mech/synth/field.h"

/* With no evidence, a pixel's mass goes with this power of its area: large pixels are large because little is
 * known to lie there. */
static const double AREA_POWER = 0.3;
static const double TAPER = 0.6;

void tv_field_normalise(tv_field *field) {
    double total = 0;
    size_t size = tv_field_size(field);
    for (size_t i = 0; i < size; i++) total += field->mass[i];
    for (size_t i = 0; i < size; i++) field->mass[i] /= (float)total;
}

static double mass_at(const tv_field *field, size_t pixel) {
    double mass = 0;
    for (size_t layer = 0; layer < (size_t)field->layers; layer++)
        mass += field->mass[layer * tv_canvas_pixels(field->canvas) + pixel];
    return mass;
}

/* Levels are half octaves of mass per square metre. */
void tv_field_prune(tv_field *field, double share) {
    enum { LEVELS = 128 };
    size_t pixels = tv_canvas_pixels(field->canvas);
    double at_level[LEVELS] = {0};
    for (size_t i = 0; i < pixels; i++) {
        double mass = mass_at(field, i), level = LEVELS + 2 * log2(mass / tv_canvas_area(field->canvas, i));
        at_level[(int)TV_CLAMP(level, 0, LEVELS - 1)] += mass;
    }
    double limit = exp2((tv_quantile(at_level, LEVELS, share) - LEVELS) / 2);
    for (size_t i = 0; i < pixels; i++) {
        double quiet = limit * tv_canvas_area(field->canvas, i) / mass_at(field, i);
        float kept = (float)fmax(1 / (1 + quiet * quiet), 1e-4);
        for (size_t layer = 0; layer < (size_t)field->layers; layer++)
            field->mass[layer * pixels + i] *= kept;
    }
    tv_field_normalise(field);
}

void tv_field_taper(tv_field *field) {
    size_t side = (size_t)field->canvas->side;
    float window[TV_CANVAS_MOST_SIDE];
    for (size_t i = 0; i < side; i++)
        window[i] = (float)pow(sin(M_PI * ((double)i + 0.5) / (double)side), TAPER);
    for (size_t row = 0; row < (size_t)field->layers * side; row++)
        for (size_t x = 0; x < side; x++) field->mass[row * side + x] *= window[row % side] * window[x];
    tv_field_normalise(field);
}

void tv_field_temper(tv_field *field, double kept) {
    size_t pixels = tv_canvas_pixels(field->canvas);
    for (size_t i = 0; i < pixels; i++)
        field->mass[i] = powf((float)mass_at(field, i), (float)kept) *
                         powf((float)tv_canvas_area(field->canvas, i), (float)(AREA_POWER * (1 - kept)));
    for (size_t i = pixels; i < tv_field_size(field); i++) field->mass[i] = field->mass[i - pixels];
    tv_field_normalise(field);
}

tv_status tv_field_new(tv_scope *scope, const tv_canvas *canvas, int layers, tv_field *field) {
    *field = (tv_field){canvas, layers};
    TV_ALLOC(scope, field->mass, tv_field_size(field));
    tv_field_temper(field, 0);
    return TV_OK;
}

tv_status tv_field_move(tv_scope *scope, tv_field *field, const tv_canvas *canvas) {
    tv_field moved = {canvas, field->layers};
    TV_ALLOC(scope, moved.mass, tv_field_size(&moved));
    for (size_t layer = 0; layer < (size_t)field->layers; layer++)
        tv_canvas_move(field->canvas, field->mass + layer * tv_canvas_pixels(field->canvas), canvas,
                       moved.mass + layer * tv_canvas_pixels(canvas));
    *field = moved;
    return TV_OK;
}

tv_status tv_partition_move(tv_scope *scope, tv_partition *partition, const tv_canvas *from,
                            const tv_field *to) {
    int side = to->canvas->side;
    uint16_t *moved;
    TV_ALLOC(scope, moved, tv_field_size(to));
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) {
            size_t old = tv_canvas_pixel(from, tv_canvas_point(to->canvas, x + 0.5, y + 0.5));
            for (int layer = 0; layer < to->layers; layer++)
                moved[(layer * side + y) * side + x] =
                    partition->cell_of[(size_t)layer * tv_canvas_pixels(from) + old];
        }
    *partition = (tv_partition){partition->count, NULL, moved};
    return TV_OK;
}

void tv_field_flatten(const tv_field *field, float *raster) {
    size_t pixels = tv_canvas_pixels(field->canvas);
    for (size_t layer = 0; layer < (size_t)field->layers; layer++)
        for (size_t i = 0; i < pixels; i++) raster[i] += field->mass[layer * pixels + i];
}

/* Neighbours mostly share a cell, and adding to one sum again and again is slow, so four rows go side by
 * side. */
void tv_field_sum(const tv_field *field, const tv_partition *partition, double *sums) {
    size_t size = tv_field_size(field), quarter = size / 4;
    memset(sums, 0, partition->count * sizeof *sums);
    for (size_t i = 0; i < quarter; i++)
        for (size_t at = i; at < 4 * quarter; at += quarter) sums[partition->cell_of[at]] += field->mass[at];
    for (size_t i = 4 * quarter; i < size; i++) sums[partition->cell_of[i]] += field->mass[i];
}

/* A summed-area table: the sum over any box in four reads. */
typedef struct {
    int side;
    double *below;
} box_sums;

static void accumulate(box_sums *sums, const float *raster) {
    int side = sums->side;
    for (int y = 0; y < side; y++) {
        double row = 0, *below = sums->below + (y + 1) * (side + 1) + 1;
        for (int x = 0; x < side; x++) below[x] = below[x - side - 1] + (row += raster[y * side + x]);
    }
}

static double sum_over(const box_sums *sums, tv_pixel_box box) {
    const double *low = sums->below + box.low[1] * (sums->side + 1);
    const double *high = sums->below + box.high[1] * (sums->side + 1);
    double sum = high[box.high[0]] - high[box.low[0]] - low[box.high[0]] + low[box.low[0]];
    return TV_MAX(sum, 0);
}

typedef struct {
    const tv_field *field;
    tv_cut cut;
    tv_rng *rng;
    tv_partition *partition;
    box_sums claims;
    int group;
} cutting;

static void add_cell(cutting *work, tv_pixel_box box) {
    tv_partition *partition = work->partition;
    int side = work->claims.side;
    for (int layer = work->group; layer < work->field->layers; layer += work->cut.groups)
        for (int y = box.low[1]; y < box.high[1]; y++)
            for (int x = box.low[0]; x < box.high[0]; x++)
                partition->cell_of[(layer * side + y) * side + x] = (uint16_t)partition->count;
    partition->boxes[partition->count++] = box;
}

/* Gives -1 for a single pixel. */
static int axis_to_cut(const cutting *work, tv_pixel_box box) {
    const tv_canvas *canvas = work->field->canvas;
    bool narrow = box.high[0] - box.low[0] < 2, low = box.high[1] - box.low[1] < 2;
    if (narrow || low) return narrow && low ? -1 : narrow;
    double width = canvas->x.edge[box.high[0]] - canvas->x.edge[box.low[0]];
    double height = canvas->y.edge[box.high[1]] - canvas->y.edge[box.low[1]];
    return height * (work->group % 2 ? 1 / work->cut.stretch : work->cut.stretch) > width;
}

/* Cuts fall at random near the median, so that the borders of one round run through the cells of another. */
static void cut_box(cutting *work, tv_pixel_box box, size_t cells) {
    int axis = cells > 1 ? axis_to_cut(work, box) : -1;
    if (axis < 0) {
        add_cell(work, box);
        return;
    }
    double whole = sum_over(&work->claims, box) + 1e-300;
    double wanted = round((double)cells * (0.35 + 0.3 * tv_rng_uniform(work->rng))) / (double)cells * whole;
    tv_pixel_box first = box, second = box, next = box;
    first.high[axis] = box.low[axis] + 1;
    for (next.high[axis] = first.high[axis] + 1; next.high[axis] < box.high[axis];
         first = next, next.high[axis]++)
        if (sum_over(&work->claims, first) + sum_over(&work->claims, next) > 2 * wanted) break;
    second.low[axis] = first.high[axis];
    double first_cells = round((double)cells * sum_over(&work->claims, first) / whole);
    size_t given = (size_t)TV_CLAMP(first_cells, 1, (double)cells - 1);
    cut_box(work, first, given);
    cut_box(work, second, cells - given);
}

/* Each group's claim on cells, by pixel. Gives their sum. */
static double find_claims(const tv_field *field, tv_cut cut, float *claims) {
    size_t pixels = tv_canvas_pixels(field->canvas), size = (size_t)cut.groups * pixels;
    for (size_t i = 0; i < tv_field_size(field); i++) claims[i % size] += field->mass[i];
    double total = 0;
    for (size_t i = 0; i < size; i++) {
        float area = (float)tv_canvas_area(field->canvas, i % pixels);
        total += claims[i] = area * powf(claims[i] / area, (float)cut.focus);
    }
    return total;
}

tv_status tv_field_cut(tv_scope *scope, const tv_field *field, tv_cut cut, tv_rng *rng,
                       tv_partition *partition) {
    TV_SCOPE(scratch, scope->ctx);
    int side = field->canvas->side;
    cutting work = {field, cut, rng, partition, {side}};
    float *claims;
    const tv_pixel_box all = {{0, 0}, {side, side}}, *boxes = cut.within ? cut.within->boxes : &all;
    size_t box_count = cut.within ? cut.within->count : 1;
    *partition = (tv_partition){0};
    TV_ALLOC(scope, partition->boxes, cut.cell_count + (size_t)cut.groups * box_count);
    TV_ALLOC(scope, partition->cell_of, tv_field_size(field));
    TV_ALLOC(scratch, claims, tv_field_size(field));
    TV_ALLOC(scratch, work.claims.below, (size_t)((side + 1) * (side + 1)));
    double total = find_claims(field, cut, claims);
    for (; work.group < cut.groups; work.group++) {
        accumulate(&work.claims, claims + work.group * side * side);
        for (size_t b = 0; b < box_count; b++)
            cut_box(&work, boxes[b],
                    (size_t)lround((double)cut.cell_count * sum_over(&work.claims, boxes[b]) / total));
    }
    return TV_OK;
}
