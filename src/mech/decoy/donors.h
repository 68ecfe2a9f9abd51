/* Donors: one trip for each person of a crowd, lined up along the central one. */
#pragma once

#include "base/sort.h"
#include "mech/decoy/rules.h"
#include "noise/entropy.h"

enum { TV_MOST_OWN_DONORS = 32, TV_MOST_DONORS = 96, TV_STATIONS = 32, TV_MOST_PIECES = 8 };

typedef struct {
    tv_trace trace;
    double hour;        /* of the local day, at its start */
    double first, last; /* the spots between which it may be used: a trip's own ends are never lent */
    bool measured;
    tv_samples samples;
    float remoteness[TV_SAMPLES];
    double spots[TV_STATIONS]; /* where it comes closest to each station */
    tv_xy at[TV_STATIONS];
} tv_donor;

typedef struct {
    const tv_decoy_source *source;
    tv_crowd crowd;
    tv_entropy entropy;
    tv_plane plane;
    size_t own_count, count; /* the crowd's own people come first, and guests from nearby crowds follow */
    const tv_past_trip *trips[TV_MOST_DONORS];
    tv_donor donors[TV_MOST_DONORS];
    double speed; /* the median of the crowd's own trips, in metres a second */
    tv_pair by_centrality[TV_MOST_OWN_DONORS];

    /* Stations are spots along the central trip. Piece p runs from station cuts[p] to cuts[p + 1]. */
    const tv_donor *central;
    double stations[TV_STATIONS];
    size_t cuts[TV_MOST_PIECES + 1], piece_count;
} tv_pool;

/* Gives false where the crowd has too few people. */
bool tv_pool_open(tv_pool *pool, const tv_decoy_source *source, size_t crowd, tv_context *ctx);
/* Adds the people whose trips nearby are most like this one. */
void tv_pool_add_guests(tv_pool *pool, const tv_shape *like);
/* Takes the trip of this rank as the central one, cuts it at its turning points, and lines up all donors. */
void tv_pool_line_up(tv_pool *pool, size_t rank);
/* How far from the trips of the crowd a donor is at a station, in metres. */
double tv_remoteness(const tv_pool *pool, tv_donor *donor, size_t station);

/* How badly a line stands for the trips of the crowd; only the order of such figures means anything. */
double tv_misfit(const tv_pool *pool, tv_line line);

/* Leaves the values sorted. */
double tv_median(double *values, size_t count);
