#include "tally/locate_tally.h"

enum { MOST_SAMPLES = 61 }; /* prime, so that a regular daily rhythm is not sampled at one phase */

/* One past the last cell, which tv_add() ignores, outside the grid. */
static size_t cell_at(const tv_degree_grid *grid, tv_position at) {
    uint32_t column = tv_region_eastward(&(tv_region){.west = grid->west}, at.lon) / grid->cell_width;
    uint32_t row = ((uint32_t)at.lat - (uint32_t)grid->south) / grid->cell_height;
    bool inside = at.lat >= grid->south && column < grid->columns && row < grid->rows;
    return inside ? row * grid->columns + column : (size_t)grid->rows * grid->columns;
}

static bool share_a_cell(const tv_degree_grid *grid, const tv_position *samples, size_t count) {
    tv_position low = samples[0], high = low;
    for (const tv_position *at = samples + 1; at < samples + count; at++) {
        low = (tv_position){TV_MIN(low.lat, at->lat), TV_MIN(low.lon, at->lon)};
        high = (tv_position){TV_MAX(high.lat, at->lat), TV_MAX(high.lon, at->lon)};
    }
    size_t cell = cell_at(grid, low);
    /* The cell on the antimeridian has both the lowest and the highest longitudes. */
    return cell < (size_t)grid->rows * grid->columns && cell == cell_at(grid, high) &&
           (int64_t)high.lon - low.lon < grid->cell_width;
}

/* A cell weighs the root of its samples: a place that is visited briefly, such as an airport, still counts,
 * while a stray fix takes little from the rest. */
static tv_status add_whereabouts(const void *plan, const tv_unit *unit, tv_bins *bins) {
    size_t count = TV_MIN(unit->track.count, (size_t)MOST_SAMPLES);
    const tv_position *samples = unit->track.position;
    tv_position picked[MOST_SAMPLES];
    if (count < unit->track.count) {
        for (size_t i = 0; i < MOST_SAMPLES; i++) picked[i] = samples[i * unit->track.count / MOST_SAMPLES];
        samples = picked;
    }
    if (count && share_a_cell(plan, samples, count))
        tv_add(bins, cell_at(plan, samples[0]), (double)count);
    else
        for (size_t i = 0; i < count; i++) tv_add(bins, cell_at(plan, samples[i]), 1);
    tv_take_roots(bins);
    return TV_OK;
}

static tv_status add_inside(const void *plan, const tv_unit *unit, tv_bins *bins) {
    size_t i = 0;
    while (i < unit->track.count && !tv_region_contains(plan, unit->track.position[i])) i++;
    tv_add(bins, i == unit->track.count, 1);
    return TV_OK;
}

const tv_tally tv_whereabouts_tally = {"whereabouts", add_whereabouts};
const tv_tally tv_inside_tally = {"inside", add_inside};
