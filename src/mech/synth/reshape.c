#include "mech/synth/reshape.h"

static const double TEMPERATURE = 0.002;
/* Prices of a corner: for being one, and for turning right round. */
static const double CORNER = 0.01, TURN = 0.04;
static const double BORROWING = 0.2, ENDING = 0.1, ADDING = 0.15, DROPPING = 0.08, SHIFTING = 0.07;
static const double REACH = 0.5, END_REACH = 0.15, HEED = 0.3, SQUARING = 0.2;

/* A path with its prices. */
typedef struct {
    tv_path path;
    double travel[TV_PATH_MOST_POINTS]; /* of the stretch that begins at each point */
    double ends, total;
} priced_path;

typedef struct {
    const tv_market *market;
    const tv_scales *scales;
    double step_length, heed;
} pricing;

/* For each unit of weight, where the path itself adds `own` to the excess. */
static float price_of(tv_balance cell, float own) {
    return cell.stiffness * (cell.excess + own);
}

static double price_stretch(const pricing *work, tv_xy from, tv_xy to) {
    const tv_goals *goals = work->market->goals;
    const tv_canvas *canvas = &work->scales->canvas;
    tv_stretch stretch = tv_stretch_of(canvas, from, to, work->step_length);
    const tv_balance *balances = work->market->balances;
    float price = 0, own = stretch.metres * work->market->metre_weight;
    uint32_t toll = 0;
    for (int i = 0; i < stretch.count; i++) {
        tv_fit_place place = goals->places[tv_stretch_place(canvas, &stretch, i)];
        toll += place.toll;
        price += price_of(balances[place.cell], own) + price_of(balances[place.fine_cell], own) +
                 price_of(balances[place.first_bearing_cell + stretch.bearing], own);
    }
    return ((float)toll * TV_TOLL_UNIT + price * work->heed) * stretch.metres / work->scales->length.median;
}

static double price_corners(const tv_path *path) {
    double price = 0;
    for (size_t i = 1; i + 1 < path->count; i++) {
        tv_xy a = path->points[i - 1], b = path->points[i], c = path->points[i + 1];
        double dot = (b.x - a.x) * (c.x - b.x) + (b.y - a.y) * (c.y - b.y);
        double turn = 1 - dot / sqrt(tv_xy_squared_distance(a, b) * tv_xy_squared_distance(b, c) + 1e-9);
        price += CORNER + TURN * turn * turn;
    }
    return price;
}

static double price_goals(const pricing *work, const tv_trace *trace, int first, int end) {
    const tv_goal *goals = work->market->goals->items;
    double price = 0;
    for (const tv_goal *goal = goals + first; goal < goals + end; goal++) {
        tv_entry entries[2];
        size_t count = tv_probe_trace(work->scales, &goal->probe, goal->cell_of, trace, entries);
        for (size_t i = 0; i < count; i++)
            price += entries[i].weight *
                     price_of(work->market->balances[goal->first + entries[i].cell], entries[i].weight / 2);
    }
    return price;
}

static bool same_point(tv_xy a, tv_xy b) {
    return a.x == b.x && a.y == b.y;
}

/* Stretches that `known` has at the same distance from either end keep their price. */
static void price_path(const pricing *work, const priced_path *known, priced_path *priced) {
    const tv_path *path = &priced->path, *old = &known->path;
    size_t most = TV_MIN(path->count, old->count), head = 0, tail = 0;
    while (head < most && same_point(path->points[head], old->points[head])) head++;
    while (tail < most &&
           same_point(path->points[path->count - 1 - tail], old->points[old->count - 1 - tail]))
        tail++;
    tv_trace trace;
    tv_trace_outline(work->scales, tv_path_line(path), &trace);
    priced->ends = head && tail ? known->ends : price_goals(work, &trace, TV_GOAL_ENDS, TV_GOALS);
    priced->total =
        price_corners(path) + priced->ends + price_goals(work, &trace, TV_GOAL_LENGTH, TV_GOAL_ENDS);
    for (size_t i = 0; i + 1 < path->count; i++)
        priced->total += priced->travel[i] = i + 1 < head ? known->travel[i]
                                             : i + tail >= path->count
                                                 ? known->travel[i + old->count - path->count]
                                                 : price_stretch(work, path->points[i], path->points[i + 1]);
}

/* Puts `count` points in place of those strictly between two. */
static bool splice(tv_path *path, size_t after, size_t before, const tv_xy *points, size_t count) {
    size_t rest = path->count - before;
    if (after + 1 + count + rest > TV_PATH_MOST_POINTS) return false;
    memmove(path->points + after + 1 + count, path->points + before, rest * sizeof(tv_xy));
    for (size_t i = 0; i < count; i++) path->points[after + 1 + i] = points[i];
    path->count = after + 1 + count + rest;
    return true;
}

static bool borrow(const tv_path *donor, size_t after, size_t before, tv_path *path) {
    tv_line line = tv_path_line(donor);
    double enter = tv_line_closest(line, 0, path->points[after]);
    double leave = tv_line_closest(line, enter, path->points[before]);
    size_t first = (size_t)(enter + 1.2), end = (size_t)fmax(leave + 0.8, 0);
    return end > first && splice(path, after, before, donor->points + first, end - first);
}

void tv_follow(const tv_path *donor, tv_path *path) {
    borrow(donor, 0, path->count - 1, path);
}

/* Up to `reach` away, and mostly much less. */
static tv_xy draw_offset(tv_rng *rng, double reach) {
    double size = tv_rng_uniform(rng);
    size = 2 * reach * (0.1 + 0.9 * size * size);
    return (tv_xy){size * (tv_rng_uniform(rng) - 0.5), size * (tv_rng_uniform(rng) - 0.5)};
}

static bool shift(const tv_canvas *canvas, tv_xy *point, tv_xy offset) {
    *point = (tv_xy){point->x + offset.x, point->y + offset.y};
    return fabs(point->x) < -canvas->x.edge[0] && fabs(point->y) < -canvas->y.edge[0];
}

static double end_density(const tv_field *ends, size_t end, tv_xy point) {
    return tv_field_density(ends,
                            end * tv_canvas_pixels(ends->canvas) + tv_canvas_pixel(ends->canvas, point));
}

/* A Metropolis step, which by itself leaves the ends distributed as the field says. */
static bool move_end(const pricing *work, tv_path *path) {
    tv_rng *rng = work->market->rng;
    const tv_field *ends = &work->market->goals->evidence->ends;
    size_t end = tv_rng_below(rng, TV_TRIP_ENDS);
    tv_xy *point = &path->points[end * (path->count - 1)];
    double before = end_density(ends, end, *point);
    return shift(ends->canvas, point, draw_offset(rng, END_REACH * work->scales->length.median)) &&
           end_density(ends, end, *point) > before * tv_rng_uniform(rng);
}

static bool add_corner(const pricing *work, tv_path *path) {
    tv_rng *rng = work->market->rng;
    size_t at = tv_rng_below(rng, path->count - 1);
    tv_xy from = path->points[at], to = path->points[at + 1],
          corner = tv_xy_between(from, to, tv_rng_uniform(rng));
    double reach = 2 * REACH * (tv_xy_distance(from, to) + work->step_length);
    return shift(&work->scales->canvas, &corner, draw_offset(rng, reach)) &&
           splice(path, at, at + 1, &corner, 1);
}

static bool move_corners(const pricing *work, size_t count, tv_path *path) {
    if (path->count < count + 2) return add_corner(work, path);
    tv_xy *points = path->points + 1 + tv_rng_below(work->market->rng, path->count - 1 - count);
    double room =
        (tv_xy_distance(points[-1], points[0]) + tv_xy_distance(points[count - 1], points[count])) / 2;
    tv_xy offset = draw_offset(work->market->rng, REACH * room);
    for (size_t i = 0; i < count; i++)
        if (!shift(&work->scales->canvas, &points[i], offset)) return false;
    return true;
}

/* A bearing of the streets around a point, as a unit vector. */
static tv_xy draw_bearing(const pricing *work, tv_xy point) {
    const tv_goal *goal = &work->market->goals->items[TV_GOAL_BEARINGS];
    const double *shares =
        goal->shares + (size_t)goal->cell_of[tv_canvas_pixel(&work->scales->canvas, point)] * TV_BEARINGS;
    double total = 0;
    for (size_t b = 0; b < TV_BEARINGS; b++) total += shares[b];
    double spot = tv_quantile(shares, TV_BEARINGS, total * tv_rng_uniform(work->market->rng));
    double slope = (spot - 0.5) / (TV_BEARINGS / 2.0) - 1, size = sqrt(1 + slope * slope);
    return tv_rng_below(work->market->rng, 2) ? (tv_xy){1 / size, slope / size}
                                              : (tv_xy){-slope / size, 1 / size};
}

/* Joins two points along a grid of streets, with one corner or two. */
static bool square_off(const pricing *work, tv_path *path) {
    tv_rng *rng = work->market->rng;
    size_t after = tv_rng_below(rng, path->count - 1), skipped = tv_rng_below(rng, 4);
    size_t before = TV_MIN(after + 1 + skipped, path->count - 1), count = 1 + tv_rng_below(rng, 2);
    tv_xy from = path->points[after], to = path->points[before], corners[2] = {from, to};
    tv_xy along = draw_bearing(work, tv_xy_between(from, to, 0.5));
    double way = (to.x - from.x) * along.x + (to.y - from.y) * along.y,
           first = count == 1 ? way : way * tv_rng_uniform(rng);
    return shift(&work->scales->canvas, &corners[0], (tv_xy){along.x * first, along.y * first}) &&
           shift(&work->scales->canvas, &corners[1],
                 (tv_xy){along.x * (first - way), along.y * (first - way)}) &&
           splice(path, after, before, corners, count);
}

static bool drop_corner(tv_rng *rng, tv_path *path) {
    if (path->count < 3) return false;
    size_t after = tv_rng_below(rng, path->count - 2);
    return splice(path, after, after + 2, NULL, 0);
}

static bool borrow_some(const tv_market *market, tv_path *path) {
    size_t after = 0, before = path->count - 1;
    if (tv_rng_below(market->rng, 2)) after = tv_rng_below(market->rng, before);
    if (tv_rng_below(market->rng, 2)) before -= tv_rng_below(market->rng, before - after);
    return borrow(market->donors[tv_rng_below(market->rng, TV_DONORS)], after, before, path);
}

static bool propose(const pricing *work, tv_path *path) {
    double choice = tv_rng_uniform(work->market->rng);
    if ((choice -= BORROWING) < 0) return borrow_some(work->market, path);
    if ((choice -= ENDING) < 0) return move_end(work, path);
    if ((choice -= SQUARING) < 0) return square_off(work, path);
    if ((choice -= ADDING) < 0) return add_corner(work, path);
    if ((choice -= DROPPING) < 0) return drop_corner(work->market->rng, path);
    return move_corners(work, choice < SHIFTING ? 2 : 1, path);
}

bool tv_reshape(const tv_market *market, tv_path *path) {
    const tv_scales *scales = &market->goals->evidence->plan.scales;
    double length = tv_line_length(tv_path_line(path));
    pricing work = {market, scales, tv_step_length(scales, length),
                    pow(fmax(length / scales->length.median, 1), -HEED)};
    priced_path pair[2], *best = &pair[0], *trial = &pair[1];
    best->path = *path, trial->path.count = 0;
    price_path(&work, trial, best);
    bool changed = false;
    for (int attempt = 0; attempt < market->tries; attempt++) {
        trial->path = best->path;
        if (!propose(&work, &trial->path)) continue;
        price_path(&work, best, trial);
        if (trial->total >= best->total + 2 * TEMPERATURE * tv_rng_uniform(market->rng)) continue;
        priced_path *beaten = best;
        best = trial, trial = beaten, changed = true;
    }
    *path = best->path;
    return changed;
}
