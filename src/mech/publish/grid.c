/* The grid is a tree, measured one level at a time. Each level splits the cells of the one before by their
 * noisy weight; a cell that is too light to split is measured again, which weeds out those that were noise.
 */
#include "mech/publish/grid.h"

enum { TOP_CELLS = 256, MOST_SPLIT = 64, MOST_CELLS = 3000 };

static const double FINEST_METRES = 40, CITY_METRES = 100000;
/* In deviations: what keeps a top cell for another look, and what it must show in the end. */
static const double WORTH_A_LOOK = 1.7, REAL = 4.5;
/* The weight, in deviations, for each part of a split; and the people, likewise, for each period. */
static const double PER_CELL = 1.5, PER_PERIOD = 400;

typedef struct {
    float west, south, columns_per_metre, rows_per_metre;
    uint32_t columns, rows, first_child; /* no columns: not split */
} node;

typedef struct {
    tv_day_rules rules;
    size_t first_leaf, leaf_count, period_count, nodes;
} grid_plan;

static tv_status add_day(const void *data, const tv_day *day, tv_bins *bins) {
    const grid_plan *plan = data;
    const node *nodes = tv_plan_part(plan, plan->nodes);
    for (const tv_sighting *at = day->at; at < day->at + day->count; at++) {
        size_t index = 0;
        for (const node *n = nodes; n->columns; n = &nodes[index]) {
            int column = (int)((at->x - n->west) * n->columns_per_metre);
            int row = (int)((at->y - n->south) * n->rows_per_metre);
            index = n->first_child + (size_t)TV_CLAMP(row, 0, (int)n->rows - 1) * n->columns +
                    (size_t)TV_CLAMP(column, 0, (int)n->columns - 1);
        }
        if (index < plan->first_leaf) continue;
        size_t period = plan->period_count > 1
                            ? tv_period_of(at->timestamp, plan->rules.times.count, plan->period_count)
                            : 0;
        tv_add(bins, period * plan->leaf_count + index - plan->first_leaf, 1);
    }
    return TV_OK;
}

/* A cell weighs the root of a unit's time in it, so that places which many visit briefly are found too. */
static tv_status add_unit(const void *plan, const tv_unit *unit, tv_bins *bins) {
    TV_TRY(tv_tally_days(plan, unit, add_day, bins, 0));
    for (size_t i = 0; i < bins->touched_count; i++)
        bins->weight[bins->touched[i]] = sqrt(bins->weight[bins->touched[i]]);
    return TV_OK;
}

const tv_tally tv_publish_grid_tally = {"publish grid", add_unit, .needs_track = true};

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
                    (node){(float)(copy.west + column * size.x), (float)(copy.south + row * size.y)});
            TV_PUSH(grid->scope, grid->estimates, (estimate){size});
        }
    return TV_OK;
}

/* Splits the newest level, and gives the weight of what was kept. */
static tv_status deepen(tree *grid, double deviation, size_t periods, double *kept) {
    size_t begin = grid->first_leaf, end = grid->nodes.count;
    double least = (end == grid->top_end ? WORTH_A_LOOK : 0) * sqrt(grid->estimates.items[begin].variance);
    *kept = 0;
    for (size_t i = begin; i < end; i++)
        if (grid->estimates.items[i].weight > least) *kept += grid->estimates.items[i].weight;
    double per_cell = fmax(PER_CELL * deviation * grid->scale * sqrt((double)periods), *kept / MOST_CELLS);
    for (size_t i = begin; i < end; i++) {
        double weight = grid->estimates.items[i].weight;
        if (weight > least || end > grid->top_end)
            TV_TRY(split(grid, i, TV_CLAMP(weight / per_cell, 1, MOST_SPLIT)));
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
    double total = 0;
    for (size_t i = 0; i < grid->newest.count; i++) total += grid->newest.values[i];
    grid->scale = expected > 0 && total > expected && tv_is_gaussian(study) ? expected / total : 1;
    estimate *leaf = grid->estimates.items + grid->first_leaf;
    for (size_t i = 0; i < grid->newest.count; i++) {
        leaf[i % leaves].weight += grid->newest.values[i] * grid->scale;
        leaf[i % leaves].variance += tv_square(grid->newest.deviation * grid->scale);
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

/* The nearest weights that are not negative and sum to `total`. */
static void share_out(estimate *parts, size_t count, double total) {
    double cut = total > 0 ? -INFINITY : INFINITY;
    for (size_t above = count + 1, before = 0; total > 0 && above != before;) {
        double sum = 0;
        before = above, above = 0;
        for (size_t i = 0; i < count; i++)
            if (parts[i].weight > cut) sum += parts[i].weight, above++;
        if (above) cut = fmax(cut, (sum - total) / (double)above);
    }
    for (size_t i = 0; i < count; i++) parts[i].weight = fmax(0, parts[i].weight - cut);
}

static void make_consistent(tree *grid) {
    gather(grid);
    estimate *estimates = grid->estimates.items;
    for (size_t i = 1; i < grid->first_leaf; i++) {
        const node *parent = &grid->nodes.items[i];
        if (i < grid->top_end && estimates[i].weight < REAL * sqrt(estimates[i].variance))
            estimates[i].weight = 0;
        share_out(estimates + parent->first_child, child_count(parent), estimates[i].weight);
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
        density->cells[cell] = (tv_weighted_point){
            {corner->west + leaf[i].size.x / 2, corner->south + leaf[i].size.y / 2}, leaf[i].weight};
        /* A period departs from the pooled weight only as far as it stands out from the noise. */
        for (size_t period = 0; period < periods; period++) {
            double pooled = leaf[i].weight / (double)periods,
                   noise = 2 * grid->newest.deviation * grid->scale;
            double own = grid->newest.values[period * leaves + i] * grid->scale;
            density->period_weight[period * density->count + cell] =
                fmax(pooled / 1000, TV_CLAMP(pooled, own - noise, own + noise));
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

    tree grid = {scratch, .first_leaf = 1};
    TV_PUSH(scratch, grid.nodes, (node){(float)(-size.x / 2), (float)(-size.y / 2)});
    TV_PUSH(scratch, grid.estimates, (estimate){size});
    TV_TRY(split(&grid, 0, TOP_CELLS));
    grid.top_end = grid.nodes.count;
    for (int level = 0; level < levels; level++) {
        size_t level_periods = level + 1 == levels ? density->period_count : 1;
        if (level) TV_TRY(deepen(&grid, deviation, level_periods, &kept));
        if (grid.first_leaf == grid.nodes.count) return TV_OK;
        TV_TRY(measure_level(&grid, study, part, level_periods, kept));
    }
    make_consistent(&grid);
    return collect(scope, &grid, density);
}
