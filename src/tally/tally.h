/* The private side of the door. A tally looks at one unit of privacy and a public plan, and adds weights to
 * that unit's bins. It need not bound them: the door does, whatever the tally did. See GUARANTEE.md. */
#pragma once

#include "base/interner.h"
#include "base/rng.h"
#include "table/table.h"

/* A person, or a trip under --unit trip. */
typedef struct {
    tv_track track; /* all of its points; times are sure to rise only if the tally needs a timeline */
    const tv_table *table;
    size_t first_trip, trip_count; /* none where the table has no trips */
    tv_scope *scratch;             /* released after this unit */
} tv_unit;

static inline tv_track tv_unit_trip(const tv_unit *unit, size_t trip) {
    return tv_table_trip(unit->table, unit->first_trip + trip);
}

/* A generator that the track's first and last fix decide, so that every pass makes the same choices. */
static inline tv_rng tv_rng_of_track(tv_track track, uint64_t stream) {
    tv_position first = track.position[0], last = track.position[track.count - 1];
    uint64_t lats = (uint64_t)(uint32_t)first.lat << 32 | (uint32_t)last.lat;
    uint64_t lons = (uint64_t)(uint32_t)first.lon << 32 | (uint32_t)last.lon;
    return (tv_rng){tv_mix(lats + (uint64_t)track.time[0] * UINT64_C(0x9e3779b97f4a7c15)) + lons +
                    tv_mix(stream)};
}

/* Which of `count` lots a track falls in, by its own fixes alone. Equal tracks share a lot. */
static inline uint64_t tv_lot_of(tv_track track, uint64_t count) {
    if (count <= 1 || !track.count) return 0;
    tv_rng rng = tv_rng_of_track(track, 0);
    return tv_rng_below(&rng, count);
}
/* A smaller sample lies within a larger one. Sampling only saves time, and no privacy is claimed for it. */
static inline bool tv_is_one_in(uint64_t count, tv_track track) {
    return tv_lot_of(track, count) == 0;
}

/* One unit's weights in one statistic. They may be negative. */
typedef struct {
    size_t cell_count, touched_count;
    double *weight;
    uint32_t *touched;
    bool *is_touched;
    size_t held_cell;
    double held_weight; /* 0 unless tv_add_held() holds one back */
    /* Bounded ticks of earlier units, on their way to the sums while the memory for them is fetched. */
    struct {
        size_t cell;
        int64_t ticks;
    } queue[8];
    size_t queued;
    size_t key_size;
    TV_VECTOR(double) key_weights;
    tv_text keys;
} tv_bins;

/* Adds to a cell of a dense statistic; one past the end is ignored. */
static inline void tv_add(tv_bins *bins, size_t cell, double weight) {
    if (cell >= bins->cell_count) return;
    bins->touched[bins->touched_count] = (uint32_t)cell;
    bins->touched_count += !bins->is_touched[cell];
    bins->is_touched[cell] = true;
    bins->weight[cell] += weight;
}
/* The same, but the newest weight is held back until the unit is done, and tv_bins_norm() does not see it. A
 * unit with a single cell then never waits for a large statistic's memory. */
static inline void tv_add_held(tv_bins *bins, size_t cell, double weight) {
    if (cell >= bins->cell_count) return;
    if (bins->held_weight != 0) tv_add(bins, bins->held_cell, bins->held_weight);
    bins->held_cell = cell, bins->held_weight = weight;
}
/* Adds a positive weight to a key of a sparse statistic. */
tv_status tv_add_key(tv_bins *bins, const void *key, double weight);

/* Replaces each weight of a dense statistic with its root, so that brief visits count too. */
static inline void tv_take_roots(tv_bins *bins) {
    for (size_t i = 0; i < bins->touched_count; i++)
        bins->weight[bins->touched[i]] = sqrt(bins->weight[bins->touched[i]]);
}

typedef enum { TV_L1, TV_L2 } tv_norm;
/* Of what the unit has added to a dense statistic so far; for a histogram from which to choose a bound. */
double tv_bins_norm(const tv_bins *bins, tv_norm norm);

/* `add` gets one tv_bins for each statistic. It must be a function of the plan and this unit's points alone,
 * keep nothing between calls, and fail only for lack of memory. */
typedef struct {
    const char *name;
    tv_status (*add)(const void *plan, const tv_unit *unit, tv_bins *bins);
    bool needs_timeline;
} tv_tally;
