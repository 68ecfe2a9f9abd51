#include "mech/synth/field.h"

tv_status tv_field_new(tv_scope *scope, const tv_canvas *canvas, int layers, tv_field *field) {
    *field = (tv_field){canvas, layers};
    TV_ALLOC(scope, field->mass, tv_field_size(field));
    size_t pixels = tv_canvas_pixels(canvas);
    double area = 0;
    for (size_t i = 0; i < pixels; i++) area += tv_canvas_area(canvas, i);
    for (size_t i = 0; i < tv_field_size(field); i++)
        field->mass[i] = (float)(tv_canvas_area(canvas, i % pixels) / area / layers);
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

void tv_field_flatten(const tv_field *field, float *raster) {
    size_t pixels = tv_canvas_pixels(field->canvas);
    for (size_t layer = 0; layer < (size_t)field->layers; layer++)
        for (size_t i = 0; i < pixels; i++) raster[i] += field->mass[layer * pixels + i];
}

void tv_field_sum(const tv_field *field, const tv_partition *partition, double *sums) {
    memset(sums, 0, partition->count * sizeof *sums);
    for (size_t i = 0; i < tv_field_size(field); i++) sums[partition->cell_of[i]] += field->mass[i];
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

/* An answer is absorbed in passes. The first ones spread each cell's surprise over its neighbours and its
 * opposite layer, which gives the later ones a better guess, and leaves slopes where there would be steps. */
typedef struct {
    double reach;    /* in widths of the cell */
    double opposite; /* the share that goes to the opposite layer */
} absorbing_pass;

typedef struct {
    tv_field *field;
    const tv_partition *partition;
    double *guess, *factor;
    float *pixel_factor;
    box_sums sums;
} absorbing;

static void find_factors(absorbing *work, const tv_answer *answer) {
    size_t cells = work->partition->count;
    double total = tv_answer_total(answer);
    tv_field_sum(work->field, work->partition, work->guess);
    for (size_t c = 0; c < cells; c++) work->guess[c] *= total;
    memcpy(work->factor, work->guess, cells * sizeof(double));
    tv_denoise(answer, work->factor);
    for (size_t c = 0; c < cells; c++)
        work->factor[c] = sqrt((work->factor[c] + 1e-9 * total) / (work->guess[c] + 1e-9 * total));
}

static void spread_layer(absorbing *work, int layer, absorbing_pass pass) {
    int side = work->sums.side, layers = work->field->layers;
    const uint16_t *own = work->partition->cell_of + layer * side * side;
    const uint16_t *opposite = work->partition->cell_of + (layer + layers / 2) % layers * side * side;
    for (int i = 0; i < side * side; i++)
        work->pixel_factor[i] =
            (float)((1 - pass.opposite) * work->factor[own[i]] + pass.opposite * work->factor[opposite[i]]);
    accumulate(&work->sums, work->pixel_factor);
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) {
            tv_pixel_box cell = work->partition->boxes[own[y * side + x]];
            int across = (int)((cell.high[0] - cell.low[0]) * pass.reach + 0.5);
            int up = (int)((cell.high[1] - cell.low[1]) * pass.reach + 0.5);
            tv_pixel_box near = {{TV_MAX(x - across, 0), TV_MAX(y - up, 0)},
                                 {TV_MIN(x + across + 1, side), TV_MIN(y + up + 1, side)}};
            double mean =
                sum_over(&work->sums, near) / ((near.high[0] - near.low[0]) * (near.high[1] - near.low[1]));
            work->field->mass[(layer * side + y) * side + x] *= (float)(mean * mean);
        }
}

/* No pixel is ever ruled out. */
static void normalise(tv_field *field) {
    double total = 0;
    for (size_t i = 0; i < tv_field_size(field); i++) total += field->mass[i] += 1e-14F;
    for (size_t i = 0; i < tv_field_size(field); i++) field->mass[i] /= (float)total;
}

tv_status tv_field_absorb(tv_context *ctx, tv_field *field, const tv_partition *partition,
                          const tv_answer *answer) {
    TV_SCOPE(scratch, ctx);
    const absorbing_pass PASSES[] = {{1, 0.35}, {0.5, 0}, {0.25, 0}};
    int side = field->canvas->side;
    absorbing work = {field, partition, .sums = {side}};
    TV_ALLOC(scratch, work.guess, partition->count);
    TV_ALLOC(scratch, work.factor, partition->count);
    TV_ALLOC(scratch, work.pixel_factor, tv_canvas_pixels(field->canvas));
    TV_ALLOC(scratch, work.sums.below, (size_t)((side + 1) * (side + 1)));
    for (size_t p = 0; p < TV_COUNT(PASSES); p++) {
        find_factors(&work, answer);
        for (int layer = 0; layer < field->layers; layer++) spread_layer(&work, layer, PASSES[p]);
        normalise(field);
    }
    return TV_OK;
}
