/* The chance of a right guess for someone who knows how popular each member truly is, which the history only
 * samples. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double trips;   /* counted in the history */
    double samples; /* how many independent ones that count is worth; at least 1 */
} tv_popularity;

typedef struct {
    double expected;
    double high; /* exceeded by one such set in a hundred */
} tv_chance;

tv_chance tv_chance_of_guess(const tv_popularity *members, size_t k, uint64_t seed);
