#include "noise/accountant.h"

#include <math.h>

/* Shares may sum to 1 + SLACK, which forgives rounding in their sum. Each is worth 2 * SLACK less than its
 * face value, which pays for that and for rounding in the formulas here. */
static const double SLACK = 1e-9;

tv_accountant tv_accountant_new(double epsilon, double delta) {
    return (tv_accountant){.epsilon = epsilon, .delta = delta, .share_left = 1, .delta_share_left = 1};
}

/* Canonne, Kamath and Steinke (2020), corollary 13, solved for rho. Every order gives a valid answer. */
double tv_rho_within(double epsilon, double delta) {
    double best = 0;
    for (int step = -500; step <= 1000; step++) {
        double order = 1 + exp(step / 50.0);
        double loss = (log(delta) + log(order - 1) - order * log1p(-1 / order)) / (order - 1);
        best = fmax(best, (epsilon + loss) / order);
    }
    return best;
}

static bool affordable(double share, double left) {
    return share >= 0 && share <= left + SLACK;
}

tv_status tv_accountant_concentrate(tv_context *ctx, tv_accountant *accountant, double delta_share) {
    double delta = accountant->delta * delta_share * (1 - 2 * SLACK);
    bool possible = !accountant->rho && delta > 0 && accountant->share_left > SLACK &&
                    affordable(delta_share, accountant->delta_share_left);
    double rho = possible ? tv_rho_within(accountant->epsilon * accountant->share_left, delta) : 0;
    if (!(rho > 0)) return tv_fail(ctx, TV_FAILED, "the budget that is left cannot pay for Gaussian noise");
    accountant->rho = rho / (accountant->share_left + SLACK);
    accountant->delta_share_left -= delta_share;
    return TV_OK;
}

tv_noise tv_accountant_quote(const tv_accountant *accountant, double share, int64_t sensitivity) {
    double worth = share * (1 - 2 * SLACK);
    double scale = ceil((double)sensitivity /
                        (accountant->rho ? sqrt(2 * accountant->rho * worth) : accountant->epsilon * worth));
    bool drawable = scale >= 1 && scale <= (double)TV_MOST_SCALE;
    return (tv_noise){.gaussian = accountant->rho > 0, .scale = drawable ? (uint64_t)scale : 0};
}

tv_status tv_accountant_spend(tv_context *ctx, tv_accountant *accountant, double share, double delta_share,
                              int64_t sensitivity, tv_noise *noise) {
    if (!affordable(share, accountant->share_left) || !affordable(delta_share, accountant->delta_share_left))
        return tv_fail(ctx, TV_FAILED, "a measurement would overspend the release's budget");
    *noise = tv_accountant_quote(accountant, share, sensitivity);
    if (!noise->scale)
        return tv_fail(ctx, TV_FAILED, "a measurement's share of the budget is too small to draw noise for");
    accountant->share_left -= share;
    accountant->delta_share_left -= delta_share;
    return TV_OK;
}

int64_t tv_noise_draw(tv_noise noise, tv_entropy *entropy) {
    return noise.gaussian ? tv_discrete_gaussian(entropy, noise.scale)
                          : tv_discrete_laplace(entropy, noise.scale);
}

double tv_noise_deviation(tv_noise noise) {
    return noise.scale ? (double)noise.scale * (noise.gaussian ? 1 : M_SQRT2) : INFINITY;
}

/* Laplace: P(X >= k) = exp(-k / scale) / (1 + exp(-1 / scale)). Gaussian: P(X >= k + 1) is at most the normal
 * distribution's tail at k (proposition 25 of the same paper). */
int64_t tv_noise_tail(tv_noise noise, double probability) {
    double scale = (double)noise.scale, low = 0, high = 40;
    probability *= 1 - 2 * SLACK;
    if (!noise.gaussian) return (int64_t)ceil(fmax(0, -scale * log(probability * (1 + exp(-1 / scale))))) + 1;
    for (int i = 0; i < 60; i++) {
        double middle = (low + high) / 2;
        *(erfc(middle / M_SQRT2) / 2 > probability ? &low : &high) = middle;
    }
    return (int64_t)ceil(high * scale) + 1;
}
