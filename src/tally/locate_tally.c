#include "tally/locate_tally.h"

enum { MOST_SAMPLES = 61 }; /* prime, so that a regular daily rhythm is not sampled at one phase */

/* A cell weighs the root of its samples: a place that is visited briefly, such as an airport, still counts,
 * while a stray fix takes little from the rest. */
static tv_status add_whereabouts(const void *plan, const tv_unit *unit, tv_bins *bins) {
    const tv_degree_grid *grid = plan;
    tv_region edge = {.west = grid->west};
    size_t samples = TV_MIN(unit->track.count, (size_t)MOST_SAMPLES);
    /* Fetched in a loop of their own, the samples' cache misses overlap. */
    tv_position sampled[MOST_SAMPLES];
    for (size_t i = 0; i < samples; i++)
        sampled[i] = unit->track.position[samples < MOST_SAMPLES ? i : i * unit->track.count / MOST_SAMPLES];
    /* Samples in a row mostly share a cell, and are added together. */
    for (size_t begin = 0, end = 1; begin < samples; begin = end++) {
        if (sampled[begin].lat < grid->south) continue;
        uint32_t column = tv_region_eastward(&edge, sampled[begin].lon) / grid->cell_width;
        uint32_t row = ((uint32_t)sampled[begin].lat - (uint32_t)grid->south) / grid->cell_height;
        if (column >= grid->columns || row >= grid->rows) continue;
        int64_t west = (int64_t)column * grid->cell_width,
                south = grid->south + (int64_t)row * grid->cell_height;
        while (end < samples && (uint64_t)(sampled[end].lat - south) < grid->cell_height &&
               (uint64_t)(tv_region_eastward(&edge, sampled[end].lon) - west) < grid->cell_width)
            end++;
        tv_add(bins, row * grid->columns + column, (double)(end - begin));
    }
    for (size_t i = 0; i < bins->touched_count; i++)
        bins->weight[bins->touched[i]] = sqrt(bins->weight[bins->touched[i]]);
    return TV_OK;
}

static tv_status add_inside(const void *plan, const tv_unit *unit, tv_bins *bins) {
    size_t i = 0;
    while (i < unit->track.count && !tv_region_contains(plan, unit->track.position[i])) i++;
    tv_add(bins, i == unit->track.count, 1);
    return TV_OK;
}

const tv_tally tv_whereabouts_tally = {"whereabouts", add_whereabouts, .needs_track = true};
const tv_tally tv_inside_tally = {"inside", add_inside, .needs_track = true};
