/* What the rounds of one release have learnt so far. All of it is noisy or public. */
#pragma once

#include "mech/flows/flows.h"
#include "mech/flows/sizes.h"

/* No table has more cells than this many zones have pairs. */
enum { TV_MOST_PAIRED_ZONES = 2048, TV_MOST_FLOW_CELLS = TV_MOST_PAIRED_ZONES * TV_MOST_PAIRED_ZONES };

typedef struct {
    tv_scope *scope;
    tv_session *session;
    const tv_flows_settings *settings;
    size_t zone_count;
    tv_flows_plan head; /* copied to the front of `plan` for each round */
    tv_text plan;
    tv_xyz *centres;

    /* From the census. */
    bool by_person, gaussian;
    tv_location location;
    double trips;
    tv_sizes sizes[TV_SIZE_KINDS];

    /* From the margins. */
    double *departures; /* from each zone, above 0 */
    size_t busy_zones;  /* that are not lost in the noise */
    tv_noisy by_distance;
    double *period_shares;
} tv_inquiry;

static inline tv_status tv_inquire(tv_scope *scope, tv_inquiry *inquiry, const tv_tally *tally,
                                   const tv_statistic *statistics, size_t count, tv_noisy *noisy) {
    TV_TRY(tv_text_status(&inquiry->plan));
    memcpy(inquiry->plan.bytes, &inquiry->head, sizeof inquiry->head);
    return tv_measure(scope, inquiry->session,
                      &(tv_query){tally, inquiry->plan.bytes, inquiry->plan.size, statistics, count}, noisy);
}

static inline tv_status tv_inquiry_refuse(const tv_inquiry *inquiry, const char *finding) {
    return tv_refuse_too_few(inquiry->scope->ctx, inquiry->session, &inquiry->location, finding);
}

/* Has the next rounds ask only some units, as long as that leaves this many, or their worth at a small
 * epsilon. */
static inline void tv_inquiry_sample(tv_inquiry *inquiry, double enough) {
    double worth = inquiry->location.units * fmin(tv_session_privacy(inquiry->session).epsilon, 1);
    inquiry->head.one_in = (uint32_t)TV_CLAMP(worth / enough, 1, 64);
}

/* The number of units asked times epsilon, which is what decides how small a share is enough. */
static inline double tv_inquiry_strength(const tv_inquiry *inquiry) {
    return inquiry->location.units * tv_session_privacy(inquiry->session).epsilon / inquiry->head.one_in;
}

/* Counts the units, chooses between Laplace and Gaussian noise, and learns how much people travel. */
tv_status tv_flows_take_census(tv_inquiry *inquiry);
/* Learns how trips divide among zones, distances and periods. */
tv_status tv_flows_measure_margins(tv_inquiry *inquiry);
/* Gaussian noise lets a round have this much of what is left where people are few, and less where they are
 * many. */
static inline double tv_gaussian_share(const tv_inquiry *inquiry, double where_few) {
    return where_few * tv_session_share_left(inquiry->session) *
           TV_CLAMP(sqrt(1500 / tv_inquiry_strength(inquiry)), 0.15, 1);
}
