#include "mech/decoy/filters.h"

enum { HALF_TIME = 1, NO_TIME, HALF_MEANING, NO_MEANING, HALF_SPACE, TWICE_AREA, NO_SPACE };

/* A move of less than the tolerance has no sign, or a street that runs due north would be full of turns. */
static bool turns_back(double move, double tolerance, int *heading) {
    int sign = (move > tolerance) - (move < -tolerance);
    bool back = sign * *heading < 0;
    if (sign) *heading = sign;
    return back;
}

size_t tv_turning_points(tv_line line, double tolerance, size_t *turns) {
    size_t kept = tv_line_simplify(line, tolerance, turns), count = 0;
    int east = 0, north = 0;
    for (size_t i = 0; i + 1 < kept; i++) {
        tv_xy from = line.points[turns[i]], to = line.points[turns[i + 1]];
        bool across = turns_back(to.x - from.x, tolerance, &east);
        if (turns_back(to.y - from.y, tolerance, &north) || across) turns[count++] = turns[i];
    }
    return count;
}

double tv_time_overlap(tv_hours a, tv_hours b) {
    double first = fmin(a.end - a.begin, 24), second = fmin(b.end - b.begin, 24);
    double later = b.begin - a.begin - 24 * floor((b.begin - a.begin) / 24);
    double both = fmax(0, fmin(first - later, second)) + fmax(0, fmin(first, later + second - 24));
    return first + second > 0 ? both / (first + second - both) : later == 0;
}

double tv_common_share(tv_line a, tv_line b, double match) {
    int longest[TV_PASSAGE_POINTS + 1] = {0};
    for (size_t i = 0; i < a.count; i++)
        for (size_t j = 1, diagonal = 0; j <= b.count; j++) {
            int with =
                (int)diagonal + (tv_xy_squared_distance(a.points[i], b.points[j - 1]) <= match * match);
            diagonal = (size_t)longest[j];
            longest[j] = TV_MAX(with, TV_MAX(longest[j], longest[j - 1]));
        }
    return (double)longest[b.count] / (double)TV_MIN(a.count, b.count);
}

static double best_matches(const tv_kinds *kinds, const tv_kinds_passed *a, const tv_kinds_passed *b) {
    double sum = 0;
    for (size_t i = 0; i < a->count; i++) {
        float best = 0;
        for (size_t j = 0; j < b->count; j++)
            best = TV_MAX(best, kinds->similarity[a->items[i] * kinds->count + b->items[j]]);
        sum += best;
    }
    return sum;
}

double tv_meaning_similarity(const tv_kinds *kinds, const tv_kinds_passed *a, const tv_kinds_passed *b) {
    if (!a->count && !b->count) return 1;
    return (best_matches(kinds, a, b) + best_matches(kinds, b, a)) / (double)(a->count + b->count);
}

static double signed_triangle(tv_xy a, tv_xy b, tv_xy c) {
    return ((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)) / 2;
}

static bool cross(tv_xy a, tv_xy next_a, tv_xy b, tv_xy next_b, tv_xy *crossing) {
    double before = signed_triangle(b, next_b, a), after = signed_triangle(b, next_b, next_a);
    if (before * after >= 0 || signed_triangle(a, next_a, b) * signed_triangle(a, next_a, next_b) >= 0)
        return false;
    *crossing = tv_xy_between(a, next_a, before / (before - after));
    return true;
}

/* A front moves along both lines, each time over the shorter diagonal, and closes where they cross. */
double tv_enclosed_area(tv_line a, tv_line b) {
    tv_xy on_a = a.points[0], on_b = b.points[0], crossing;
    double area = 0;
    for (size_t i = 1, j = 1; i < a.count || j < b.count;) {
        bool both = i < a.count && j < b.count;
        if (both && cross(on_a, a.points[i], on_b, b.points[j], &crossing)) {
            area += fabs(signed_triangle(on_a, on_b, crossing));
            on_a = a.points[i++], on_b = b.points[j++];
            area += fabs(signed_triangle(crossing, on_a, on_b));
            continue;
        }
        bool along_a =
            both ? tv_xy_squared_distance(a.points[i], on_b) <= tv_xy_squared_distance(on_a, b.points[j])
                 : i < a.count;
        tv_xy next = along_a ? a.points[i++] : b.points[j++];
        area += fabs(signed_triangle(on_a, on_b, next));
        *(along_a ? &on_a : &on_b) = next;
    }
    return area;
}

static tv_kinds_passed kinds_along(const tv_ground *ground, const tv_plane *plane, const tv_xy *points) {
    tv_kinds_passed passed = {0};
    for (size_t i = 0; i < TV_PASSAGE_POINTS && ground->kinds.count; i++) {
        uint16_t kind = tv_kind_at(ground, tv_unproject(plane, points[i]));
        size_t at = 0;
        while (at < passed.count && passed.items[at] != kind) at++;
        if (at == passed.count && kind != TV_NO_KIND) passed.items[passed.count++] = kind;
    }
    return passed;
}

tv_filters tv_filters_for(const tv_thresholds *thresholds, const tv_ground *ground, const tv_plane *plane,
                          tv_passage model) {
    return (tv_filters){thresholds, ground, plane, model, kinds_along(ground, plane, model.points)};
}

/* `halved` is the step at which the threshold is halved, and `dropped` the one at which it goes. */
static int step_for(double value, double threshold, int halved, int dropped) {
    return value >= threshold ? 0 : value >= threshold / 2 ? halved : dropped;
}

int tv_loosening_needed(const tv_filters *filters, const tv_passage *other) {
    const tv_thresholds *thresholds = filters->thresholds;
    const tv_passage *model = &filters->model;
    tv_line a = {model->points, TV_PASSAGE_POINTS}, b = {other->points, TV_PASSAGE_POINTS};
    double excess = tv_enclosed_area(a, b) / (fmax(model->length, 1) * thresholds->max_width);
    if (excess > 2) return NO_SPACE + ilogb(excess);
    /* Evenly spaced points of two like lines drift apart along them, the more the wider they are spaced. */
    double match = thresholds->match + model->length / (4 * TV_PASSAGE_POINTS);
    int step = step_for(tv_common_share(a, b, match), thresholds->min_common, HALF_SPACE, NO_SPACE);
    if (excess > 1) return TV_MAX(step, TWICE_AREA);
    if (step) return step;
    tv_kinds_passed kinds = kinds_along(filters->ground, filters->plane, other->points);
    step = step_for(tv_meaning_similarity(&filters->ground->kinds, &filters->kinds, &kinds),
                    thresholds->min_meaning, HALF_MEANING, NO_MEANING);
    if (step) return step;
    return step_for(tv_time_overlap(model->hours, other->hours), thresholds->min_overlap, HALF_TIME, NO_TIME);
}
