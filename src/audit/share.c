#include "audit/share.h"

#include "base/rng.h"

static const double FALSE_ALARM_RATE = 1e-3, NORMAL_95 = 1.959964;

json_t *tv_share_json(tv_share share) {
    double value = tv_share_value(share), low = value, high = value;
    if (share.sampled && share.trials) {
        double spread = NORMAL_95 * NORMAL_95 / (double)share.trials;
        double half = sqrt(spread * (value * (1 - value) + spread / 4));
        low = TV_CLAMP((value + spread / 2 - half) / (1 + spread), 0, value);
        high = TV_CLAMP((value + spread / 2 + half) / (1 + spread), value, 1);
    }
    return json_pack("{sf sI sI sb sf sf}", "share", value, "hits", (json_int_t)share.hits, "trials",
                     (json_int_t)share.trials, "sampled", share.sampled, "low", low, "high", high);
}

static double log_factorial(double n) {
    return lgamma_r(n + 1, &(int){0});
}

bool tv_beats_chance(tv_share found, double chance) {
    if (tv_share_value(found) <= chance) return false;
    double n = (double)found.trials, tail = 0;
    for (size_t hits = found.hits; hits <= found.trials && tail < FALSE_ALARM_RATE; hits++) {
        double k = (double)hits;
        tail += exp(log_factorial(n) - log_factorial(k) - log_factorial(n - k) + k * log(chance) +
                    (n - k) * log1p(-chance));
    }
    return tail < FALSE_ALARM_RATE;
}

/* At equal rates, the hits would fall to the two sides as their trials do. */
bool tv_beats_control(tv_share found, tv_share control) {
    return found.hits && tv_beats_chance((tv_share){found.hits, found.hits + control.hits},
                                         (double)found.trials / (double)(found.trials + control.trials));
}

size_t tv_draw_sample(size_t count, size_t wanted, size_t *drawn) {
    tv_rng rng = tv_rng_new(count, wanted);
    size_t taken = 0;
    for (size_t i = 0; i < count && taken < wanted; i++)
        if (tv_rng_below(&rng, count - i) < wanted - taken) drawn[taken++] = i;
    return taken;
}
