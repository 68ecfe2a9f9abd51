/* The city's people, and what their phones record. Each life follows from the seed and the person's number.
 */
#pragma once

#include "simulate/city.h"

/* Friends come in circles of consecutive numbers. */
enum { TV_CIRCLE = 4 };

typedef struct {
    const tv_city *city;
    tv_plane plane;
    uint64_t seed;
    int64_t first_midnight; /* of a Monday, in local solar time */
    int days;
} tv_world;

typedef struct {
    tv_address home, work;
    tv_address shops[2], haunts[2];
    double leaves_hour, works_hours;
    double walks_metres; /* drives where it is further */
} tv_resident;

tv_resident tv_resident_of(const tv_world *world, size_t person);
/* Gives the number of the person's fixes, and writes them unless the arrays are NULL. */
size_t tv_live(const tv_world *world, size_t person, int64_t *time, tv_position *position);
