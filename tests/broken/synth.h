/* A town to synthesize, a loner far from it, and the broken way to count them. */
#pragma once

#include "geo/region.h"
#include "tally/source.h"

/* The usual method: it bounds each trip, whatever unit is promised. */
tv_sum_source test_source_by_trip(const tv_table *table);

extern const tv_region TEST_TOWN_REGION;
extern const tv_position TEST_REMOTE_SPOT;

/* `people` who make `trips` each across the town, and then one more who makes `loner_trips` at the spot. */
tv_table test_town(tv_scope *scope, int people, int trips, int loner_trips);
