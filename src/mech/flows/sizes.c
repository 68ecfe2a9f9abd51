#include "mech/flows/sizes.h"

enum { WINDOW = 3, OCTAVES = 64 };

/* In deviations: what a step must reach beside the hump, further below it, and alone above it. */
static const double BESIDE_HUMP = 1.2, BELOW_HUMP = 2.5, ALONE = 8;
/* The share of a count by which the model misses it, and of the trips cut off that scaling up misplaces. */
static const double MODEL_ERROR = 0.7, CLIPPING_ERROR = 0.35;

static size_t peak_of(const double *people) {
    size_t first = 0;
    double most = -INFINITY;
    for (size_t step = 0; step + WINDOW <= TV_SIZE_STEPS; step++) {
        double sum = people[step] + people[step + 1] + people[step + 2];
        if (sum > most) most = sum, first = step;
    }
    size_t peak = first;
    for (size_t step = first; step < first + WINDOW; step++)
        if (people[step] > people[peak]) peak = step;
    return peak;
}

tv_sizes tv_sizes_of(const tv_noisy *noisy) {
    tv_sizes sizes = {.deviation = noisy->deviation};
    const double *people = noisy->values;
    size_t peak = peak_of(people);
    for (size_t step = 0; step < TV_SIZE_STEPS; step++) {
        bool joins = step > peak ? sizes.people[step - 1] > 0 : step + WINDOW > peak;
        double least = joins ? BESIDE_HUMP : step < peak ? BELOW_HUMP : ALONE;
        if (people[step] >= fmax(least * noisy->deviation, 0.01)) sizes.people[step] = people[step];
    }
    sizes.people[peak] = fmax(people[peak], 1);
    return sizes;
}

static double sum_up_to(const tv_sizes *sizes, double bound) {
    double sum = 0;
    for (size_t step = 0; step < TV_SIZE_STEPS; step++)
        sum += sizes->people[step] * fmin(tv_size_at_step(step), bound);
    return sum;
}

double tv_mean_size(const tv_sizes *sizes) {
    return sum_up_to(sizes, INFINITY) / sum_up_to(sizes, 1);
}

typedef struct {
    double cells, trips;
} octave;

static double expected_error(const octave *octaves, double deviation, double kept) {
    double error = 0;
    for (const octave *o = octaves; o < octaves + OCTAVES; o++) {
        if (o->trips == 0) continue;
        double of_model = MODEL_ERROR * o->trips / o->cells, of_noise = 0.75 * deviation / kept;
        error += o->cells * of_model * of_noise / hypot(of_model, of_noise) +
                 CLIPPING_ERROR * (1 - kept) * o->trips;
    }
    return error;
}

tv_clipping tv_choose_clipping(const tv_sizes *sizes, const float *expected, size_t count, double deviation) {
    octave octaves[OCTAVES] = {0};
    for (size_t cell = 0; cell < count; cell++) {
        octave *o =
            &octaves[63 - __builtin_clzll((uint64_t)(int64_t)(TV_MIN(expected[cell], 1e12F) * 1024) | 1)];
        o->cells++, o->trips += expected[cell];
    }
    size_t top = TV_SIZE_STEPS - 1;
    while (top && sizes->people[top] == 0) top--;
    double whole = sum_up_to(sizes, INFINITY), least = INFINITY;
    tv_clipping best = {0};
    for (size_t step = top + 1; step--;) {
        double bound = tv_size_at_step(step), kept = sum_up_to(sizes, bound) / whole;
        double error = expected_error(octaves, deviation * bound, kept);
        if (error < least) least = error, best = (tv_clipping){bound, kept};
    }
    best.unseen = sizes->deviation * (tv_size_at_step(top + 2) - best.bound) / whole;
    return best;
}
