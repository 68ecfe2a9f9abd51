#include "mech/synth/ladder.h"

#include <math.h>
#include <string.h>

static size_t size_of(const tv_rung *rung) {
    return (size_t)rung->size[0] * (size_t)rung->size[1];
}

tv_status tv_ladder_new(tv_scope *scope, int side, tv_ladder_shape shape, tv_ladder *ladder) {
    tv_rung rung = {{side, side}};
    for (int r = 0;; r++) {
        int octave = r / 2;
        double spread = shape.spread * pow(shape.widening, octave);
        rung.precision = (float)(1 / (spread * spread));
        rung.halved = r < shape.lead || (r - shape.lead) % 2 ? shape.axis : !shape.axis;
        if (rung.size[rung.halved] == 1) rung.halved = !rung.halved;
        TV_ALLOC(scope, rung.buffer, size_of(&rung));
        if (r >= shape.lead && (r - shape.lead) % 2 == 0) {
            TV_ALLOC(scope, rung.term, 3 * size_of(&rung));
            rung.speed = rung.term + size_of(&rung), rung.step = rung.speed + size_of(&rung);
        }
        ladder->rungs[r] = rung;
        ladder->rung_count = r + 1;
        if (size_of(&rung) == 1) return TV_OK;
        rung.size[rung.halved] = (rung.size[rung.halved] + 1) / 2;
        rung.term = NULL;
    }
}

/* A fine value takes three quarters from the coarse one that it lies in, and the rest from this one. */
static int beside(int fine, int coarse_count) {
    int coarse = fine / 2 + (fine % 2 ? 1 : -1);
    return TV_CLAMP(coarse, 0, coarse_count - 1);
}

TV_VECTORISED static void widen_row(const float *restrict coarse, int count, float *restrict fine) {
    int last = (count - 1) / 2;
    fine[0] = coarse[0], fine[count - 1] = coarse[last];
    for (int i = 0; i < last; i++) {
        fine[2 * i + 1] = 0.75F * coarse[i] + 0.25F * coarse[i + 1];
        fine[2 * i + 2] = 0.25F * coarse[i] + 0.75F * coarse[i + 1];
    }
}

/* The transpose of widen_row(). */
TV_VECTORISED static void narrow_row(const float *restrict fine, int count, float *restrict coarse) {
    int last = (count - 1) / 2;
    for (int i = 1; i < last; i++)
        coarse[i] = 0.75F * (fine[2 * i] + fine[2 * i + 1]) + 0.25F * (fine[2 * i - 1] + fine[2 * i + 2]);
    coarse[last] = count % 2 ? 0 : fine[count - 1];
    if (last) coarse[last] += 0.25F * fine[2 * last - 1] + 0.75F * fine[2 * last];
    coarse[0] = fine[0] + (last ? 0.75F * fine[1] + 0.25F * fine[2] : coarse[0]);
}

TV_VECTORISED static void widen(const tv_rung *coarse, const tv_rung *fine) {
    int width = fine->size[0];
    for (int y = 0; y < fine->size[1]; y++) {
        float *row = fine->buffer + y * width;
        if (!fine->halved) {
            widen_row(coarse->buffer + y * coarse->size[0], width, row);
            continue;
        }
        const float *own = coarse->buffer + y / 2 * width,
                    *other = coarse->buffer + beside(y, coarse->size[1]) * width;
#pragma omp simd
        for (int x = 0; x < width; x++) row[x] = 0.75F * own[x] + 0.25F * other[x];
    }
}

TV_VECTORISED static void narrow(const tv_rung *fine, const tv_rung *coarse) {
    int width = fine->size[0];
    if (fine->halved) memset(coarse->buffer, 0, size_of(coarse) * sizeof(float));
    for (int y = 0; y < fine->size[1]; y++) {
        const float *row = fine->buffer + y * width;
        if (!fine->halved) {
            narrow_row(row, width, coarse->buffer + y * coarse->size[0]);
            continue;
        }
        float *own = coarse->buffer + y / 2 * width,
              *other = coarse->buffer + beside(y, coarse->size[1]) * width;
#pragma omp simd
        for (int x = 0; x < width; x++) own[x] += 0.75F * row[x];
#pragma omp simd
        for (int x = 0; x < width; x++) other[x] += 0.25F * row[x];
    }
}

TV_VECTORISED static void add_terms(const tv_rung *rung) {
    size_t size = size_of(rung);
#pragma omp simd
    for (size_t i = 0; i < size; i++) rung->buffer[i] += rung->term[i];
}

void tv_ladder_sum(tv_ladder *ladder) {
    tv_rung *rung = &ladder->rungs[ladder->rung_count - 1];
    rung->buffer[0] = rung->term ? rung->term[0] : 0;
    for (; rung > ladder->rungs; rung--) {
        widen(rung, rung - 1);
        if (rung[-1].term) add_terms(rung - 1);
    }
}

static void narrow_all(tv_ladder *ladder) {
    for (int r = 1; r < ladder->rung_count; r++) narrow(&ladder->rungs[r - 1], &ladder->rungs[r]);
}

void tv_ladder_set_steps(tv_ladder *ladder) {
    narrow_all(ladder);
    for (const tv_rung *rung = ladder->rungs; rung < ladder->rungs + ladder->rung_count; rung++)
        for (size_t i = 0, size = rung->term ? size_of(rung) : 0; i < size; i++)
            rung->step[i] = 1 / (rung->buffer[i] + rung->precision / 4);
}

/* Nesterov's method. */
TV_VECTORISED static float move_terms(const tv_rung *rung, float rate, float momentum) {
    size_t size = size_of(rung);
    float precision = rung->precision, loss = 0;
#pragma omp simd reduction(+ : loss)
    for (size_t i = 0; i < size; i++) {
        float push = rate * rung->step[i] * (rung->buffer[i] - precision * rung->term[i]);
        push = TV_CLAMP(push, -0.1F, 0.1F);
        rung->speed[i] = momentum * (rung->speed[i] + push);
        rung->term[i] += rung->speed[i] + push;
        loss += rung->term[i] * rung->term[i];
    }
    return loss * precision / 2;
}

double tv_ladder_descend(tv_ladder *ladder, float rate, float momentum) {
    double loss = 0;
    narrow_all(ladder);
    for (int r = 0; r < ladder->rung_count; r++)
        if (ladder->rungs[r].term) loss += move_terms(&ladder->rungs[r], rate, momentum);
    return loss;
}
