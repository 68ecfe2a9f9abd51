/* What is measured of one trip. Real and synthetic trips go through these same functions, so whatever a
 * statistic does to a long or an odd trip, the fit does too. */
#pragma once

#include "base/calendar.h"
#include "mech/synth/steps.h"
#include "tally/source.h"

enum {
    TV_TRIP_ENDS = 2,
    TV_OCTAVES = 20,             /* of length from 1 m, and of a person's number of trips */
    TV_START_HOURS = 48,         /* those of a weekday, then those of a weekend day */
    TV_MOST_LENGTH_CLASSES = 12, /* within which speeds are measured */
    TV_SPEED_OCTAVES = 10,       /* from TV_LEAST_SPEED */
    TV_SPEED_STEPS = 8,
    TV_DAY_PARTS = 8,
    TV_MOST_KNOTS = 64,
    TV_MOST_ZONES = 128,
};
#define TV_LEAST_SPEED 0.25

/* One of TV_START_HOURS, for a local time. */
static inline int tv_start_hour(int64_t local) {
    enum { SATURDAY = 5 };
    return (int)(tv_time_of_day(local) / TV_HOUR) + (tv_weekday_of(local) >= SATURDAY ? 24 : 0);
}

/* A logistic distribution of the logarithm of a distance, which makes its ranks roughly even. */
typedef struct {
    double median, spread;
} tv_ruler;

static inline double tv_ruler_rank(tv_ruler ruler, double metres) {
    return 1 / (1 + powf((float)(ruler.median / (metres + 1e-3)), (float)(1 / ruler.spread)));
}

static inline double tv_ruler_value(tv_ruler ruler, double rank) {
    return ruler.median * pow(rank / (1 - rank), ruler.spread);
}

/* The public scales of the statistics. They come from earlier noisy answers. */
typedef struct {
    tv_canvas canvas;
    tv_norm norm;
    tv_ruler length, span, speed, duration;
} tv_scales;

typedef struct {
    uint32_t cell;
    float weight;
} tv_entry;

typedef struct {
    double length, span, crow;   /* along the line, across its bounding box, and from end to end */
    uint32_t ends[TV_TRIP_ENDS]; /* places in a raster with a layer for each end */
    double seconds;              /* this and the next are known for real trips only */
    int start_hour;
    tv_steps steps;
} tv_trace;

void tv_trace_ends(const tv_scales *scales, tv_line line, tv_trace *trace);
/* Fills in the distances and the ends. */
void tv_trace_outline(const tv_scales *scales, tv_line line, tv_trace *trace);
/* Fills in the steps, after the outline. */
void tv_trace_steps(const tv_scales *scales, tv_line line, tv_trace *trace);
/* How far apart the steps of a trip of this length are. */
double tv_step_length(const tv_scales *scales, double length);

static inline uint32_t tv_class_of(tv_ruler ruler, double value, uint32_t classes) {
    uint32_t rank = (uint32_t)(tv_ruler_rank(ruler, value) * classes);
    return TV_MIN(rank, classes - 1);
}

typedef enum {
    TV_PROBE_TRAVEL,     /* distance by place and heading */
    TV_PROBE_BEARINGS,   /* distance by zone and bearing */
    TV_PROBE_ENDS,       /* first and last points */
    TV_PROBE_PAIRS,      /* origin zone by destination zone */
    TV_PROBE_OCTAVES,    /* length, roughly */
    TV_PROBE_LENGTH,     /* these four share a trip between the two knots around its value */
    TV_PROBE_SPAN,       /* the diagonal of the bounding box */
    TV_PROBE_CROW,       /* from end to end */
    TV_PROBE_DIRECTNESS, /* the crow's distance over the length */
    TV_PROBE_START,      /* origin zone by start hour */
    TV_PROBE_SPEED_OCTAVES,
    TV_PROBE_SPEED, /* length class by speed step */
    TV_PROBE_DURATION,
    TV_PROBE_PACE,       /* part of the day by slower or faster than usual */
    TV_PROBE_TRIP_COUNT, /* of a person, in octaves */
    TV_PROBE_KINDS,
} tv_probe_kind;

/* Of a probe that has a map. */
static inline size_t tv_cells_per_zone(tv_probe_kind kind, size_t zones) {
    if (kind == TV_PROBE_PAIRS) return zones;
    return kind == TV_PROBE_START ? TV_START_HOURS : kind == TV_PROBE_BEARINGS ? TV_BEARINGS : 1;
}
static inline bool tv_probe_follows_steps(tv_probe_kind kind) {
    return kind == TV_PROBE_TRAVEL || kind == TV_PROBE_BEARINGS;
}

typedef struct {
    tv_probe_kind kind;
    uint32_t cell_count, zone_count;
} tv_probe;

/* The weight that each metre of a trip gets in a probe that follows steps. */
double tv_metre_weight(const tv_scales *scales, const tv_probe *probe, const uint16_t *cell_of,
                       const tv_trace *trace);
/* Up to 1. Short trips weigh less in travel, or they would outweigh the others where they run. */
double tv_travel_fullness(const tv_scales *scales, double length);

/* Shares a weight of 1 between the two knots around `rank`, which runs from 0 to 1. */
static inline size_t tv_between_knots(double rank, uint32_t first, uint32_t knots, tv_entry *entries) {
    double spot = TV_CLAMP(rank, 0, 1) * (knots - 1);
    uint32_t below = TV_MIN((uint32_t)spot, knots - 2);
    entries[0] = (tv_entry){first + below, (float)(1 - (spot - below))};
    entries[1] = (tv_entry){first + below + 1, (float)(spot - below)};
    return 2;
}

/* Writes a trip's weights, whose norm is about 1, and gives their number. `cell_of` maps the places of a
 * raster to cells or zones. `entries` has room for TV_MOST_STEPS. */
size_t tv_probe_trace(const tv_scales *scales, const tv_probe *probe, const uint16_t *cell_of,
                      const tv_trace *trace, tv_entry *entries);
