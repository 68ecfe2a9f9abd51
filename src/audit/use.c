#include "audit/use.h"

#include "base/parallel.h"
#include "base/rng.h"
#include "base/sort.h"

enum { FRAME_SAMPLE = 4000, TRIPS_IN_A_BATCH = 4096, CELLS_PER_ZONE = TV_USE_SIDE / TV_USE_ZONE_SIDE };
static const double LEAST_CELL = 20, LEAST_TRIP = 100; /* metres */
/* Where each class of length begins. */
static const double LENGTH_FROM[TV_USE_LENGTHS] = {0, 500, 1e3, 2e3, 3e3, 5e3, 1e4, 2e4, 5e4, 2e5};

/* The range of all but the outer fiftieths. `order` is room to work in. */
static tv_status bulk_of(tv_context *ctx, tv_pair *order, const double *values, size_t count,
                         double range[2]) {
    for (size_t i = 0; i < count; i++) order[i] = (tv_pair){tv_key_of_double(values[i]), i};
    TV_TRY(tv_sort_pairs(ctx, order, count));
    range[0] = values[order[count / 50].value], range[1] = values[order[count - 1 - count / 50].value];
    return TV_OK;
}

tv_status tv_frame_use(tv_context *ctx, const tv_dataset *input, const tv_zone *zone, tv_use_frame *frame) {
    TV_SCOPE(scope, ctx);
    struct {
        tv_position position[FRAME_SAMPLE];
        double east[FRAME_SAMPLE], north[FRAME_SAMPLE];
        tv_pair order[FRAME_SAMPLE];
    } * sample;
    TV_ALLOC(scope, sample, 1);
    size_t count = FRAME_SAMPLE;
    tv_rng rng = tv_rng_new(0, 0);
    tv_xyz sum = {0};
    for (size_t i = 0; i < count; i++) {
        sample->position[i] = input->table.position[tv_rng_below(&rng, input->table.point_count)];
        tv_xyz at = tv_xyz_of(sample->position[i]);
        sum = (tv_xyz){sum.x + at.x, sum.y + at.y, sum.z + at.z};
    }
    tv_plane plane = tv_plane_at(tv_position_of_xyz(sum));
    for (size_t i = 0; i < count; i++) {
        tv_xy at = tv_project(&plane, sample->position[i]);
        sample->east[i] = at.x, sample->north[i] = at.y;
    }
    double x[2], y[2];
    TV_TRY(bulk_of(ctx, sample->order, sample->east, count, x));
    TV_TRY(bulk_of(ctx, sample->order, sample->north, count, y));
    double cell = fmax(1.2 * fmax(x[1] - x[0], y[1] - y[0]) / TV_USE_SIDE, LEAST_CELL);
    double round_step = pow(10, floor(log10(cell))) / 2;
    cell = round(cell / round_step) * round_step;
    *frame = (tv_use_frame){
        plane, {(x[0] + x[1] - cell * TV_USE_SIDE) / 2, (y[0] + y[1] - cell * TV_USE_SIDE) / 2}, cell, zone};
    return TV_OK;
}

tv_status tv_use_new(tv_scope *scope, const tv_use_frame *frame, bool ends_only, tv_use **use) {
    TV_ALLOC(scope, *use, 1);
    (*use)->frame = frame, (*use)->ends_only = ends_only;
    return TV_OK;
}

static size_t cell_of(const tv_use_frame *frame, tv_position position) {
    tv_xy at = tv_project(&frame->plane, position);
    double column = (at.x - frame->corner.x) / frame->cell, row = (at.y - frame->corner.y) / frame->cell;
    if (column < 0 || row < 0 || column >= TV_USE_SIDE || row >= TV_USE_SIDE) return TV_USE_CELLS;
    return (size_t)row * TV_USE_SIDE + (size_t)column;
}

static size_t zone_of(size_t cell) {
    return cell / TV_USE_SIDE / CELLS_PER_ZONE * TV_USE_ZONE_SIDE + cell % TV_USE_SIDE / CELLS_PER_ZONE;
}

/* One clock for the whole frame, and a whole number of hours from UTC, so that moving a trip or rounding its
 * time down does not change its hour. */
static int64_t hour_of(const tv_use_frame *frame, int64_t time) {
    int64_t solar = time + lround(tv_degrees(frame->plane.origin.lon) / 15) * TV_HOUR;
    return tv_time_of_day(frame->zone ? tv_to_local(frame->zone, time) : solar) / TV_HOUR;
}

void tv_use_add(tv_use *use, const tv_sketch *trip, double weight) {
    enum { LAST = TV_SKETCH_POINTS - 1 };
    for (size_t i = 0; i <= LAST; i += use->ends_only ? LAST : 1) {
        size_t cell = cell_of(use->frame, trip->at[i]);
        use->density[cell] += weight, use->zone_density[zone_of(cell)] += weight;
    }
    double metres = use->ends_only ? sqrt(tv_squared_distance(trip->at[0], trip->at[LAST])) : trip->metres;
    if (metres < LEAST_TRIP) return;
    size_t from = zone_of(cell_of(use->frame, trip->at[0])),
           to = zone_of(cell_of(use->frame, trip->at[LAST]));
    use->flows[from * (TV_USE_ZONES + 1) + to] += weight;
    size_t length = TV_USE_LENGTHS - 1;
    while (metres < LENGTH_FROM[length]) length--;
    use->lengths[length] += weight;
    if (trip->end != TV_NO_TIME) use->hours[hour_of(use->frame, trip->end)] += weight;
}

typedef struct {
    const tv_sketches *trips;
    tv_use *of_worker;
} adding;

static tv_status add_trips(void *data, size_t begin, size_t end, int worker) {
    const adding *work = data;
    for (size_t i = begin; i < end; i++) tv_use_add(&work->of_worker[worker], &work->trips->items[i], 1);
    return TV_OK;
}

static void add_sums(double *sums, const double *more, size_t count) {
    for (size_t i = 0; i < count; i++) sums[i] += more[i];
}

/* The sums are whole numbers, so they do not depend on which thread took which trips. */
tv_status tv_use_add_all(tv_context *ctx, tv_use *use, const tv_sketches *trips) {
    TV_SCOPE(scratch, ctx);
    adding work = {trips};
    TV_ALLOC(scratch, work.of_worker, (size_t)ctx->threads);
    for (int w = 0; w < ctx->threads; w++)
        work.of_worker[w].frame = use->frame, work.of_worker[w].ends_only = use->ends_only;
    TV_TRY(tv_parallel(ctx, trips->count, TRIPS_IN_A_BATCH, add_trips, &work));
    for (const tv_use *part = work.of_worker; part < work.of_worker + ctx->threads; part++) {
        add_sums(use->density, part->density, TV_COUNT(use->density));
        add_sums(use->zone_density, part->zone_density, TV_COUNT(use->zone_density));
        add_sums(use->flows, part->flows, TV_COUNT(use->flows));
        add_sums(use->lengths, part->lengths, TV_COUNT(use->lengths));
        add_sums(use->hours, part->hours, TV_COUNT(use->hours));
    }
    return TV_OK;
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    return sum;
}

static json_t *in_common(const double *a, const double *b, size_t count) {
    double a_sum = sum_of(a, count), b_sum = sum_of(b, count), common = 0;
    if (a_sum <= 0 || b_sum <= 0) return json_null();
    for (size_t i = 0; i < count; i++) common += fmin(a[i] / a_sum, b[i] / b_sum);
    return json_real(fmin(common, 1));
}

json_t *tv_use_figures(const tv_use *real, const tv_use *released) {
    return json_pack("{so so so so so sf sf sb}", "density",
                     in_common(real->density, released->density, TV_COUNT(real->density)), "zone_density",
                     in_common(real->zone_density, released->zone_density, TV_COUNT(real->zone_density)),
                     "flows", in_common(real->flows, released->flows, TV_COUNT(real->flows)), "lengths",
                     in_common(real->lengths, released->lengths, TV_USE_LENGTHS), "hours",
                     in_common(real->hours, released->hours, TV_COUNT(real->hours)), "cell_m",
                     round(real->frame->cell), "zone_m", round(real->frame->cell * CELLS_PER_ZONE),
                     "ends_only", real->ends_only);
}

static json_t *shares_json(const double *values, size_t count) {
    double sum = sum_of(values, count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(list, json_real(sum > 0 ? round(values[i] / sum * 1e6) / 1e6 : 0)))
            return json_decref(list), NULL;
    return list;
}

json_t *tv_use_picture(const tv_use *use) {
    const tv_use_frame *frame = use->frame;
    double lat_step = frame->cell / TV_METRES_PER_E7 / TV_E7,
           lon_step = frame->cell / frame->plane.east_metres_per_e7 / TV_E7;
    json_t *from = json_array();
    for (size_t i = 0; i < TV_USE_LENGTHS; i++) json_array_append_new(from, json_real(LENGTH_FROM[i]));
    return json_pack("{sf sf sf sf si si so so so so so}", "south",
                     tv_degrees(frame->plane.origin.lat) + frame->corner.y / frame->cell * lat_step, "west",
                     tv_degrees(frame->plane.origin.lon) + frame->corner.x / frame->cell * lon_step,
                     "lat_step", lat_step, "lon_step", lon_step, "side", TV_USE_SIDE, "zone_side",
                     TV_USE_ZONE_SIDE, "density", shares_json(use->density, TV_COUNT(use->density)), "flows",
                     shares_json(use->flows, TV_COUNT(use->flows)), "lengths",
                     shares_json(use->lengths, TV_USE_LENGTHS), "length_from", from, "hours",
                     shares_json(use->hours, TV_COUNT(use->hours)));
}
