#include "tally/session.h"

#include "base/parallel.h"
#include "noise/accountant.h"
#include "tally/bins.h"

struct tv_session {
    tv_context *ctx;
    tv_privacy privacy;
    tv_sum_source source;
    tv_accountant accountant;
    json_t *spending;
};

enum { DRAWS_PER_BATCH = 2048 };

tv_status tv_session_open(tv_scope *scope, tv_privacy privacy, tv_sum_source source, tv_session **session) {
    TV_ALLOC(scope, *session, 1);
    **session = (tv_session){scope->ctx, privacy, source, tv_accountant_new(privacy.epsilon, privacy.delta),
                             json_array()};
    return tv_json_own(scope, (*session)->spending);
}

tv_status tv_session_concentrate(tv_session *session, double delta_share) {
    double epsilon = session->privacy.epsilon * session->accountant.share_left;
    TV_TRY(tv_accountant_concentrate(session->ctx, &session->accountant, delta_share));
    TV_JSON_PUSH(session->ctx, session->spending,
                 json_pack("{ss sf sf sf}", "converted", "the rest of the budget, to zCDP", "epsilon",
                           epsilon, "delta", session->privacy.delta * delta_share, "rho",
                           session->accountant.rho * session->accountant.share_left));
    return TV_OK;
}

tv_privacy tv_session_privacy(const tv_session *session) {
    return session->privacy;
}

tv_norm tv_session_norm(const tv_session *session) {
    return session->accountant.rho ? TV_L2 : TV_L1;
}

double tv_session_share_left(const tv_session *session) {
    return fmax(0, session->accountant.share_left);
}

json_t *tv_session_spending(const tv_session *session) {
    return session->spending;
}

static double deviation_for(const tv_accountant *accountant, double share) {
    return tv_noise_deviation(tv_accountant_quote(accountant, share, TV_TICKS)) / TV_TICKS;
}

double tv_session_deviation(const tv_session *session, double share) {
    return deviation_for(&session->accountant, share);
}

double tv_session_concentrated_deviation(const tv_session *session, double share, double delta_share) {
    tv_context trial = tv_context_branch(session->ctx);
    tv_accountant accountant = session->accountant;
    if (!accountant.rho && tv_accountant_concentrate(&trial, &accountant, delta_share) != TV_OK)
        return INFINITY;
    return deviation_for(&accountant, share);
}

/* The chance that any of the keys which only one unit holds gets listed is at most the statistic's delta. */
static int64_t threshold_ticks(const tv_session *session, const tv_statistic *statistic, tv_noise noise) {
    double delta = session->privacy.delta * statistic->delta_share;
    return tv_key_cap_ticks(statistic) + tv_noise_tail(noise, delta / (double)statistic->most_keys);
}

static bool can_list_keys(const tv_session *session, const tv_statistic *statistic) {
    return statistic->most_keys > 0 && session->privacy.delta * statistic->delta_share > 1e-250;
}

double tv_session_threshold(const tv_session *session, const tv_statistic *statistic) {
    tv_noise noise = tv_accountant_quote(&session->accountant, statistic->share, TV_TICKS);
    if (!noise.scale || !can_list_keys(session, statistic)) return INFINITY;
    return (double)threshold_ticks(session, statistic, noise) * statistic->bound / TV_TICKS;
}

static tv_status buy_noise(tv_session *session, const tv_statistic *statistic, tv_noise *noise) {
    tv_context *ctx = session->ctx;
    bool shaped = statistic->key_size ? !statistic->cell_count && can_list_keys(session, statistic)
                                      : statistic->cell_count <= UINT32_MAX;
    if (!shaped || !(statistic->bound > 1e-50 && statistic->bound < 1e50))
        return tv_fail(ctx, TV_FAILED, "the statistic '%s' has no valid bound or size", statistic->name);
    double delta_share = statistic->key_size ? statistic->delta_share : 0;
    TV_TRY(tv_accountant_spend(ctx, &session->accountant, statistic->share, delta_share, TV_TICKS, noise));
    double cost = statistic->share * (noise->gaussian ? session->accountant.rho : session->privacy.epsilon);
    TV_JSON_PUSH(ctx, session->spending,
                 json_pack("{ss ss sf sf sf}", "measured", statistic->name, "noise",
                           noise->gaussian ? "discrete Gaussian" : "discrete Laplace",
                           noise->gaussian ? "rho" : "epsilon", cost, "delta",
                           session->privacy.delta * delta_share, "bound", statistic->bound));
    return TV_OK;
}

typedef struct {
    tv_context *ctx;
    tv_noise noise;
    int64_t *ticks;
} noising;

static tv_status add_noise(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const noising *work = data;
    tv_entropy entropy;
    TV_TRY(tv_entropy_fresh(work->ctx, &entropy));
    for (size_t i = begin; i < end; i++) work->ticks[i] += tv_noise_draw(work->noise, &entropy);
    return TV_OK;
}

/* Keys are sorted, since the order in which they were met depends on the data. */
static tv_status list_keys(tv_scope *scope, tv_sums *sums, size_t key_size, int64_t threshold, double tick,
                           tv_noisy *noisy) {
    TV_SCOPE(scratch, scope->ctx);
    TV_VECTOR(size_t) listed = {0};
    for (size_t i = 0; i < sums->ticks.count; i++)
        if (sums->ticks.items[i] >= threshold) TV_PUSH(scratch, listed, i);
    tv_sums_sort_by_key(sums, listed.items, listed.count);
    uint8_t *keys;
    TV_ALLOC(scope, keys, listed.count * key_size);
    TV_ALLOC(scope, noisy->values, listed.count);
    for (size_t i = 0; i < listed.count; i++) {
        memcpy(keys + i * key_size, tv_interner_key(&sums->keys, listed.items[i]).bytes, key_size);
        noisy->values[i] = (double)sums->ticks.items[listed.items[i]] * tick;
    }
    noisy->keys = keys;
    noisy->count = listed.count;
    noisy->threshold = (double)threshold * tick;
    return TV_OK;
}

static tv_status reveal(tv_scope *scope, const tv_session *session, const tv_statistic *statistic,
                        tv_noise noise, tv_sums *sums, tv_noisy *noisy) {
    noising work = {session->ctx, noise, sums->ticks.items};
    TV_TRY(tv_parallel(session->ctx, sums->ticks.count, DRAWS_PER_BATCH, add_noise, &work));
    double tick = statistic->bound / TV_TICKS;
    noisy->deviation = tv_noise_deviation(noise) * tick;
    if (statistic->key_size)
        return list_keys(scope, sums, statistic->key_size, threshold_ticks(session, statistic, noise), tick,
                         noisy);
    noisy->count = statistic->cell_count;
    TV_ALLOC(scope, noisy->values, noisy->count);
    for (size_t i = 0; i < noisy->count; i++) noisy->values[i] = (double)sums->ticks.items[i] * tick;
    return TV_OK;
}

tv_status tv_measure(tv_scope *scope, tv_session *session, const tv_query *query, tv_noisy *noisy) {
    TV_SCOPE(scratch, session->ctx);
    tv_noise *noises;
    TV_ALLOC(scratch, noises, query->statistic_count);
    for (size_t s = 0; s < query->statistic_count; s++) {
        noisy[s] = (tv_noisy){0};
        if (query->statistics[s].share != 0) TV_TRY(buy_noise(session, &query->statistics[s], &noises[s]));
    }
    tv_sums *sums;
    TV_TRY(tv_sums_new(scratch, query, &sums));
    TV_TRY(session->source.sum(session->ctx, session->source.data, query, session->privacy.unit,
                               tv_session_norm(session), sums));
    for (size_t s = 0; s < query->statistic_count; s++)
        if (noises[s].scale)
            TV_TRY(reveal(scope, session, &query->statistics[s], noises[s], &sums[s], &noisy[s]));
    tv_progress(session->ctx, "measuring", 1 - session->accountant.share_left);
    return TV_OK;
}
