/* The invented city: streets, public places and districts, in metres east and north of its centre. */
#pragma once

#include "base/rng.h"
#include "base/text.h"
#include "geo/plane.h"

/* Junctions are the points of a bent lattice, in which every TV_CITY_BLOCK-th line is an arterial. */
enum {
    TV_CITY_BLOCK = 7,
    TV_CITY_BLOCKS = 8,
    TV_CITY_SIDE = TV_CITY_BLOCK * TV_CITY_BLOCKS + 1,
    TV_CITY_JUNCTIONS = TV_CITY_SIDE * TV_CITY_SIDE,
    TV_CITY_CENTRE = TV_CITY_JUNCTIONS / 2,
    TV_CITY_PLACES = 4000,
    TV_MOST_STREETS = 8,
};

typedef struct {
    tv_xy at;
    bool arterial, buildable;
    int street_count;
    uint16_t neighbour[TV_MOST_STREETS];
    float seconds[TV_MOST_STREETS]; /* by car, on empty roads */
} tv_junction;

/* A building, reached from one junction. */
typedef struct {
    tv_xy at;
    uint16_t junction;
} tv_address;

typedef enum { TV_FOR_WORK, TV_FOR_ERRANDS, TV_FOR_LEISURE, TV_PURPOSES } tv_purpose;

typedef struct {
    const char *name, *title;
    tv_purpose purpose;
} tv_city_category;

typedef struct {
    tv_address address;
    const tv_city_category *category;
} tv_city_place;

typedef struct {
    tv_junction junctions[TV_CITY_JUNCTIONS];
    tv_city_place places[TV_CITY_PLACES];
    /* Running sums, to draw from. */
    double residents[TV_CITY_JUNCTIONS], visitors[TV_PURPOSES][TV_CITY_PLACES];
    /* toward[goal][from] is the next junction on the fastest way. NULL where `goal` has no public place. */
    uint16_t *toward[TV_CITY_JUNCTIONS];
} tv_city;

/* Where a point of the lattice lies. */
tv_xy tv_city_bend(int column, int row);
void tv_city_lay_streets(tv_city *city, tv_rng *rng);
/* Fills `toward` for one goal. A junction that cannot reach it points at itself. */
void tv_city_find_ways(const tv_city *city, uint16_t goal, uint16_t *toward);

tv_status tv_city_build(tv_scope *scope, uint64_t seed, tv_city **city);
tv_address tv_city_draw_home(const tv_city *city, tv_rng *rng);
/* The nearest to `near` of some popular places. */
tv_address tv_city_draw_place(const tv_city *city, tv_rng *rng, tv_purpose purpose, tv_xy near, int choices);

/* Appends the districts as GeoJSON. */
void tv_city_write_zones(const tv_plane *plane, tv_text *text);
