#include "mech/synth/canvas.h"

/* A pixel's width goes with the density of trips to minus this power. At 1, the outskirts would get none. */
static const double FOCUS = 0.45;
/* Of the pixels, this share is spread evenly whatever the density. */
static const double EVEN_SHARE = 0.03;

/* Moves each edge to a whole step, leaving every pixel at least one. */
static void index_axis(tv_axis *axis, int count) {
    axis->count = count;
    axis->steps_per_metre = TV_AXIS_STEPS / (axis->edge[count] - axis->edge[0]);
    for (int pixel = 0, step = 0; pixel < count; pixel++) {
        int end = (int)lround((axis->edge[pixel + 1] - axis->edge[0]) * axis->steps_per_metre);
        end = TV_CLAMP(end, step + 1, TV_AXIS_STEPS - (count - 1 - pixel));
        while (step < end) axis->pixel[step++] = (uint8_t)pixel;
        axis->edge[pixel + 1] = axis->edge[0] + end / axis->steps_per_metre;
    }
}

static void even_axis(tv_axis *axis, double size, int count) {
    for (int i = 0; i <= count; i++) axis->edge[i] = fmax(size, 1) * ((double)i / count - 0.5);
    index_axis(axis, count);
}

void tv_canvas_even(tv_canvas *canvas, tv_xy size, int side) {
    canvas->side = side;
    even_axis(&canvas->x, size.x, side);
    even_axis(&canvas->y, size.y, side);
}

static void following_axis(tv_axis *axis, const tv_axis *from, const double *mass, int count) {
    double claim[TV_CANVAS_MOST_SIDE] = {0}, total = 0, size = from->edge[from->count] - from->edge[0];
    for (int i = 0; i < from->count; i++)
        total += claim[i] = pow(mass[i], FOCUS) * pow(tv_axis_width(from, i), 1 - FOCUS);
    for (int i = 0; i < from->count; i++)
        claim[i] = count * ((1 - EVEN_SHARE) * claim[i] / total + EVEN_SHARE * tv_axis_width(from, i) / size);
    double before = 0;
    for (int edge = 0, i = 0; edge < count; edge++) {
        while (i + 1 < from->count && before + claim[i] <= edge) before += claim[i++];
        axis->edge[edge] = tv_axis_metres(from, i + (edge - before) / claim[i]);
    }
    axis->edge[count] = from->edge[from->count];
    index_axis(axis, count);
}

void tv_canvas_following(tv_canvas *canvas, const tv_canvas *from, const float *mass, int side) {
    double columns[TV_CANVAS_MOST_SIDE] = {0}, rows[TV_CANVAS_MOST_SIDE] = {0};
    for (int y = 0; y < from->side; y++)
        for (int x = 0; x < from->side; x++) {
            columns[x] += mass[y * from->side + x];
            rows[y] += mass[y * from->side + x];
        }
    canvas->side = side;
    following_axis(&canvas->x, &from->x, columns, side);
    following_axis(&canvas->y, &from->y, rows, side);
}

typedef struct {
    int from, to;
    float share; /* of the old pixel */
} overlap;

static int find_overlaps(const tv_axis *from, const tv_axis *to, overlap *overlaps) {
    int count = 0;
    for (int i = 0, j = 0; i < from->count && j < to->count;) {
        double shared = fmin(from->edge[i + 1], to->edge[j + 1]) - fmax(from->edge[i], to->edge[j]);
        overlaps[count++] = (overlap){i, j, (float)(shared / tv_axis_width(from, i))};
        *(from->edge[i + 1] < to->edge[j + 1] ? &i : &j) += 1;
    }
    return count;
}

void tv_canvas_move(const tv_canvas *from, const float *mass, const tv_canvas *to, float *moved) {
    overlap columns[2 * TV_CANVAS_MOST_SIDE], rows[2 * TV_CANVAS_MOST_SIDE];
    int column_count = find_overlaps(&from->x, &to->x, columns);
    int row_count = find_overlaps(&from->y, &to->y, rows);
    for (const overlap *y = rows; y < rows + row_count; y++)
        for (const overlap *x = columns; x < columns + column_count; x++)
            moved[y->to * to->side + x->to] += mass[y->from * from->side + x->from] * x->share * y->share;
}
