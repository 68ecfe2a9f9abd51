#include "mech/synth/reshape.h"

/* A change that raises the price by about this much may still be taken. */
static const double TEMPERATURE = 0.0025;
/* Prices of a corner: for being one, and for being a right angle. A hairpin pays four times that. */
static const double CORNER = 0.008, TURN = 0.04;
/* A long trip weighs less by the metre, so it heeds the goals less, by this power of its length. */
static const double HEED = 0.5;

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

/* Of the stretches between the points of a line. Gives false for a line of too many steps. */
static bool price_stretches(const pricing *work, tv_line line, double *prices) {
    tv_corners corners;
    tv_steps steps;
    corners.count = line.count;
    for (size_t i = 0; i < line.count; i++)
        corners.x[i] = (float)line.points[i].x, corners.y[i] = (float)line.points[i].y;
    if (!tv_lay_steps(&work->scales->canvas, &corners, work->step_length, &steps)) return false;
    const tv_fit_place *places = work->market->goals->places;
    const tv_balance *balances = work->market->balances;
    float so_far[TV_MOST_STEPS + 1], sum = so_far[0] = 0, heed = (float)work->heed;
    for (size_t i = 0; i < steps.count; i++) {
        tv_fit_place place = places[steps.place[i]];
        float own = steps.metres[i] * work->market->metre_weight;
        float price = price_of(balances[place.cell], own) + price_of(balances[place.fine_cell], own) +
                      price_of(balances[place.first_bearing_cell + steps.bearing[i]], own);
        so_far[i + 1] = sum += ((float)place.toll * TV_TOLL_UNIT + price * heed) * steps.metres[i];
    }
    double per_metre = 1 / work->scales->length.median;
    for (size_t s = 0, begin = 0; s + 1 < line.count; begin = steps.stretch_end[s++])
        prices[s] = (so_far[steps.stretch_end[s]] - so_far[begin]) * per_metre;
    return true;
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
    size_t first = head ? head - 1 : 0, end = TV_MAX(first, TV_MIN(path->count - tail, path->count - 1));
    if (!price_stretches(work, (tv_line){path->points + first, end - first + 1}, priced->travel + first)) {
        priced->total = INFINITY;
        return;
    }
    for (size_t i = 0; i + 1 < path->count; i++) {
        if (i < first || i >= end)
            priced->travel[i] = known->travel[i < first ? i : i + old->count - path->count];
        priced->total += priced->travel[i];
    }
}

static void copy_path(const tv_path *from, tv_path *to) {
    to->count = from->count;
    memcpy(to->points, from->points, from->count * sizeof(tv_xy));
}

bool tv_reshape(const tv_market *market, tv_path *path) {
    const tv_scales *scales = &market->goals->evidence->plan.scales;
    double length = tv_line_length(tv_path_line(path));
    pricing work = {market, scales, tv_step_length(scales, length),
                    pow(fmax(length / scales->length.median, 1), -HEED)};
    priced_path pair[2], *best = &pair[0], *trial = &pair[1];
    copy_path(path, &best->path);
    trial->path.count = 0;
    price_path(&work, trial, best);
    bool changed = false;
    for (int attempt = 0; attempt < market->tries; attempt++) {
        copy_path(&best->path, &trial->path);
        if (!tv_propose(market, &trial->path)) continue;
        price_path(&work, best, trial);
        if (trial->total >= best->total + 2 * TEMPERATURE * tv_rng_uniform(market->rng)) continue;
        priced_path *beaten = best;
        best = trial, trial = beaten, changed = true;
    }
    if (changed) copy_path(&best->path, path);
    return changed;
}
