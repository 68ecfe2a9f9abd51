#include "mech/synth/moves.h"

/* How far a corner moves, for the room that it has; and an end, for the median length. */
static const double REACH = 0.5, END_REACH = 0.15;

static const tv_canvas *canvas_of(const tv_market *market) {
    return market->goals->evidence->travel.canvas;
}

static double median_length(const tv_market *market) {
    return market->goals->evidence->plan.scales.length.median;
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
static bool move_end(const tv_market *market, tv_path *path) {
    tv_rng *rng = market->rng;
    const tv_field *ends = &market->goals->evidence->ends;
    size_t end = tv_rng_below(rng, TV_TRIP_ENDS);
    tv_xy *point = &path->points[end * (path->count - 1)];
    double before = end_density(ends, end, *point);
    return shift(ends->canvas, point, draw_offset(rng, END_REACH * median_length(market))) &&
           end_density(ends, end, *point) > before * tv_rng_uniform(rng);
}

static bool add_corner(const tv_market *market, tv_path *path) {
    tv_rng *rng = market->rng;
    size_t at = tv_rng_below(rng, path->count - 1);
    tv_xy from = path->points[at], to = path->points[at + 1],
          corner = tv_xy_between(from, to, tv_rng_uniform(rng));
    double reach = 2 * REACH * (tv_xy_distance(from, to) + median_length(market) / 16);
    return shift(canvas_of(market), &corner, draw_offset(rng, reach)) && splice(path, at, at + 1, &corner, 1);
}

static bool move_corners(const tv_market *market, size_t count, tv_path *path) {
    if (path->count < count + 2) return add_corner(market, path);
    tv_xy *points = path->points + 1 + tv_rng_below(market->rng, path->count - 1 - count);
    double room =
        (tv_xy_distance(points[-1], points[0]) + tv_xy_distance(points[count - 1], points[count])) / 2;
    tv_xy offset = draw_offset(market->rng, REACH * room);
    for (size_t i = 0; i < count; i++)
        if (!shift(canvas_of(market), &points[i], offset)) return false;
    return true;
}

/* A bearing of the streets around a point, as a unit vector. */
static tv_xy draw_bearing(const tv_market *market, tv_xy point) {
    const tv_goal *goal = &market->goals->items[TV_GOAL_BEARINGS];
    const double *shares =
        goal->shares + (size_t)goal->cell_of[tv_canvas_pixel(canvas_of(market), point)] * TV_BEARINGS;
    double total = 0;
    for (size_t b = 0; b < TV_BEARINGS; b++) total += shares[b];
    double spot = tv_quantile(shares, TV_BEARINGS, total * tv_rng_uniform(market->rng));
    double slope = (spot - 0.5) / (TV_BEARINGS / 2.0) - 1, size = sqrt(1 + slope * slope);
    return tv_rng_below(market->rng, 2) ? (tv_xy){1 / size, slope / size} : (tv_xy){-slope / size, 1 / size};
}

/* Joins two points along a grid of streets, with one corner or two. */
static bool square_off(const tv_market *market, tv_path *path) {
    tv_rng *rng = market->rng;
    size_t after = tv_rng_below(rng, path->count - 1), skipped = tv_rng_below(rng, 4);
    size_t before = TV_MIN(after + 1 + skipped, path->count - 1), count = 1 + tv_rng_below(rng, 2);
    tv_xy from = path->points[after], to = path->points[before], corners[2] = {from, to};
    tv_xy along = draw_bearing(market, tv_xy_between(from, to, 0.5));
    double way = (to.x - from.x) * along.x + (to.y - from.y) * along.y,
           first = count == 1 ? way : way * tv_rng_uniform(rng);
    return shift(canvas_of(market), &corners[0], (tv_xy){along.x * first, along.y * first}) &&
           shift(canvas_of(market), &corners[1], (tv_xy){along.x * (first - way), along.y * (first - way)}) &&
           splice(path, after, before, corners, count);
}

/* Ferries and patrols go back and forth. */
static bool double_back(const tv_market *market, tv_path *path) {
    tv_rng *rng = market->rng;
    size_t at = tv_rng_below(rng, path->count - 1);
    tv_xy from = path->points[at], to = path->points[at + 1];
    tv_xy turns[] = {tv_xy_between(from, to, 1 - tv_rng_uniform(rng) / 4),
                     tv_xy_between(from, to, tv_rng_uniform(rng) / 2)};
    return splice(path, at, at + 1, turns, TV_COUNT(turns));
}

/* Out along a stranger's way and back, as round trips go. */
static bool make_excursion(const tv_market *market, tv_path *path) {
    tv_line way = tv_path_line(market->stranger);
    size_t at = tv_rng_below(market->rng, path->count - 1), count = 0;
    double join = tv_line_closest(way, 0, path->points[at]),
           turn = tv_rng_uniform(market->rng) * (double)(way.count - 1);
    tv_xy points[2 * TV_PATH_MOST_POINTS];
    int step = turn > join ? 1 : -1;
    for (int i = (int)join + (step > 0); (turn - i) * step > 0; i += step) points[count++] = way.points[i];
    points[count] = tv_line_at(way, turn);
    for (size_t i = 0; i < count; i++) points[2 * count - i] = tv_xy_between(points[i], points[i + 1], 0.05);
    return splice(path, at, at + 1, points, 2 * count + 1);
}

static bool drop_corner(const tv_market *market, tv_path *path) {
    tv_rng *rng = market->rng;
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

static bool move_corner(const tv_market *market, tv_path *path) {
    return move_corners(market, 1, path);
}

static bool move_stretch(const tv_market *market, tv_path *path) {
    return move_corners(market, 2, path);
}

bool tv_propose(const tv_market *market, tv_path *path) {
    static const struct {
        bool (*make)(const tv_market *market, tv_path *path);
        int percent;
    } MOVES[] = {{square_off, 20}, {move_corner, 19}, {borrow_some, 16},   {add_corner, 15}, {move_end, 10},
                 {drop_corner, 8}, {move_stretch, 7}, {make_excursion, 3}, {double_back, 2}};
    size_t move = 0;
    for (int left = (int)tv_rng_below(market->rng, 100); left >= MOVES[move].percent; move++)
        left -= MOVES[move].percent;
    return MOVES[move].make(market, path);
}
