/* The grid is a tree, measured one level at a time. Each level splits the cells of the one before by their
 * noisy weight; a cell that is too light to split is measured again, which weeds out those that were noise.
 */
#include "mech/publish/grid.h"

#include <stdlib.h>

enum { TOP_CELLS = 256, MOST_SPLIT = 64, MOST_CELLS = 3000 };

static const double FINEST_METRES = 40, LARGE_METRES = 5000, CITY_METRES = 100000;
/* In deviations: what keeps a top cell for another look, what one next to a real one must show in the end,
 * and what a part of a cell must. */
static const double WORTH_A_LOOK = 1.7, LIKELY = 3.3, STANDS_OUT = 2;
/* The power of its weight by which a top cell is played down; k-means gets most of that back. */
static const double EMPHASIS = 0.7, RESTORED = 0.7;
/* The weight, in deviations, for each part of a split; and the people, likewise, for each period. */
static const double PER_CELL = 1.5, PER_PERIOD = 400;

typedef struct {
    float west, south, columns_per_metre, rows_per_metre;
    float emphasis;
    uint32_t columns, rows, first_child; /* no columns: not split */
} node;

typedef struct {
    tv_day_rules rules;
    size_t first_leaf, leaf_count, period_count, nodes;
} grid_plan;

static size_t leaf_at(const node *nodes, const tv_sighting *at) {
    size_t index = 0;
    for (const node *n = nodes; n->columns; n = &nodes[index]) {
        int column = (int)((at->x - n->west) * n->columns_per_metre);
        int row = (int)((at->y - n->south) * n->rows_per_metre);
        index = n->first_child + (size_t)TV_CLAMP(row, 0, (int)n->rows - 1) * n->columns +
                (size_t)TV_CLAMP(column, 0, (int)n->columns - 1);
    }
    return index;
}

static tv_status add_day(const void *data, const tv_day *day, tv_bins *bins) {
    const grid_plan *plan = data;
    const node *nodes = tv_plan_part(plan, plan->nodes);
    size_t index = 0;
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        if (at == day->at || !tv_same_spot(at - 1, at)) index = leaf_at(nodes, at);
        if (index < plan->first_leaf) continue;
        size_t period = plan->period_count > 1
                            ? tv_period_of(at->timestamp, plan->rules.times.count, plan->period_count)
                            : 0;
        tv_add(bins, period * plan->leaf_count + index - plan->first_leaf, tv_square(nodes[index].emphasis));
    }
    return TV_OK;
}

/* A cell weighs the root of a unit's time in it, so that places which many visit briefly are found too. */
static tv_status add_unit(const void *plan, const tv_unit *unit, tv_bins *bins) {
    TV_TRY(tv_tally_days(plan, unit, add_day, bins, 0));
    tv_take_roots(bins);
    return TV_OK;
}

const tv_tally tv_publish_grid_tally = {"publish grid", add_unit, .needs_timeline = true};

typedef struct {
    tv_xy size;
    double weight, variance;
} estimate;

typedef struct {
    tv_scope *scope;
    TV_VECTOR(node) nodes;
    TV_VECTOR(estimate) estimates;
    size_t first_leaf, top_end; /* the newest level starts here; the first ends here */
    tv_noisy newest;
    double scale; /* brings the newest level's values to the units of the first */
    double real;  /* the deviations that noise hardly ever reaches in any top cell */
} tree;

static size_t child_count(const node *parent) {
    return (size_t)parent->columns * parent->rows;
}

/* Into about `parts` cells, as square as they can be. */
static tv_status split(tree *grid, size_t index, double parts) {
    node *parent = &grid->nodes.items[index];
    tv_xy size = grid->estimates.items[index].size;
    double side = fmax(sqrt(size.x * size.y / parts), FINEST_METRES);
    parent->columns = (uint32_t)TV_CLAMP(round(size.x / side), 1, ceil(parts));
    parent->rows = (uint32_t)TV_CLAMP(round(size.y / side), 1, ceil(parts));
    parent->first_child = (uint32_t)grid->nodes.count;
    size = (tv_xy){size.x / parent->columns, size.y / parent->rows};
    parent->columns_per_metre = (float)(1 / size.x), parent->rows_per_metre = (float)(1 / size.y);
    node copy = *parent;
    for (uint32_t row = 0; row < copy.rows; row++)
        for (uint32_t column = 0; column < copy.columns; column++) {
            TV_PUSH(grid->scope, grid->nodes,
                    (node){(float)(copy.west + column * size.x), (float)(copy.south + row * size.y),
                           .emphasis = copy.emphasis});
            TV_PUSH(grid->scope, grid->estimates, (estimate){size});
        }
    return TV_OK;
}

static bool are_neighbours(const tree *grid, size_t a, size_t b) {
    int columns = (int)grid->nodes.items->columns, one = (int)a - 1, other = (int)b - 1;
    return abs(one % columns - other % columns) <= 1 && abs(one / columns - other / columns) <= 1;
}

/* However large epsilon is, the noise is taken to be at least one unit, so a few people never make a place.
 */
static double deviations_in(const tree *grid, size_t cell) {
    return grid->estimates.items[cell].weight / sqrt(grid->estimates.items[cell].variance + 1);
}

/* Beyond doubt, as a whole or by one of its parts. */
static bool is_real(const tree *grid, size_t cell) {
    const node *top = &grid->nodes.items[cell];
    double whole = deviations_in(grid, cell), best = whole;
    for (size_t i = 0; i < child_count(top); i++)
        best = fmax(best, deviations_in(grid, top->first_child + i));
    return whole > LIKELY && best > grid->real;
}

static bool is_near_real(const tree *grid, size_t cell) {
    for (size_t other = 1; other < grid->top_end; other++)
        if (are_neighbours(grid, cell, other) && is_real(grid, other)) return true;
    return false;
}

/* The centre has weight to spare, so from here on a unit that goes to the outskirts puts most of its weight
 * there. Drops the top cells that are not worth a look, and restates the others as they will now weigh. */
static void emphasise_outskirts(tree *grid) {
    double deviation = grid->newest.deviation, before = 0, after = 0;
    for (size_t i = 1; i < grid->top_end; i++) {
        double weight = fmax(0, grid->estimates.items[i].weight);
        bool worth = weight > WORTH_A_LOOK * deviation || is_near_real(grid, i);
        float *emphasis = &grid->nodes.items[i].emphasis;
        *emphasis = worth ? (float)pow(weight + 2 * deviation, -EMPHASIS) : 0;
        if (worth) before += weight, after += weight * *emphasis;
    }
    for (size_t i = 1; after && i < grid->top_end; i++) {
        double emphasis = grid->nodes.items[i].emphasis *= (float)(before / after);
        grid->estimates.items[i].weight *= emphasis;
        grid->estimates.items[i].variance *= emphasis * emphasis;
    }
}

/* Splits the newest level, and gives its weight. */
static tv_status deepen(tree *grid, double deviation, double *total) {
    size_t begin = grid->first_leaf, end = grid->nodes.count;
    *total = 0;
    for (size_t i = begin; i < end; i++) *total += grid->estimates.items[i].weight;
    double per_cell = fmax(PER_CELL * deviation * grid->scale, *total / MOST_CELLS);
    for (size_t i = begin; i < end; i++) {
        double parts = grid->estimates.items[i].weight / per_cell;
        /* A top cell has yet to prove itself, and many parts would thin out the evidence. */
        if (i < grid->top_end) parts = fmin(parts, deviations_in(grid, i) / PER_CELL);
        if (grid->nodes.items[i].emphasis) TV_TRY(split(grid, i, TV_CLAMP(parts, 1, MOST_SPLIT)));
    }
    grid->first_leaf = end;
    return TV_OK;
}

/* Under Gaussian noise a unit weighs more the finer it is spread, so each level is scaled to `expected`. */
static tv_status measure_level(tree *grid, const tv_study *study, double part, size_t periods,
                               double expected) {
    size_t leaves = grid->nodes.count - grid->first_leaf;
    grid_plan head = {study->rules, grid->first_leaf, leaves, periods};
    tv_text plan = tv_text_new(grid->scope);
    tv_plan_append(&plan, &head, sizeof head);
    size_t nodes = tv_plan_append(&plan, grid->nodes.items, grid->nodes.count * sizeof(node));
    TV_TRY(tv_text_status(&plan));
    ((grid_plan *)plan.bytes)->nodes = nodes;
    tv_statistic statistic = {"a level of the grid", part * study->budget, 1, TV_FILL, periods * leaves};
    TV_TRY(tv_measure(grid->scope, study->session,
                      &(tv_query){&tv_publish_grid_tally, plan.bytes, plan.size, &statistic, 1},
                      &grid->newest));
    tv_scale_up(&grid->newest, study->rules.one_in);
    double total = 0;
    for (size_t i = 0; i < grid->newest.count; i++) total += grid->newest.values[i];
    grid->scale = expected > 0 && total > expected && tv_is_gaussian(study) ? expected / total : 1;
    estimate *leaf = grid->estimates.items + grid->first_leaf;
    for (size_t period = 0; period < periods; period++)
        for (size_t i = 0; i < leaves; i++) {
            leaf[i].weight += grid->newest.values[period * leaves + i] * grid->scale;
            leaf[i].variance += tv_square(grid->newest.deviation * grid->scale);
        }
    return TV_OK;
}

/* Combines each cell's own measurement with the sum of its parts, by inverse variance. */
static void gather(tree *grid) {
    estimate *estimates = grid->estimates.items;
    for (size_t i = grid->first_leaf - 1; i > 0; i--) {
        const node *parent = &grid->nodes.items[i];
        if (!parent->columns) continue;
        double sum = 0, variance = 0;
        for (size_t child = parent->first_child; child < parent->first_child + child_count(parent); child++)
            sum += estimates[child].weight, variance += estimates[child].variance;
        double trust = estimates[i].variance / (estimates[i].variance + variance);
        estimates[i].weight += trust * (sum - estimates[i].weight);
        estimates[i].variance *= 1 - trust;
    }
}

/* Shares `total` among the parts by how far they stand out from the noise; if none does, the best gets all.
 */
static void share_out(estimate *parts, size_t count, double total, double deviations) {
    size_t best = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        if (parts[i].weight > parts[best].weight) best = i;
    for (size_t i = 0; i < count; i++) {
        double weight = parts[i].weight, noise = tv_square(deviations) * parts[i].variance;
        sum += parts[i].weight = weight > sqrt(noise) ? weight - noise / weight : 0;
    }
    if (count && !sum) sum = parts[best].weight = 1;
    for (size_t i = 0; i < count; i++) parts[i].weight *= total / sum;
}

static void make_consistent(tree *grid) {
    gather(grid);
    estimate *estimates = grid->estimates.items;
    for (size_t i = 1; i < grid->top_end; i++)
        if (deviations_in(grid, i) < LIKELY || !is_near_real(grid, i)) estimates[i].weight = 0;
    for (size_t i = 1; i < grid->first_leaf; i++) {
        const node *parent = &grid->nodes.items[i];
        estimate *parts = estimates + parent->first_child;
        bool large = fmax(parts->size.x, parts->size.y) > LARGE_METRES; /* a false one would lie far off */
        share_out(parts, child_count(parent), estimates[i].weight, large ? grid->real : STANDS_OUT);
    }
}

static tv_status collect(tv_scope *scope, const tree *grid, tv_density *density) {
    size_t leaves = grid->nodes.count - grid->first_leaf, periods = density->period_count, cell = 0;
    const estimate *leaf = grid->estimates.items + grid->first_leaf;
    for (size_t i = 0; i < leaves; i++) density->count += leaf[i].weight > 0;
    TV_ALLOC(scope, density->cells, density->count);
    TV_ALLOC(scope, density->period_weight, periods * density->count);
    for (size_t i = 0; i < leaves; i++) {
        if (!(leaf[i].weight > 0)) continue;
        const node *corner = &grid->nodes.items[grid->first_leaf + i];
        double plain = pow(corner->emphasis, RESTORED);
        density->cells[cell] = (tv_weighted_point){
            {corner->west + leaf[i].size.x / 2, corner->south + leaf[i].size.y / 2}, leaf[i].weight / plain};
        /* A period departs from the pooled weight only as far as it stands out from the noise. */
        for (size_t period = 0; period < periods; period++) {
            double pooled = leaf[i].weight / (double)periods,
                   noise = 2 * grid->newest.deviation * grid->scale;
            double own = grid->newest.values[period * leaves + i] * grid->scale;
            density->period_weight[period * density->count + cell] =
                fmax(pooled / 1000, TV_CLAMP(pooled, own - noise, own + noise)) / plain;
        }
        cell++;
    }
    return TV_OK;
}

tv_status tv_measure_density(tv_scope *scope, const tv_study *study, double part, tv_density *density) {
    TV_SCOPE(scratch, scope->ctx);
    tv_xy size = tv_region_size(&study->rules.region);
    size = (tv_xy){fmax(size.x, 1), fmax(size.y, 1)};
    int levels = 3 + (int)fmax(0, ceil(log(fmax(size.x, size.y) / CITY_METRES) / log(6)));
    part /= levels;
    double deviation = tv_study_deviation(study, part), kept = 0;
    double periods = study->census.people / (PER_PERIOD * deviation);
    *density = (tv_density){.period_count = (size_t)TV_CLAMP(
                                periods, 1, (double)TV_MIN(study->rules.times.count, TV_MOST_PERIODS))};

    tree grid = {scratch, .first_leaf = 1, .real = tv_is_gaussian(study) ? 4.5 : 6};
    TV_PUSH(scratch, grid.nodes, (node){(float)(-size.x / 2), (float)(-size.y / 2), .emphasis = 1});
    TV_PUSH(scratch, grid.estimates, (estimate){size});
    TV_TRY(split(&grid, 0, TOP_CELLS));
    grid.top_end = grid.nodes.count;
    TV_TRY(measure_level(&grid, study, part, 1, 0));
    emphasise_outskirts(&grid);
    for (int level = 1; level < levels; level++) {
        size_t level_periods = level + 1 == levels ? density->period_count : 1;
        TV_TRY(deepen(&grid, deviation * sqrt((double)level_periods), &kept));
        if (grid.first_leaf == grid.nodes.count) return TV_OK;
        TV_TRY(measure_level(&grid, study, part, level_periods, kept));
    }
    make_consistent(&grid);
    return collect(scope, &grid, density);
}
