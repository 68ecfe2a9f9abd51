#include "mech/publish/series.h"

#include <math.h>
#include <string.h>

/* The energy that `count` coefficients of pure noise pass less than once in `odds` times, in variances
 * (Laurent and Massart 2000). The bound is loose, so small odds are enough. */
static double energy_of_noise(double count, double odds) {
    return count + 2 * sqrt(count * log(odds)) + 2 * log(odds);
}

typedef struct {
    double *coefficients; /* of cosines, in deviations; series after series */
    size_t count, length;
} spectra;

static double energy_in(const spectra *all, size_t series, size_t begin, size_t end) {
    const double *own = all->coefficients + series * all->length;
    double energy = 0;
    for (size_t k = begin; k < end; k++) energy += own[k] * own[k];
    return energy;
}

/* Shrinks one octave of each series by how far it rises above the noise. Many series give noise many tries,
 * so a rhythm that the others do not share has a higher bar, and counts for little where it only just clears
 * it.
 */
static void shrink_octave(const spectra *all, size_t begin, size_t end) {
    double width = (double)(end - begin), others = (double)all->count - 1, total = 0;
    for (size_t s = 0; s < all->count; s++) total += energy_in(all, s, begin, end);
    for (size_t s = 0; s < all->count; s++) {
        double energy = energy_in(all, s, begin, end);
        bool shared = total - energy > energy_of_noise(width * others, 30);
        double bar = energy_of_noise(width, shared ? 3 : 2 * (double)(all->count * begin));
        double kept = energy > bar ? 1 - fmax(width / energy, shared ? 0 : pow(bar / energy, 2)) : 0;
        for (size_t k = begin; k < end; k++) all->coefficients[s * all->length + k] *= kept;
    }
}

/* Row k of the orthonormal cosine basis. `cosines` holds a full turn in 4 * length steps. */
static void basis_row(const double *cosines, size_t k, size_t length, double *row) {
    double scale = sqrt((k ? 2 : 1) / (double)length);
    for (size_t t = 0, angle = k; t < length; t++) {
        row[t] = scale * cosines[angle];
        angle += 2 * k;
        angle -= angle >= 4 * length ? 4 * length : 0;
    }
}

TV_VECTORISED static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

tv_status tv_smooth(tv_context *ctx, double *series, size_t count, size_t length, double deviation) {
    TV_SCOPE(scratch, ctx);
    spectra all = {NULL, count, length};
    double *cosines, *row;
    TV_ALLOC(scratch, cosines, 4 * length);
    TV_ALLOC(scratch, row, length);
    TV_ALLOC(scratch, all.coefficients, count * length);
    for (size_t i = 0; i < 4 * length; i++) cosines[i] = cos(M_PI_2 * (double)i / (double)length);
    for (size_t k = 0; k < length; k++) {
        basis_row(cosines, k, length, row);
        for (size_t s = 0; s < count; s++)
            all.coefficients[s * length + k] = dot(row, series + s * length, length) / deviation;
    }
    for (size_t begin = 1; begin < length; begin *= 2) shrink_octave(&all, begin, TV_MIN(2 * begin, length));
    memset(series, 0, count * length * sizeof *series);
    for (size_t k = 0; k < length; k++) {
        basis_row(cosines, k, length, row);
        for (size_t s = 0; s < count; s++) {
            double amount = all.coefficients[s * length + k] * deviation;
            if (!amount) continue;
            for (size_t t = 0; t < length; t++) series[s * length + t] += amount * row[t];
        }
    }
    return TV_OK;
}

size_t tv_haar_span(size_t coefficient, size_t size) {
    for (; coefficient > 1; coefficient /= 2) size /= 2;
    return size;
}

void tv_haar(const double *values, size_t size, double *coefficients) {
    for (size_t i = 0; i < size; i++) coefficients[i] = 0;
    for (size_t i = 0; i < size; i++) {
        coefficients[0] += values[i];
        for (size_t node = size + i; node > 1; node /= 2)
            coefficients[node / 2] += node % 2 ? -values[i] : values[i];
    }
}

void tv_haar_inverse(const double *coefficients, size_t size, double *values) {
    for (size_t i = 0; i < size; i++) {
        values[i] = coefficients[0] / (double)size;
        for (size_t node = size + i, span = 2; node > 1; node /= 2, span *= 2)
            values[i] += (node % 2 ? -coefficients[node / 2] : coefficients[node / 2]) / (double)span;
    }
}

/* Pools adjacent violators; the pools' means are kept at the front of `values`. */
tv_status tv_isotonic(tv_context *ctx, double *values, size_t count) {
    TV_SCOPE(scratch, ctx);
    size_t *sizes, pools = 0;
    TV_ALLOC(scratch, sizes, count);
    for (size_t i = 0; i < count; i++) {
        double sum = values[i];
        size_t size = 1;
        for (; pools && values[pools - 1] * (double)size > sum; pools--)
            sum += values[pools - 1] * (double)sizes[pools - 1], size += sizes[pools - 1];
        values[pools] = sum / (double)size;
        sizes[pools++] = size;
    }
    while (pools--)
        for (size_t i = 0; i < sizes[pools]; i++) values[--count] = values[pools];
    return TV_OK;
}
