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
    double high; /* with 95% confidence, no set at all is above its own */
} tv_chance;

tv_chance tv_chance_of_guess(const tv_popularity *members, size_t k, size_t set_count, uint64_t seed);
