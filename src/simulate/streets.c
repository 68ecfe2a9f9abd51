/* The street network, and the fastest ways through it. */
#include <stdlib.h>

#include "simulate/city.h"

enum { MIDDLE = TV_CITY_SIDE / 2 };
static const double RADIUS_METRES = 7000, JITTER_METRES = 22;
static const double ARTERIAL_SPEED = 12, SIDE_STREET_SPEED = 6.5; /* metres a second, with stops */

static double from_middle(int line) {
    return (line - MIDDLE) / (double)MIDDLE;
}

/* Blocks grow toward the edge, and no street stays straight or runs due north. */
tv_xy tv_city_bend(int column, int row) {
    double u = from_middle(column), v = from_middle(row), reach = hypot(u, v);
    double scale = RADIUS_METRES * (0.55 + 0.45 * reach), turn = 0.35 - 0.25 * reach;
    double x = scale * (u + 0.04 * sin(5 * v)), y = scale * (v + 0.04 * sin(4 * u));
    return (tv_xy){x * cos(turn) - y * sin(turn), 0.85 * (x * sin(turn) + y * cos(turn))};
}

static bool in_town(int column, int row) {
    double u = from_middle(column), v = from_middle(row), bearing = atan2(v, u);
    return hypot(u, v) < 0.86 + 0.07 * sin(3 * bearing + 1) + 0.05 * cos(8 * bearing);
}

static bool in_river(int column, int row) {
    return fabs(row - (MIDDLE - 4.5 + 2 * sin(column / 4.5) - 3 * from_middle(column))) < 1.1;
}

static bool has_bridge(int column) {
    return column % (2 * TV_CITY_BLOCK) == 0 || column == MIDDLE + TV_CITY_BLOCK;
}

static bool exists(int column, int row) {
    return column >= 0 && column < TV_CITY_SIDE && row < TV_CITY_SIDE && in_town(column, row) &&
           (!in_river(column, row) || has_bridge(column));
}

static void add_street(tv_junction *from, int to, double seconds, bool arterial) {
    from->neighbour[from->street_count] = (uint16_t)to;
    from->seconds[from->street_count++] = (float)seconds;
    from->arterial |= arterial;
}

static void join(tv_city *city, tv_rng *rng, int column, int row, int east, int north) {
    if (!exists(column + east, row + north)) return;
    bool diagonal = east && north;
    bool arterial =
        diagonal ? (column - MIDDLE) * east == row - MIDDLE : (east ? row : column) % TV_CITY_BLOCK == 0;
    /* Suburbs have more dead ends than the centre. */
    double missing = 0.06 + 0.28 * hypot(from_middle(column), from_middle(row));
    if (!arterial && (diagonal || tv_rng_uniform(rng) < missing)) return;
    int from = row * TV_CITY_SIDE + column, to = from + north * TV_CITY_SIDE + east;
    tv_junction *a = &city->junctions[from], *b = &city->junctions[to];
    double seconds = tv_xy_distance(a->at, b->at) / (arterial ? ARTERIAL_SPEED : SIDE_STREET_SPEED);
    add_street(a, to, seconds, arterial);
    add_street(b, from, seconds, arterial);
}

void tv_city_lay_streets(tv_city *city, tv_rng *rng) {
    for (int j = 0; j < TV_CITY_JUNCTIONS; j++) {
        tv_xy *at = &city->junctions[j].at;
        *at = tv_city_bend(j % TV_CITY_SIDE, j / TV_CITY_SIDE);
        at->x += JITTER_METRES * tv_rng_normal(rng);
        at->y += JITTER_METRES * tv_rng_normal(rng);
    }
    static const int steps[][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    for (int j = 0; j < TV_CITY_JUNCTIONS; j++) {
        int column = j % TV_CITY_SIDE, row = j / TV_CITY_SIDE;
        for (size_t s = 0; s < TV_COUNT(steps) && exists(column, row); s++)
            join(city, rng, column, row, steps[s][0], steps[s][1]);
    }
    uint16_t toward[TV_CITY_JUNCTIONS];
    tv_city_find_ways(city, TV_CITY_CENTRE, toward);
    for (int j = 0; j < TV_CITY_JUNCTIONS; j++)
        city->junctions[j].buildable = toward[j] != j && !in_river(j % TV_CITY_SIDE, j / TV_CITY_SIDE);
}

/* Bellman-Ford with a queue, which on a lattice settles in a few sweeps. */
void tv_city_find_ways(const tv_city *city, uint16_t goal, uint16_t *toward) {
    float seconds[TV_CITY_JUNCTIONS];
    uint16_t queue[TV_CITY_JUNCTIONS] = {goal};
    bool queued[TV_CITY_JUNCTIONS] = {false};
    for (int j = 0; j < TV_CITY_JUNCTIONS; j++) {
        seconds[j] = j == goal ? 0 : INFINITY;
        toward[j] = (uint16_t)j;
    }
    for (size_t head = 0, tail = 1; head < tail; head++) {
        uint16_t from = queue[head % TV_CITY_JUNCTIONS];
        const tv_junction *junction = &city->junctions[from];
        queued[from] = false;
        for (int s = 0; s < junction->street_count; s++) {
            uint16_t to = junction->neighbour[s];
            if (seconds[from] + junction->seconds[s] >= seconds[to]) continue;
            seconds[to] = seconds[from] + junction->seconds[s];
            toward[to] = from;
            if (!queued[to]) queue[tail++ % TV_CITY_JUNCTIONS] = to;
            queued[to] = true;
        }
    }
}
