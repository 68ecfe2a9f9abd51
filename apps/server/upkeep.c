#include "server/upkeep.h"

#include <malloc.h>
#include <signal.h>

#include "server/clock.h"

static const struct timespec tick = {.tv_nsec = 100 * 1000 * 1000};
static const int64_t sweep_every = TV_MINUTE;

static sigset_t held_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

void gw_hold_signals(void) {
    sigset_t signals = held_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

typedef struct {
    gw_gateway *gateway;
    int64_t regroup_every;
    atomic_bool sweep_wanted, stopping;
} schedule;

static void report_failure(gw_gateway *gateway, const tv_context *ctx) {
    if (!*ctx->error) return;
    gateway->metrics.upkeep_failures++;
    gw_complain(gateway, ctx->error);
}

/* One thread is enough, and leaves the other cores to the callers. */
static tv_status regroup(tv_context *ctx, gw_gateway *gateway) {
    int64_t began = gw_steady_clock();
    ctx->threads = 1;
    TV_TRY(gw_people_regroup(ctx, gateway->people, gateway->blocks));
    gateway->metrics.regroup_milliseconds = gw_steady_clock() - began;
    gateway->metrics.regroupings++;
    return TV_OK;
}

/* The period runs on from the stored groups, so that a restart brings no update of its own. */
static void *tend_people(void *data) {
    schedule *plan = data;
    gw_gateway *gateway = plan->gateway;
    int64_t regrouped_at = gw_people_census(gateway->people).regrouped_at, swept_at = 0;
    for (; !plan->stopping; nanosleep(&tick, NULL)) {
        tv_context ctx = tv_context_branch(gateway->ctx);
        int64_t now = gw_wall_clock();
        bool regroup_due = llabs(now - regrouped_at) >= plan->regroup_every;
        if (atomic_exchange(&plan->sweep_wanted, false) || regroup_due ||
            llabs(now - swept_at) >= sweep_every) {
            swept_at = now;
            gw_people_sweep(&ctx, gateway->people, &gateway->clients);
            malloc_trim(0); /* or each thread's heap would stay at its peak */
        }
        if (regroup_due) {
            regrouped_at = now;
            regroup(&ctx, gateway);
        }
        report_failure(gateway, &ctx);
    }
    return NULL;
}

/* This thread writes nothing, so no disk can delay a revocation. */
void gw_keep_running(gw_gateway *gateway, gw_listener *listener, int64_t regroup_every) {
    schedule plan = {gateway, regroup_every};
    GThread *tender = g_thread_new("regroup", tend_people, &plan);
    sigset_t signals = held_signals();
    for (int signal; (signal = sigtimedwait(&signals, NULL, &tick)) != SIGTERM && signal != SIGINT;) {
        tv_context ctx = tv_context_branch(gateway->ctx);
        bool revoked_any = false;
        gw_clients_refresh(&ctx, &gateway->clients, &revoked_any);
        if (revoked_any) plan.sweep_wanted = true;
        if ((signal == SIGHUP || gw_identity_is_due(&gateway->identity)) &&
            gw_identity_renew(&ctx, &gateway->identity) == TV_OK)
            tv_notice(gateway->ctx, "The server's certificate is renewed.");
        gw_listener_cut_slow(listener);
        if (gateway->provider) gw_cache_expire(&gateway->provider->cache);
        report_failure(gateway, &ctx);
    }
    tv_notice(gateway->ctx, "Finishing the calls under way.");
    plan.stopping = true;
    g_thread_join(tender);
}
