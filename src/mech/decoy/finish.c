#include "mech/decoy/finish.h"

/* In metres. */
static const double PROBE_STEP = 50, LONGEST_LONE_STRETCH = 300, LONE_STRETCH_OF_LENGTH = 0.02,
                    SHORTEST_ROUTE = 50;
static const double LEAST_SLIDE = 8, MOST_SLIDE = 20, MOST_SHAKE = 3, LONGEST_STEP = 400;
static const double LEAST_KEPT = 1.0 / 3, MOST_FROM_ONE_PERSON = 0.6, STRAIGHT_ON = 0.9;
enum { MOST_PROBES = 20000 };

/* Spots on the draft. */
typedef struct {
    double from, to, length;
} stretch;

static stretch longest_trodden_stretch(const tv_pool *pool, tv_line line, double length) {
    double spacing = fmax(PROBE_STEP, length / MOST_PROBES);
    double allowed = fmax(LONGEST_LONE_STRETCH, LONE_STRETCH_OF_LENGTH * length) + spacing;
    double walked = 0, began = 0, last_seen = -INFINITY, from = 0;
    stretch longest = {0};
    for (size_t i = 0; i < line.count; i++) {
        double step = i + 1 < line.count ? tv_xy_distance(line.points[i], line.points[i + 1]) : 0;
        int probes = 1 + (int)(step / spacing);
        for (int probe = 0; probe < probes; probe++) {
            double part = (double)probe / probes, spot = (double)i + part, here = walked + step * part;
            if (!tv_several_pass(&pool->source->ground, tv_unproject(&pool->plane, tv_line_at(line, spot))))
                continue;
            if (here - last_seen > allowed) began = here, from = spot;
            last_seen = here;
            if (here - began > longest.length) longest = (stretch){from, spot, here - began};
        }
        walked += step;
    }
    return longest;
}

static double largest_share(const tv_draft *draft) {
    double lent[TV_MOST_DONORS] = {0}, total = 0, most = 0;
    for (size_t i = 1; i < draft->count; i++) {
        double step = tv_xy_distance(draft->points[i - 1], draft->points[i]);
        most = fmax(most, lent[draft->donor[draft->piece[i]]] += step);
        total += step;
    }
    return most / total;
}

bool tv_trim_draft(const tv_pool *pool, tv_draft *draft) {
    tv_line line = {draft->points, draft->count};
    double length = tv_line_length(line);
    stretch kept = longest_trodden_stretch(pool, line, length);
    if (kept.length < fmax(LEAST_KEPT * length, SHORTEST_ROUTE)) return false;
    size_t first = (size_t)kept.from, last = (size_t)ceil(kept.to);
    tv_xy start = tv_line_at(line, kept.from), end = tv_line_at(line, kept.to);
    draft->points[first] = start, draft->points[last] = end;
    draft->count = last - first + 1;
    memmove(draft->points, draft->points + first, draft->count * sizeof *draft->points);
    memmove(draft->piece, draft->piece + first, draft->count * sizeof *draft->piece);
    return largest_share(draft) <= MOST_FROM_ONE_PERSON;
}

typedef struct {
    tv_pool *pool;
    tv_finished *route;
    tv_xy here;
    double longest_step;
} pen;

static double between(pen *self, double low, double high) {
    return low + (high - low) * tv_entropy_byte(&self->pool->entropy) / 255;
}

static void mark(pen *self, tv_xy point, int64_t time) {
    tv_finished *route = self->route;
    route->time[route->count] = time;
    route->position[route->count++] =
        tv_off_the_fixes(&self->pool->source->ground, tv_unproject(&self->pool->plane, point));
}

/* Steps take whole seconds, and a point that is less than two away is passed over. */
static void move_to(pen *self, tv_xy point, double speed) {
    point.x += between(self, -MOST_SHAKE, MOST_SHAKE);
    point.y += between(self, -MOST_SHAKE, MOST_SHAKE);
    double distance = tv_xy_distance(self->here, point);
    if (distance < 2 * speed && self->route->count > 1) return;
    int steps = 1 + (int)(distance / self->longest_step);
    int64_t each = TV_SECOND * TV_MAX(llround(distance / steps / speed), 1);
    for (int step = 1; step <= steps && self->route->count < TV_ROUTE_POINTS; step++)
        mark(self, tv_xy_between(self->here, point, (double)step / steps),
             self->route->time[self->route->count - 1] + each);
    self->here = point;
}

static tv_xy slid_towards(pen *self, tv_xy point, tv_xy goal) {
    return tv_xy_between(
        point, goal,
        fmin(between(self, LEAST_SLIDE, MOST_SLIDE) / (tv_xy_distance(point, goal) + 1e-9), 0.5));
}

static bool is_corner(tv_xy before, tv_xy point, tv_xy after) {
    double ahead = (point.x - before.x) * (after.x - point.x) + (point.y - before.y) * (after.y - point.y);
    return ahead < STRAIGHT_ON * tv_xy_distance(before, point) * tv_xy_distance(point, after);
}

/* Points slide along the route, which keeps them on the street. A corner is rounded by sliding both ways. */
void tv_finish_draft(tv_pool *pool, const tv_draft *draft, tv_finished *route) {
    const tv_xy *points = draft->points;
    double length = tv_line_length((tv_line){points, draft->count});
    pen self = {pool, route, points[0], fmax(LONGEST_STEP, 2 * length / TV_MOST_STEPS)};
    route->count = 0;
    mark(&self, self.here = slid_towards(&self, points[0], points[1]), 0);
    for (size_t i = 1; i < draft->count; i++) {
        bool last = i + 1 == draft->count,
             corner = !last && is_corner(points[i - 1], points[i], points[i + 1]);
        bool back = last || tv_entropy_byte(&pool->entropy) & 1;
        double speed = draft->speed[draft->piece[i]];
        if (corner || back) move_to(&self, slid_towards(&self, points[i], points[i - 1]), speed);
        if (corner || !back) move_to(&self, slid_towards(&self, points[i], points[i + 1]), speed);
    }
}
