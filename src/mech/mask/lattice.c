#include "mech/mask/lattice.h"

#include "noise/sample.h"

/* The least integer whose square is at least `square`. Floating point only supplies the first guess. */
static uint64_t root_above(__uint128_t square) {
    uint64_t root = (uint64_t)sqrt((double)square);
    while (root && (__uint128_t)root * root > square) root--;
    while ((__uint128_t)root * root < square) root++;
    return root;
}

/* Rejection from three independent Laplace draws. The sum of a step's three sizes is at most the root of 3
 * times its length, so draws that are wider by that factor lie above the target everywhere. Three tries in
 * five are accepted. */
tv_node tv_lattice_step(tv_entropy *entropy, uint32_t scale) {
    const uint64_t ticks = TV_LATTICE_TICKS_PER_METRE;
    uint64_t width = (root_above(3 * (__uint128_t)scale * scale) + ticks - 1) / ticks;
    for (;;) {
        int32_t step[3];
        __uint128_t sizes = 0, squares = 0;
        for (int axis = 0; axis < 3; axis++) {
            int64_t drawn = tv_discrete_laplace(entropy, width);
            uint64_t size = (uint64_t)(drawn < 0 ? -drawn : drawn);
            step[axis] = (int32_t)drawn;
            sizes += size;
            squares += (__uint128_t)size * size;
        }
        __uint128_t length = root_above(squares * ticks * ticks);
        if (tv_bernoulli_exp(entropy, length * width - sizes * scale, (__uint128_t)scale * width))
            return (tv_node){step[0], step[1], step[2]};
    }
}
