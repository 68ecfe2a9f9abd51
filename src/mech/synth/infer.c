#include "mech/synth/infer.h"

#include "base/parallel.h"
#include "mech/synth/ladder.h"

enum { STEPS = 40, STEPS_PER_CURVATURE = 4, MOST_LADDERS = 7 };
/* On a smaller field, a step takes less time than starting threads for it. */
enum { LEAST_SHARED_SIZE = 60000 };
/* The rate grows while the loss falls, and is cut when it rises. */
static const double FIRST_RATE = 0.08, RATE_GAIN = 1.02, RATE_CUT = 0.7, MOMENTUM = 0.9;
/* The relative error that a superseded map has beside its noise. */
static const double SLACK_L1 = 0.03, SLACK_L2 = 0.12;

/* The prior. Travel has a part that all headings share, one drawn out along each axis, and a small one for
 * each heading. Ends have a shared part, and one each for origins and destinations. */
static const tv_ladder_shape TRAVEL_SHARED = {0, 0, 1.15, 1.1}, TRAVEL_BY_AXIS = {0, 1, 1, 0.9},
                             TRAVEL_BY_HEADING = {0, 1, 0.1, 1};
static const tv_ladder_shape ENDS_SHARED = {0, 0, 1.35, 1}, ENDS_APART = {0, 0, 0.25, 1};

/* The logarithm of the field is that of the guess plus these. */
typedef struct {
    tv_ladder ladder;
    int first_layer, layer_stride;
    double loss; /* under the prior */
} part;

/* What one map says of the field as it is, cell by cell. */
typedef struct {
    double *sums, loss;
    float *slope, *curvature;
} verdict;

typedef struct {
    const tv_map_answer *maps;
    size_t map_count;
    tv_field *field;
    part parts[MOST_LADDERS];
    size_t part_count;
    float *guess, *slope, *curvature; /* for each place */
    verdict *verdicts;                /* for each map */
    double rate, loss;
    bool with_curvature; /* in this step */
    int run;             /* steps since the loss last rose */
} inference;

static tv_status add_parts(tv_scope *scope, inference *work, int count, tv_ladder_shape shape) {
    for (int p = 0; p < count; p++) {
        part *added = &work->parts[work->part_count++];
        *added = (part){.first_layer = p, .layer_stride = count};
        shape.axis = p % 2;
        TV_TRY(tv_ladder_new(scope, work->field->canvas->side, shape, &added->ladder));
    }
    return TV_OK;
}

static tv_status add_all_parts(tv_scope *scope, inference *work) {
    bool of_ends = work->field->layers == 2;
    TV_TRY(add_parts(scope, work, 1, of_ends ? ENDS_SHARED : TRAVEL_SHARED));
    TV_TRY(add_parts(scope, work, 2, of_ends ? ENDS_APART : TRAVEL_BY_AXIS));
    return of_ends ? TV_OK : add_parts(scope, work, 4, TRAVEL_BY_HEADING);
}

TV_VECTORISED static void add_raster(float *restrict sum, const float *restrict raster, size_t size) {
    for (size_t i = 0; i < size; i++) sum[i] += raster[i];
}

/* (1 + x / 256)^256 stands in for the exponential, since it runs on vectors. The masses then sum to 1. */
TV_VECTORISED static void grow_guess(const float *restrict guess, float *restrict mass, size_t size) {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < size; i++) {
        float factor = 1 + TV_CLAMP(mass[i], -20, 30) / 256;
        for (int squaring = 0; squaring < 8; squaring++) factor *= factor;
        total += mass[i] = guess[i] * factor;
    }
    for (size_t i = 0; i < size; i++) mass[i] = mass[i] / total + 1e-14F;
}

static void build_field(inference *work) {
    tv_field *field = work->field;
    size_t pixels = tv_canvas_pixels(field->canvas);
    memset(field->mass, 0, tv_field_size(field) * sizeof(float));
    for (part *p = work->parts; p < work->parts + work->part_count; p++)
        for (int layer = p->first_layer; layer < field->layers; layer += p->layer_stride)
            add_raster(field->mass + (size_t)layer * pixels, tv_ladder_raster(&p->ladder), pixels);
    grow_guess(work->guess, field->mass, tv_field_size(field));
}

TV_VECTORISED static void spread_cells(const uint16_t *restrict cell_of, const float *restrict by_cell,
                                       const float *restrict mass, float *restrict by_place, size_t size) {
    for (size_t i = 0; i < size; i++) by_place[i] += by_cell[cell_of[i]] * mass[i];
}

/* Laplace noise is judged by a rounded absolute value, since the field itself is uncertain too. */
static void weigh_map(const tv_field *field, const tv_map_answer *map, verdict *cells) {
    const tv_noisy *noisy = &map->answer.noisy;
    tv_field_sum(field, &map->partition, cells->sums);
    double total = tv_answer_total(&map->answer) / noisy->deviation, mean_slope = 0, loss = 0;
    bool laplace = map->answer.norm == TV_L1;
    double slack = !map->superseded ? 0 : laplace ? SLACK_L1 : SLACK_L2;
    for (size_t c = 0; c < noisy->count; c++) {
        double seen = noisy->values[c] / noisy->deviation, expected = total * cells->sums[c],
               off = seen - expected;
        double trust = 1 / (1 + slack * slack * seen * seen), squared = trust * off * off;
        double rounded = sqrt(squared + 1), weight = laplace ? trust * M_SQRT2 / rounded : trust;
        cells->slope[c] = (float)(total * weight * off);
        double steepest = TV_MAX(weight, trust) * expected;
        cells->curvature[c] = (float)(total * TV_MAX(weight * fabs(off), steepest));
        loss += laplace ? M_SQRT2 * rounded : squared / 2;
        mean_slope += cells->sums[c] * cells->slope[c];
    }
    for (size_t c = 0; c < noisy->count; c++) cells->slope[c] -= (float)mean_slope;
    cells->loss = loss;
}

/* The last maps have the most cells, so they go first. */
static tv_status weigh_maps(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const inference *work = data;
    for (size_t m = work->map_count - end; m < work->map_count - begin; m++)
        weigh_map(work->field, &work->maps[m], &work->verdicts[m]);
    return TV_OK;
}

static tv_status spread_to_layers(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const inference *work = data;
    size_t pixels = tv_canvas_pixels(work->field->canvas), first = begin * pixels,
           size = (end - begin) * pixels;
    const float *mass = work->field->mass + first;
    memset(work->slope + first, 0, size * sizeof(float));
    if (work->with_curvature) memset(work->curvature + first, 0, size * sizeof(float));
    for (size_t m = 0; m < work->map_count; m++) {
        const uint16_t *cell_of = work->maps[m].partition.cell_of + first;
        spread_cells(cell_of, work->verdicts[m].slope, mass, work->slope + first, size);
        if (work->with_curvature)
            spread_cells(cell_of, work->verdicts[m].curvature, mass, work->curvature + first, size);
    }
    return TV_OK;
}

static void hand_to(const inference *work, part *p, const float *by_place) {
    size_t pixels = tv_canvas_pixels(work->field->canvas);
    memset(tv_ladder_raster(&p->ladder), 0, pixels * sizeof(float));
    for (int layer = p->first_layer; layer < work->field->layers; layer += p->layer_stride)
        add_raster(tv_ladder_raster(&p->ladder), by_place + (size_t)layer * pixels, pixels);
}

static tv_status move_parts(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    inference *work = data;
    for (part *p = work->parts + begin; p < work->parts + end; p++) {
        if (work->with_curvature) {
            hand_to(work, p, work->curvature);
            tv_ladder_set_steps(&p->ladder);
        }
        hand_to(work, p, work->slope);
        p->loss = tv_ladder_descend(&p->ladder, (float)work->rate,
                                    (float)fmin(MOMENTUM, work->run / (work->run + 2.0)));
        tv_ladder_sum(&p->ladder);
    }
    return TV_OK;
}

static tv_status for_each(tv_context *ctx, size_t count, tv_task task, inference *work) {
    return tv_parallel(ctx, count, tv_field_size(work->field) < LEAST_SHARED_SIZE ? count : 1, task, work);
}

static tv_status take_step(tv_context *ctx, inference *work, int step) {
    work->with_curvature = step < 2 * STEPS_PER_CURVATURE || step % STEPS_PER_CURVATURE == 0;
    TV_TRY(for_each(ctx, work->map_count, weigh_maps, work));
    double loss = 0;
    for (size_t p = 0; p < work->part_count; p++) loss += work->parts[p].loss;
    for (size_t m = 0; m < work->map_count; m++) loss += work->verdicts[m].loss;
    if (step && loss > work->loss)
        work->run = 0, work->rate *= RATE_CUT;
    else
        work->run++, work->rate *= RATE_GAIN;
    work->loss = loss;
    TV_TRY(for_each(ctx, (size_t)work->field->layers, spread_to_layers, work));
    TV_TRY(for_each(ctx, work->part_count, move_parts, work));
    build_field(work);
    return TV_OK;
}

tv_status tv_infer_field(tv_context *ctx, const tv_map_answer *maps, size_t count, tv_field *field) {
    TV_SCOPE(scratch, ctx);
    inference work = {maps, count, field, .rate = FIRST_RATE};
    size_t size = tv_field_size(field);
    TV_ALLOC(scratch, work.guess, size);
    TV_ALLOC(scratch, work.slope, size);
    TV_ALLOC(scratch, work.curvature, size);
    TV_ALLOC(scratch, work.verdicts, count);
    for (size_t m = 0; m < count; m++) {
        TV_ALLOC(scratch, work.verdicts[m].sums, maps[m].partition.count);
        TV_ALLOC(scratch, work.verdicts[m].slope, maps[m].partition.count);
        TV_ALLOC(scratch, work.verdicts[m].curvature, maps[m].partition.count);
    }
    TV_TRY(add_all_parts(scratch, &work));
    memcpy(work.guess, field->mass, size * sizeof(float));
    for (int step = 0; step < STEPS; step++) TV_TRY(take_step(ctx, &work, step));
    return TV_OK;
}
