/* Prints the seconds that it takes to group 100,000 people of one city, and then again after a third have
 * moved. */
#include <stdio.h>
#include <time.h>

#include "base/rng.h"
#include "mech/partners/groups.h"

enum { PEOPLE = 100000 };

static void move(tv_presence *presence, tv_rng *rng) {
    double lat = 50 + 0.1 * tv_rng_normal(rng);
    presence->cell = tv_quad_at(tv_position_of_degrees(lat, 0.15 * tv_rng_normal(rng)), 0);
    presence->size = (int32_t)tv_rng_below(rng, TV_LARGEST_SIZE + 1);
    for (int bin = 0; bin < TV_PROFILE_BINS; bin++) presence->profile[bin] = 0.02F;
    presence->profile[tv_rng_below(rng, TV_PROFILE_BINS)] += 0.48F;
    presence->profile[tv_rng_below(rng, TV_PROFILE_BINS)] += 0.2F;
}

static tv_status time_rounds(tv_context *ctx) {
    TV_SCOPE(scope, ctx);
    const tv_blocks *blocks;
    tv_candidate *people;
    tv_rng rng = tv_rng_new(1, 0);
    TV_TRY(tv_blocks_build(scope, &(tv_survey){5, (uint8_t[TV_KEY_SIZE]){0}}, &blocks));
    TV_ALLOC(scope, people, PEOPLE);
    for (size_t step = 1; step <= 3; step += 2) {
        for (size_t i = 0; i < PEOPLE; i += step) move(&people[i].presence, &rng);
        tv_groups groups;
        clock_t start = clock();
        TV_TRY(tv_regroup(scope, blocks, people, PEOPLE, 0, &groups));
        printf("%.3f\n", (double)(clock() - start) / CLOCKS_PER_SEC);
        for (size_t i = 0; i < PEOPLE; i++)
            people[i].group = groups.group_of[i] == TV_NONE ? 0 : groups.items[groups.group_of[i]].id;
    }
    return TV_OK;
}

int main(void) {
    tv_context ctx = tv_context_new();
    return (int)time_rounds(&ctx);
}
