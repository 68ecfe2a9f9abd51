#include "mech/flows/inquiry.h"

/* Tried in turn, until the count stands out. A large input is done after a quick look at a sample. */
static const struct {
    double share;
    uint32_t one_in;
} CENSUSES[] = {{0.002, 16}, {0.003, 1}, {0.03, 1}, {0.1, 1}};
enum { LEAST_CENSUS_SAMPLE = 2000, SIZES_SAMPLE = 40000 };
/* In deviations. Noise alone passes it about once in 50,000 times. */
static const double ENOUGH_UNITS = 8.5;
/* Gaussian noise is the wider for one bound, but loses less when the budget is divided among rounds. */
static const double GAUSSIAN_DISCOUNT = 0.7;

/* Pairs beyond the busiest zones need some delta to be listed. */
static double delta_share_for_noise(const tv_inquiry *inquiry) {
    return inquiry->zone_count > TV_MOST_PAIRED_ZONES ? 0.8 : 1;
}

static tv_status count_units(tv_inquiry *inquiry, tv_noisy *census) {
    const tv_location *found = inquiry->settings->found;
    tv_location *location = &inquiry->location;
    for (size_t round = 0; round < TV_COUNT(CENSUSES); round++) {
        double share = CENSUSES[round].share, one_in = CENSUSES[round].one_in;
        double needed = one_in * fmax(ENOUGH_UNITS * tv_session_deviation(inquiry->session, share),
                                      one_in > 1 ? LEAST_CENSUS_SAMPLE : 0.5);
        if (found && found->units < needed && round + 1 < TV_COUNT(CENSUSES)) continue;
        inquiry->head.one_in = CENSUSES[round].one_in;
        tv_statistic statistic = {"how many travel between the zones", share, 1, TV_CLIP, TV_CENSUS_CELLS};
        TV_TRY(tv_inquire(inquiry->scope, inquiry, &tv_flows_census_tally, &statistic, 1, census));
        const double *units = census->values;
        location->units =
            one_in * (units[TV_REPEATED_TRIPS] + (inquiry->by_person ? units[TV_SCATTERED_TRIPS] : 0));
        location->units_elsewhere = one_in * units[TV_NO_TRIPS];
        location->deviation = one_in * census->deviation;
        if (location->units >= needed) return TV_OK;
    }
    return tv_inquiry_refuse(inquiry, "their number in the zones is lost in the noise");
}

/* Under Laplace noise a person's norm is their number of trips, so one histogram serves for all. */
static tv_status measure_sizes(tv_inquiry *inquiry) {
    tv_inquiry_sample(inquiry, SIZES_SAMPLE);
    bool has_periods = inquiry->settings->periods.count > 0;
    double share = inquiry->gaussian ? tv_gaussian_share(inquiry, 0.04)
                                     : TV_CLAMP(3 / sqrt(tv_inquiry_strength(inquiry)), 0.005, 0.12);
    const tv_statistic statistics[TV_SIZE_KINDS] = {
        {"people by their number of trips", share, 1, TV_CLIP, TV_SIZE_STEPS},
        {"people by their norm over pairs", inquiry->gaussian ? share : 0, 1, TV_CLIP, TV_SIZE_STEPS},
        {"people by their norm over pairs and periods", inquiry->gaussian && has_periods ? share : 0, 1,
         TV_CLIP, TV_SIZE_STEPS},
    };
    tv_noisy noisy[TV_SIZE_KINDS];
    TV_TRY(tv_inquire(inquiry->scope, inquiry, &tv_flows_sizes_tally, statistics, TV_SIZE_KINDS, noisy));
    for (size_t kind = 0; kind < TV_SIZE_KINDS; kind++)
        inquiry->sizes[kind] = tv_sizes_of(&noisy[noisy[kind].count ? kind : TV_SIZE_IN_TRIPS]);
    inquiry->trips *= tv_mean_size(&inquiry->sizes[TV_SIZE_IN_TRIPS]);
    return TV_OK;
}

tv_status tv_flows_take_census(tv_inquiry *inquiry) {
    tv_session *session = inquiry->session;
    double left = tv_session_share_left(session), delta_share = delta_share_for_noise(inquiry);
    inquiry->head.scattered_from = GAUSSIAN_DISCOUNT *
                                   tv_session_concentrated_deviation(session, left, delta_share) /
                                   tv_session_deviation(session, left);
    tv_noisy census;
    TV_TRY(count_units(inquiry, &census));
    inquiry->trips = inquiry->location.units;
    if (!inquiry->by_person) return TV_OK;
    inquiry->gaussian = isfinite(inquiry->head.scattered_from) &&
                        census.values[TV_SCATTERED_TRIPS] > census.values[TV_REPEATED_TRIPS];
    if (inquiry->gaussian) TV_TRY(tv_session_concentrate(session, delta_share));
    return measure_sizes(inquiry);
}
