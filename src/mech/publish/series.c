#include "mech/publish/series.h"

#include <math.h>

/* Shrinks the cosine coefficients an octave at a time, each by how far it rises above the noise. */
static void shrink_octaves(double *spectrum, size_t length, double variance) {
    for (size_t begin = 1; begin < length; begin *= 2) {
        size_t end = TV_MIN(2 * begin, length);
        double count = (double)(end - begin), energy = 0;
        for (size_t k = begin; k < end; k++) energy += spectrum[k] * spectrum[k];
        double noise = (count + 3 * sqrt(2 * count)) * variance,
               kept = energy > noise ? 1 - count * variance / energy : 0;
        for (size_t k = begin; k < end; k++) spectrum[k] *= kept;
    }
}

tv_status tv_smooth(tv_context *ctx, double *series, size_t count, size_t length, double deviation) {
    TV_SCOPE(scratch, ctx);
    double *basis, *spectrum;
    TV_ALLOC(scratch, basis, length * length);
    TV_ALLOC(scratch, spectrum, length);
    for (size_t k = 0; k < length; k++)
        for (size_t t = 0; t < length; t++)
            basis[k * length + t] = sqrt((k ? 2 : 1) / (double)length) *
                                    cos(M_PI * (double)k * ((double)t + 0.5) / (double)length);
    for (double *values = series; values < series + count * length; values += length) {
        for (size_t k = 0; k < length; k++) {
            spectrum[k] = 0;
            for (size_t t = 0; t < length; t++) spectrum[k] += basis[k * length + t] * values[t];
        }
        shrink_octaves(spectrum, length, deviation * deviation);
        for (size_t t = 0; t < length; t++) values[t] = 0;
        for (size_t k = 0; k < length; k++)
            for (size_t t = 0; t < length; t++) values[t] += basis[k * length + t] * spectrum[k];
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
