/* All that is kept about one person. It holds no pointer and no true position; zeroed is a new person. */
#pragma once

#include "mech/partners/quad.h"
#include "noise/entropy.h"
#include "table/table.h"

enum { TV_MOST_HAUNTS = 8, TV_PROFILE_BINS = 16, TV_MOST_LEVEL = TV_LARGEST_SIZE + 1 };

/* A place where the person spends time. */
typedef struct {
    tv_position position; /* noisy */
    float hours, visits;  /* both fade with age */
    int64_t last_seen;
} tv_haunt;

/* What grouping needs to know. */
typedef struct {
    tv_quad cell; /* of size 0; 0 before the first position */
    int64_t time; /* of the newest position that was believed */
    float profile[TV_PROFILE_BINS];
    /* The size of region that the most sensitive haunt needs. It holds wherever the person is, since a size
     * that changed with the place would show which one is home. */
    int32_t size;
    int32_t haunt_count;
} tv_presence;

typedef struct {
    tv_presence presence;
    tv_haunt haunts[TV_MOST_HAUNTS];
    tv_haunt here; /* the visit under way, which becomes a haunt if it lasts */
    float hours_watched;
    int32_t doubts; /* positions in a row that could not be reached */
} tv_person;

/* Takes positions in order of time. Passes over those that are no newer than the last, or out of reach.
 * Gives the number believed. */
size_t tv_person_update(tv_person *person, tv_track track, tv_entropy *entropy);

/* From 1 to TV_MOST_LEVEL, for a haunt below presence.haunt_count. A level needs a region of size level - 1.
 */
int tv_haunt_level(const tv_person *person, int haunt);

/* The Jensen-Shannon divergence of two profiles, from 0 to 1 bit. */
float tv_profile_divergence(const float *a, const float *b);
