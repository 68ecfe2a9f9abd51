/* All that `flows` asks of a unit. A trip counts if it starts and ends in a zone. */
#pragma once

#include "geo/region.h"
#include "mech/flows/periods.h"
#include "tally/query.h"

/* Each round adds its parts, which are given by their offsets. */
typedef struct {
    tv_zone clock;
    tv_periods periods;
    tv_region within;
    uint32_t one_in; /* units, by a hash of their own points, answer the census, sizes and margins */
    size_t zone_index;
    size_t centres;        /* a tv_xyz for each zone */
    size_t zone_weights;   /* a float for each zone */
    double scattered_from; /* the ratio of L1 norm to L2 from which Gaussian noise serves a person better */

    /* Pairs are numbered: first all among `paired_count` zones, then the extras. */
    size_t ranks;  /* a uint32_t for each zone: its place among the paired, or TV_NONE */
    size_t extras; /* sorted tv_pair_key()s */
    uint32_t paired_count, extra_count;

    /* Of the last table. */
    size_t rows;    /* a tv_row_group for each 32 pairs */
    size_t columns; /* a uint32_t for each period: its column, or TV_NONE */
    uint32_t column_count;
} tv_flows_plan;

/* Which of 32 pairs have a row, and the first of those rows. All groups together fit the processor's cache.
 */
typedef struct {
    uint32_t has_row, first_row;
} tv_row_group;

static inline uint64_t tv_pair_key(uint32_t origin, uint32_t destination) {
    return (uint64_t)origin << 32 | destination;
}

/* One statistic: whether the unit has no trip, repeats its trips, or scatters them. */
extern const tv_tally tv_flows_census_tally;
enum { TV_NO_TRIPS, TV_REPEATED_TRIPS, TV_SCATTERED_TRIPS, TV_CENSUS_CELLS };

/* Histograms of the unit's number of trips, and of their L2 norm by pair and by pair and period. A size is
 * shared between the two steps around it, so that means are exact. */
extern const tv_tally tv_flows_sizes_tally;
enum { TV_SIZE_IN_TRIPS, TV_SIZE_BY_PAIR, TV_SIZE_BY_PERIOD, TV_SIZE_KINDS, TV_SIZE_STEPS = 40 };
/* 1, 2, 3, 4, 6, 8, 12... */
static inline double tv_size_at_step(size_t step) {
    return step ? ldexp(step % 2 ? 2 : 3, (int)(step - 1) / 2) : 1;
}

/* Trip ends by zone, times the zone's weight; trips by distance; trips by period. */
extern const tv_tally tv_flows_margins_tally;
enum { TV_BY_ZONE, TV_BY_DISTANCE, TV_BY_PERIOD, TV_MARGINS, TV_DISTANCE_BANDS = 32 };
/* Band 0 is no distance. From 90 m on, each is wider than the last by the root of 2. */
static inline uint32_t tv_distance_band(tv_xyz a, tv_xyz b) {
    double squared = (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
    int band = 64 - __builtin_clzll((uint64_t)(int64_t)squared >> 12 | 1);
    return squared > 0 ? (uint32_t)TV_MIN(band, TV_DISTANCE_BANDS - 1) : 0;
}

/* One statistic each: the keys of pairs that have no number yet; trips by pair; trips by row and column. */
extern const tv_tally tv_flows_extras_tally, tv_flows_pairs_tally, tv_flows_periods_tally;
