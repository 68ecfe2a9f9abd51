/* A k-d tree over earth-centred points, where the straight line orders distances as the great circle does.
 * Node n has the children 2n and 2n + 1, which halve its run of points. */
#include "geo/point_index.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/rng.h"

enum { LEAF_POINTS = 16, AXES = 3, SUBTREES = 16 };

typedef struct tv_indexed_point {
    double at[AXES];
    uint32_t index;
} point;

typedef struct tv_index_node {
    double low[AXES], high[AXES];
    uint32_t lowest_index; /* lets a search pass over a crowd of equal points */
} node;

typedef struct {
    size_t node, begin, end;
} branch;

static bool is_leaf(branch b) {
    return b.end - b.begin <= LEAF_POINTS;
}

static branch child(branch b, bool upper) {
    size_t middle = b.begin + (b.end - b.begin) / 2;
    return upper ? (branch){2 * b.node + 1, middle, b.end} : (branch){2 * b.node, b.begin, middle};
}

static point point_of(tv_position position, uint32_t index) {
    tv_xyz xyz = tv_xyz_of(position);
    return (point){{xyz.x, xyz.y, xyz.z}, index};
}

static node node_around(const point *points, size_t count) {
    node box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, UINT32_MAX};
    for (size_t i = 0; i < count; i++) {
        for (int axis = 0; axis < AXES; axis++) {
            box.low[axis] = TV_MIN(box.low[axis], points[i].at[axis]);
            box.high[axis] = TV_MAX(box.high[axis], points[i].at[axis]);
        }
        box.lowest_index = TV_MIN(box.lowest_index, points[i].index);
    }
    return box;
}

static bool lies_before(const point *a, const point *b, int axis) {
    return (a->at[axis] < b->at[axis]) | ((a->at[axis] == b->at[axis]) & (a->index < b->index));
}

static void swap(point *a, point *b) {
    point held = *a;
    *a = *b;
    *b = held;
}

/* Quickselect, with a partition that does not branch. */
static void split_at_median(point *points, size_t count, int axis) {
    tv_rng rng = tv_rng_new(count, 0);
    for (size_t low = 0, high = count; high - low > 1;) {
        swap(&points[low + tv_rng_below(&rng, high - low)], &points[high - 1]);
        point pivot = points[high - 1];
        size_t below = low;
        for (size_t i = low; i < high - 1; i++) {
            bool before = lies_before(&points[i], &pivot, axis);
            swap(&points[i], &points[below]);
            below += before;
        }
        swap(&points[below], &points[high - 1]);
        if (below == count / 2) return;
        if (below < count / 2)
            low = below + 1;
        else
            high = below;
    }
}

typedef struct {
    tv_point_index *index;
    branch subtrees[SUBTREES];
    size_t subtree_count;
} builder;

/* With `defer`, stops at the subtrees that threads will share. */
static void build_branch(builder *build, branch b, bool defer) {
    if (defer && b.node >= SUBTREES) {
        build->subtrees[build->subtree_count++] = b;
        return;
    }
    point *points = build->index->points + b.begin;
    node box = build->index->nodes[b.node] = node_around(points, b.end - b.begin);
    if (is_leaf(b)) return;
    int widest = 0;
    for (int axis = 1; axis < AXES; axis++)
        if (box.high[axis] - box.low[axis] > box.high[widest] - box.low[widest]) widest = axis;
    split_at_median(points, b.end - b.begin, widest);
    build_branch(build, child(b, false), defer);
    build_branch(build, child(b, true), defer);
}

static tv_status build_subtrees(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    builder *build = data;
    for (size_t i = begin; i < end; i++) build_branch(build, build->subtrees[i], false);
    return TV_OK;
}

static branch root(const tv_point_index *index) {
    return (branch){1, 0, index->count};
}

tv_status tv_point_index_build(tv_scope *scope, const tv_position *positions, size_t stride, size_t count,
                               tv_point_index *index) {
    enum { THREADS_FROM = 8192 };
    if (count >= UINT32_MAX) return tv_fail(scope->ctx, TV_FAILED, "too many positions to index: %zu", count);
    size_t leaves = 1;
    while (leaves * LEAF_POINTS < count) leaves *= 2;
    *index = (tv_point_index){.count = count};
    TV_ALLOC(scope, index->points, count);
    TV_ALLOC(scope, index->nodes, 2 * leaves);
    for (size_t i = 0; i < count; i++)
        index->points[i] =
            point_of(*(const tv_position *)((const char *)positions + i * stride), (uint32_t)i);
    builder build = {index};
    build_branch(&build, root(index), count >= THREADS_FROM);
    return tv_parallel(scope->ctx, build.subtree_count, 1, build_subtrees, &build);
}

/* While it runs, every distance is the square of a straight line. */
typedef struct {
    const tv_point_index *index;
    point centre;
    tv_neighbour limit; /* only what comes before this is wanted */
    tv_neighbour *found;
    size_t count, wanted;
} search;

static bool comes_before(tv_neighbour a, tv_neighbour b) {
    return a.distance < b.distance || (a.distance == b.distance && a.index < b.index);
}

static search search_around(const tv_point_index *index, tv_position centre, double radius) {
    const double rounding = 1e-8; /* metres, so that a point exactly at the radius is inside */
    double angle = radius / TV_EARTH_RADIUS;
    double chord = angle >= M_PI ? INFINITY : 2 * TV_EARTH_RADIUS * sin(angle / 2) + rounding;
    return (search){index, point_of(centre, 0), {UINT32_MAX, radius < 0 ? -1 : chord * chord}};
}

static tv_neighbour measure(const search *s, const point *p) {
    double x = p->at[0] - s->centre.at[0], y = p->at[1] - s->centre.at[1], z = p->at[2] - s->centre.at[2];
    return (tv_neighbour){p->index, x * x + y * y + z * z};
}

/* No point of the branch comes before this. */
static tv_neighbour best_case(const search *s, branch b) {
    const node *box = &s->index->nodes[b.node];
    point nearest = {.index = box->lowest_index};
    for (int axis = 0; axis < AXES; axis++)
        nearest.at[axis] = TV_CLAMP(s->centre.at[axis], box->low[axis], box->high[axis]);
    return measure(s, &nearest);
}

static tv_neighbour worst_case(const search *s, branch b) {
    const node *box = &s->index->nodes[b.node];
    point farthest = {0};
    for (int axis = 0; axis < AXES; axis++) {
        double at = s->centre.at[axis];
        farthest.at[axis] = at - box->low[axis] > box->high[axis] - at ? box->low[axis] : box->high[axis];
    }
    return measure(s, &farthest);
}

static void turn_into_metres(tv_neighbour *found, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double chord = sqrt(found[i].distance), sine = chord * (1 / (2 * TV_EARTH_RADIUS));
        /* Up to a kilometre or so, the series' further terms are below rounding. */
        found[i].distance = sine < 1e-4 ? chord + chord * sine * sine * (1.0 / 6)
                                        : 2 * TV_EARTH_RADIUS * asin(TV_MIN(sine, 1));
    }
}

/* Replaces the top of a heap that has the farthest on top. */
static void sink(tv_neighbour *heap, size_t count, tv_neighbour item) {
    size_t at = 0;
    for (size_t next = 1; next < count; at = next, next = 2 * at + 1) {
        next += next + 1 < count && comes_before(heap[next], heap[next + 1]);
        if (!comes_before(item, heap[next])) break;
        heap[at] = heap[next];
    }
    heap[at] = item;
}

static void keep(search *s, tv_neighbour item) {
    if (s->count == s->wanted) {
        sink(s->found, s->count, item);
    } else {
        size_t at = s->count++;
        for (; at && comes_before(s->found[(at - 1) / 2], item); at = (at - 1) / 2)
            s->found[at] = s->found[(at - 1) / 2];
        s->found[at] = item;
    }
    if (s->count == s->wanted) s->limit = s->found[0];
}

static void find_nearest(search *s, branch b) {
    if (is_leaf(b)) {
        for (size_t i = b.begin; i < b.end; i++) {
            tv_neighbour item = measure(s, &s->index->points[i]);
            if (comes_before(item, s->limit)) keep(s, item);
        }
        return;
    }
    tv_neighbour best[2] = {best_case(s, child(b, false)), best_case(s, child(b, true))};
    bool first = comes_before(best[1], best[0]);
    if (comes_before(best[first], s->limit)) find_nearest(s, child(b, first));
    if (comes_before(best[!first], s->limit)) find_nearest(s, child(b, !first));
}

size_t tv_points_nearest(const tv_point_index *index, tv_position centre, double radius, size_t wanted,
                         tv_neighbour *found) {
    if (!wanted) return 0;
    search s = search_around(index, centre, radius);
    s.found = found;
    s.wanted = wanted;
    find_nearest(&s, root(index));
    for (size_t left = s.count; left > 1; left--) {
        tv_neighbour farthest = found[0];
        sink(found, left - 1, found[left - 1]);
        found[left - 1] = farthest;
    }
    turn_into_metres(found, s.count);
    return s.count;
}

/* Only counts, where the search has nowhere to write. */
static void find_within(search *s, branch b) {
    if (is_leaf(b)) {
        for (size_t i = b.begin; i < b.end; i++) {
            tv_neighbour item = measure(s, &s->index->points[i]);
            if (!comes_before(item, s->limit)) continue;
            if (s->found) s->found[s->count] = item;
            s->count++;
        }
    } else if (!s->found && comes_before(worst_case(s, b), s->limit)) {
        s->count += b.end - b.begin;
    } else {
        for (int upper = 0; upper < 2; upper++)
            if (comes_before(best_case(s, child(b, upper)), s->limit)) find_within(s, child(b, upper));
    }
}

size_t tv_points_count_within(const tv_point_index *index, tv_position centre, double radius) {
    search s = search_around(index, centre, radius);
    find_within(&s, root(index));
    return s.count;
}

tv_status tv_points_within(tv_scope *scope, const tv_point_index *index, tv_position centre, double radius,
                           tv_neighbours *found) {
    TV_RESERVE(scope, *found, tv_points_count_within(index, centre, radius));
    search s = search_around(index, centre, radius);
    s.found = found->items;
    find_within(&s, root(index));
    turn_into_metres(found->items, found->count = s.count);
    return TV_OK;
}

static int compare_neighbours(const void *a, const void *b) {
    const tv_neighbour *first = a, *second = b;
    return comes_before(*second, *first) - comes_before(*first, *second);
}

void tv_neighbours_sort(tv_neighbour *neighbours, size_t count) {
    if (count) qsort(neighbours, count, sizeof *neighbours, compare_neighbours);
}
