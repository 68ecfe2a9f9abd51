#include "mech/synth/demand.h"

#include "base/parallel.h"
#include "mech/synth/scatter.h"

enum { ZONES = 512, BALANCING_ROUNDS = 8, RANK_STEPS = 64 };
static const double ZONE_FOCUS = 0.7;
/* Before any evidence, the pull between two places falls with this power of their distance. */
static const double DECAY = 1.4;
/* How far a pair's flow is expected to be off the model, alone and together with its neighbours. */
static const double OWN_SPREAD = 0.3, SHARED_SPREAD = 0.25;
/* Neighbours are sought at two distances, in radii of a zone. The opposite direction counts this much. */
static const double WIDE_REACH = 5, NEAR_REACH = 2.5, RETURNING = 0.5;

/* A small zone lies within one measured zone. */
typedef struct {
    tv_pixel_box box;
    tv_xy centre;
    double variance, mass[TV_TRIP_ENDS];
    size_t measured;
} zone;

typedef struct {
    const tv_evidence *evidence;
    tv_rng *rng;
    TV_VECTOR(zone) zones;
    double *flow;  /* shares, origin by destination */
    uint8_t *rank; /* of each pair's distance */
} model;

static zone describe_zone(const tv_field *ends, tv_pixel_box box, size_t measured) {
    zone described = {box, .measured = measured};
    double total = 0, squares = 0;
    for (int end = 0; end < TV_TRIP_ENDS; end++)
        for (int y = box.low[1]; y < box.high[1]; y++)
            for (int x = box.low[0]; x < box.high[0]; x++) {
                double mass = ends->mass[(end * ends->canvas->side + y) * ends->canvas->side + x];
                tv_xy at = tv_canvas_point(ends->canvas, x + 0.5, y + 0.5);
                described.mass[end] += mass, total += mass;
                described.centre.x += mass * at.x, described.centre.y += mass * at.y;
                squares += mass * (at.x * at.x + at.y * at.y +
                                   tv_canvas_area(ends->canvas, tv_canvas_pixel(ends->canvas, at)) / 6);
            }
    described.centre = (tv_xy){described.centre.x / total, described.centre.y / total};
    described.variance = fmax(squares / total - tv_xy_squared_distance(described.centre, (tv_xy){0}), 1);
    return described;
}

static tv_status find_zones(tv_scope *scope, model *work) {
    const tv_field *ends = &work->evidence->ends;
    const tv_partition *measured = &work->evidence->latest[TV_PROBE_PAIRS].partition;
    tv_partition small;
    TV_TRY(tv_field_cut(scope, ends, (tv_cut){ZONES, 1, ZONE_FOCUS, 1, measured}, work->rng, &small));
    for (size_t z = 0; z < small.count; z++) {
        tv_pixel_box box = small.boxes[z];
        TV_PUSH(scope, work->zones,
                describe_zone(ends, box, measured->cell_of[box.low[1] * ends->canvas->side + box.low[0]]));
    }
    return TV_OK;
}

static tv_status start_gravity(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const model *work = data;
    const tv_scales *scales = &work->evidence->plan.scales;
    const zone *zones = work->zones.items;
    size_t pair = begin * work->zones.count;
    for (const zone *from = zones + begin; from < zones + end; from++)
        for (const zone *to = zones; to < zones + work->zones.count; to++, pair++) {
            double metres = sqrt(tv_xy_squared_distance(from->centre, to->centre) +
                                 0.8 * (from->variance + to->variance));
            work->rank[pair] = (uint8_t)tv_class_of(scales->span, metres, RANK_STEPS);
            work->flow[pair] = from->mass[0] * to->mass[1] *
                               powf((float)(1 + metres / scales->length.median), (float)-DECAY);
        }
    return TV_OK;
}

TV_VECTORISED static void match_ends(model *work) {
    size_t count = work->zones.count;
    double arriving[2 * ZONES] = {0};
    for (size_t from = 0; from < count; from++) {
        double leaving = 1e-300, *row = work->flow + from * count;
#pragma omp simd reduction(+ : leaving)
        for (size_t to = 0; to < count; to++) leaving += row[to];
        double factor = TV_TRIP_ENDS * work->zones.items[from].mass[0] / leaving;
        for (size_t to = 0; to < count; to++) arriving[to] += row[to] *= factor;
    }
    for (size_t to = 0; to < count; to++)
        arriving[to] = TV_TRIP_ENDS * work->zones.items[to].mass[1] / (arriving[to] + 1e-300);
    for (size_t from = 0; from < count; from++)
        for (size_t to = 0; to < count; to++) work->flow[from * count + to] *= arriving[to];
}

static void match_distances(model *work, const double *wanted, size_t knots) {
    size_t pairs = work->zones.count * work->zones.count;
    double by_rank[RANK_STEPS] = {0}, at_knot[TV_MOST_KNOTS] = {0};
    for (size_t i = 0; i < pairs; i++) by_rank[work->rank[i]] += work->flow[i];
    tv_entry near[RANK_STEPS][2];
    for (size_t r = 0; r < RANK_STEPS; r++) {
        tv_between_knots(((double)r + 0.5) / RANK_STEPS, 0, (uint32_t)knots, near[r]);
        for (size_t k = 0; k < 2; k++) at_knot[near[r][k].cell] += near[r][k].weight * by_rank[r];
    }
    for (size_t r = 0; r < RANK_STEPS; r++) {
        by_rank[r] = 1;
        for (size_t k = 0; k < 2; k++)
            by_rank[r] *=
                pow((wanted[near[r][k].cell] + 1e-4) / (at_knot[near[r][k].cell] + 1e-4), near[r][k].weight);
    }
    for (size_t i = 0; i < pairs; i++) work->flow[i] *= by_rank[work->rank[i]];
}

static void balance(model *work) {
    const tv_answer *crow = &work->evidence->latest[TV_PROBE_CROW].answer;
    double wanted[TV_MOST_KNOTS];
    tv_denoise_shares(crow, wanted);
    for (int round = 0; round < BALANCING_ROUNDS; round++) {
        match_ends(work);
        match_distances(work, wanted, crow->noisy.count);
    }
    match_ends(work);
}

static size_t measured_pair(const model *work, size_t from, size_t to) {
    return work->zones.items[from].measured * work->evidence->latest[TV_PROBE_PAIRS].probe.zone_count +
           work->zones.items[to].measured;
}

/* How much each measured zone has in common with each other one: zones are alike if they are close, for their
 * size. */
static void find_likeness(const model *work, size_t side, double reach, double *likeness) {
    const tv_finding *pairs = &work->evidence->latest[TV_PROBE_PAIRS];
    zone zones[TV_MOST_ZONES];
    for (size_t z = 0; z < side; z++)
        zones[z] = describe_zone(&work->evidence->ends, pairs->partition.boxes[z], z);
    for (const zone *a = zones; a < zones + side; a++)
        for (const zone *b = zones; b < zones + side; b++)
            *likeness++ = exp(-tv_xy_squared_distance(a->centre, b->centre) /
                              (reach * reach * sqrt(a->variance * b->variance)));
}

/* Blurs the rows of a square table, and writes them as columns. */
TV_VECTORISED static void blur_and_turn(const double *table, const double *likeness, size_t side,
                                        double *turned) {
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++) {
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (size_t other = 0; other < side; other++)
                sum += likeness[column * side + other] * table[row * side + other];
            turned[column * side + row] = sum;
        }
}

static size_t opposite_pair(size_t pair, size_t side) {
    return side ? pair % side * side + pair / side : 0;
}

/* A pair whose neighbours, or whose opposite, hold more than was guessed probably does so too. */
static tv_status learn_from_neighbours(tv_scope *scope, const model *work, double reach, double *guess) {
    const tv_finding *pairs = &work->evidence->latest[TV_PROBE_PAIRS];
    const tv_noisy *noisy = &pairs->answer.noisy;
    size_t side = pairs->probe.zone_count;
    double *likeness, *surplus, *weight, *spare;
    TV_ALLOC(scope, likeness, 4 * noisy->count);
    surplus = likeness + noisy->count, weight = surplus + noisy->count, spare = weight + noisy->count;
    for (size_t i = 0; i < side * side; i++) {
        double trust = 1 / (pow(noisy->deviation / guess[i], 2) + OWN_SPREAD * OWN_SPREAD),
               off = noisy->values[i] / guess[i] - 1;
        size_t back = opposite_pair(i, side);
        surplus[i] += trust * off, surplus[back] += RETURNING * trust * off;
        weight[i] += trust, weight[back] += RETURNING * trust;
    }
    find_likeness(work, side, reach, likeness);
    for (double *table = surplus; table < spare; table += noisy->count) {
        blur_and_turn(table, likeness, side, spare);
        blur_and_turn(spare, likeness, side, table);
    }
    for (size_t i = 0; i < noisy->count; i++)
        guess[i] *= fmax(1 + surplus[i] / (weight[i] + 1 / (SHARED_SPREAD * SHARED_SPREAD)), 0.2);
    return TV_OK;
}

static tv_status absorb_pairs(tv_scope *scope, model *work) {
    const tv_finding *pairs = &work->evidence->latest[TV_PROBE_PAIRS];
    size_t count = work->zones.count, side = pairs->probe.zone_count;
    double *guess, *estimate, total = tv_answer_total(&pairs->answer);
    TV_ALLOC(scope, guess, side * side);
    TV_ALLOC(scope, estimate, side * side);
    for (size_t from = 0; from < count; from++)
        for (size_t to = 0; to < count; to++)
            guess[measured_pair(work, from, to)] += total * work->flow[from * count + to] + 1e-30;
    memcpy(estimate, guess, side * side * sizeof *guess);
    TV_TRY(learn_from_neighbours(scope, work, WIDE_REACH, estimate));
    TV_TRY(learn_from_neighbours(scope, work, NEAR_REACH, estimate));
    tv_denoise(&pairs->answer, estimate);
    for (size_t from = 0; from < count; from++)
        for (size_t to = 0; to < count; to++) {
            size_t pair = measured_pair(work, from, to);
            work->flow[from * count + to] *= estimate[pair] / guess[pair];
        }
    return TV_OK;
}

/* The zone that an end lies in, and how far through that zone's mass. */
typedef struct {
    uint32_t zone;
    float turn;
} end_lot;

typedef struct {
    const model *model;
    double per_share, due, turn[2 * ZONES][TV_TRIP_ENDS];
    end_lot (*lots)[TV_TRIP_ENDS];
    size_t drawn, count;
    uint64_t seed;
    tv_path *paths;
} drawing;

static tv_xy place_end(const model *work, end_lot lot, int end, tv_rng *rng) {
    const tv_canvas *canvas = work->evidence->ends.canvas;
    const float *mass = work->evidence->ends.mass + (size_t)end * tv_canvas_pixels(canvas);
    const zone *within = &work->zones.items[lot.zone];
    double left = lot.turn * within->mass[end];
    int x = within->box.low[0], y = within->box.low[1];
    while ((left -= mass[y * canvas->side + x]) > 0) {
        if (x + 1 < within->box.high[0])
            x++;
        else if (y + 1 < within->box.high[1])
            x = within->box.low[0], y++;
        else
            break;
    }
    return tv_canvas_point(canvas, x + tv_rng_uniform(rng), y + tv_rng_uniform(rng));
}

static tv_status place_paths(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const drawing *work = data;
    for (size_t i = begin; i < end; i++) {
        tv_rng rng = tv_rng_new(work->seed, i);
        work->paths[i].count = TV_TRIP_ENDS;
        for (int which = 0; which < TV_TRIP_ENDS; which++)
            work->paths[i].points[which] = place_end(work->model, work->lots[i][which], which, &rng);
    }
    return TV_OK;
}

static void draw_lot(drawing *work, size_t number, int end) {
    work->lots[work->drawn][end] = (end_lot){(uint32_t)number, (float)tv_next_turn(&work->turn[number][end])};
}

typedef struct {
    size_t first, count;
} zone_range;

/* Systematic sampling, halving origins and destinations in turn. */
static void draw_between(drawing *work, zone_range from, zone_range to) {
    if (from.count > 1 && from.count >= to.count) {
        draw_between(work, (zone_range){from.first, from.count / 2}, to);
        draw_between(work, (zone_range){from.first + from.count / 2, from.count - from.count / 2}, to);
    } else if (to.count > 1) {
        draw_between(work, from, (zone_range){to.first, to.count / 2});
        draw_between(work, from, (zone_range){to.first + to.count / 2, to.count - to.count / 2});
    } else {
        const model *demand = work->model;
        work->due += work->per_share * demand->flow[from.first * demand->zones.count + to.first];
        for (; work->due >= 1 && work->drawn < work->count; work->due--, work->drawn++)
            draw_lot(work, from.first, 0), draw_lot(work, to.first, 1);
    }
}

static tv_status draw_paths(tv_scope *scratch, const model *demand, size_t count, tv_path *paths) {
    double total = 0;
    size_t zones = demand->zones.count;
    for (size_t i = 0; i < zones * zones; i++) total += demand->flow[i];
    drawing work = {demand, (double)count / total, 0.5, .count = count, tv_rng_next(demand->rng), paths};
    TV_ALLOC(scratch, work.lots, count);
    for (size_t z = 0; z < zones; z++)
        for (int end = 0; end < TV_TRIP_ENDS; end++) work.turn[z][end] = tv_rng_uniform(demand->rng);
    draw_between(&work, (zone_range){0, zones}, (zone_range){0, zones});
    return tv_parallel(scratch->ctx, count, 0, place_paths, &work);
}

tv_status tv_draw_demand(tv_context *ctx, const tv_evidence *evidence, tv_rng *rng, size_t count,
                         tv_path *paths) {
    TV_SCOPE(scratch, ctx);
    model work = {evidence, rng};
    TV_TRY(find_zones(scratch, &work));
    TV_ALLOC(scratch, work.flow, work.zones.count * work.zones.count);
    TV_ALLOC(scratch, work.rank, work.zones.count * work.zones.count);
    TV_TRY(tv_parallel(ctx, work.zones.count, 0, start_gravity, &work));
    balance(&work);
    TV_TRY(absorb_pairs(scratch, &work));
    balance(&work);
    return draw_paths(scratch, &work, count, paths);
}
