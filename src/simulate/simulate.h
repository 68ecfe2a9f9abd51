/* An invented city to try things on. The same settings give the same city on any number of threads. */
#pragma once

#include "table/sheet.h"

typedef struct {
    size_t people;
    int days;
    uint64_t seed;
    tv_position centre;
} tv_simulation;

typedef struct {
    tv_sheet points, friends, places, homes;
    tv_span zones; /* GeoJSON */
} tv_simulated;

tv_status tv_simulate(tv_scope *scope, const tv_simulation *settings, tv_simulated *simulated);
