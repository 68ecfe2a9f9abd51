#include "mech/synth/schedule.h"

#include "mech/synth/scatter.h"

enum { HOURS = 24, WEEKDAYS = 5, WEEKEND_DAYS = 2, LONGEST_SECONDS = 7 * 86400 };
/* Before any evidence: how far the share of faster trips in a part of the day lies from the day's. */
static const double PACE_SPREAD = 0.07;
/* How many deviations of speed a trip moves, for each unit of that share. */
static const double PACE_EFFECT = 4;
/* The ruler has no ends, so ranks stay this far from 0 and 1. */
static const double RAREST_SPEED = 0.015;

/* Each sum of the answer is the guess for the next finer one: hours, hours by kind of day, then by zone. */
static void learn_starts(const tv_answer *answer, size_t zones, double *shares) {
    double by_hour[HOURS] = {0}, hour_shares[HOURS], pooled[TV_START_HOURS] = {0}, day[TV_START_HOURS];
    double total = tv_answer_total(answer), weekend = 0,
           deviation = answer->noisy.deviation * sqrt((double)zones);
    for (size_t i = 0; i < answer->noisy.count; i++) {
        by_hour[i % HOURS] += answer->noisy.values[i];
        pooled[i % TV_START_HOURS] += answer->noisy.values[i];
        if (i % TV_START_HOURS >= HOURS) weekend += answer->noisy.values[i] / total;
    }
    tv_denoise_shares(&(tv_answer){{HOURS, by_hour, .deviation = deviation * M_SQRT2}, TV_L2}, hour_shares);
    weekend = TV_CLAMP(weekend, 1e-4, 1 - 1e-4);
    for (size_t h = 0; h < TV_START_HOURS; h++)
        day[h] = total * hour_shares[h % HOURS] * (h < HOURS ? 1 - weekend : weekend);
    tv_denoise(
        &(tv_answer){{TV_START_HOURS, pooled, .deviation = deviation}, zones > 1 ? TV_L2 : answer->norm},
        day);
    for (size_t zone = 0; zone < zones; zone++) {
        double in_zone = 0;
        for (size_t h = 0; h < TV_START_HOURS; h++)
            in_zone += answer->noisy.values[zone * TV_START_HOURS + h];
        for (size_t h = 0; h < TV_START_HOURS; h++)
            shares[zone * TV_START_HOURS + h] = day[h] * fmax(in_zone, deviation) / total;
    }
    if (zones > 1) tv_denoise(answer, shares);
    for (size_t zone = 0; zone < zones; zone++)
        tv_make_shares(shares + zone * TV_START_HOURS, TV_START_HOURS);
}

static void learn_speeds(const tv_answer *answer, double *shares) {
    tv_denoise_shares(answer, shares);
    for (size_t first = 0; first < answer->noisy.count; first += TV_SPEED_STEPS)
        tv_make_shares(shares + first, TV_SPEED_STEPS);
}

static void learn_pace(const tv_answer *answer, double *pace) {
    const double *values = answer->noisy.values;
    double faster = 0, noise = answer->noisy.deviation * answer->noisy.deviation / 2;
    for (size_t part = 0; part < TV_DAY_PARTS; part++)
        faster += values[2 * part + 1] / tv_answer_total(answer);
    for (size_t part = 0; part < TV_DAY_PARTS; part++) {
        double trips = fmax(values[2 * part] + values[2 * part + 1], 0);
        double surplus = values[2 * part + 1] - TV_CLAMP(faster, 0, 1) * trips;
        pace[part] = PACE_EFFECT * surplus * trips / (trips * trips + noise / (PACE_SPREAD * PACE_SPREAD));
    }
}

tv_status tv_schedule_new(tv_scope *scope, const tv_evidence *evidence, tv_rng *rng, tv_schedule *schedule) {
    const tv_finding *starts = &evidence->latest[TV_PROBE_START];
    *schedule = (tv_schedule){evidence};
    TV_ALLOC(scope, schedule->start_shares, starts->probe.cell_count);
    TV_ALLOC(scope, schedule->turn, starts->probe.zone_count);
    for (size_t zone = 0; zone < starts->probe.zone_count; zone++) schedule->turn[zone] = tv_rng_uniform(rng);
    learn_starts(&starts->answer, starts->probe.zone_count, schedule->start_shares);
    learn_speeds(&evidence->latest[TV_PROBE_SPEED].answer, schedule->speed_shares);
    learn_pace(&evidence->latest[TV_PROBE_PACE].answer, schedule->pace);
    return TV_OK;
}

tv_timing tv_schedule_draw(tv_schedule *schedule, tv_xy origin, double length, tv_rng *rng) {
    const tv_evidence *evidence = schedule->evidence;
    const tv_scales *scales = &evidence->plan.scales;
    size_t zone =
        evidence->latest[TV_PROBE_START].partition.cell_of[tv_canvas_pixel(&scales->canvas, origin)];
    schedule->turn[zone] = fmod(schedule->turn[zone] + TV_GOLDEN, 1);
    double spot =
        tv_quantile(schedule->start_shares + zone * TV_START_HOURS, TV_START_HOURS, schedule->turn[zone]);
    int hour = TV_MIN((int)spot, TV_START_HOURS - 1);
    uint64_t day = hour < HOURS ? tv_rng_below(rng, WEEKDAYS) : WEEKDAYS + tv_rng_below(rng, WEEKEND_DAYS);
    int64_t start = (tv_day_of_date(TV_SYNTH_MONDAY) + (int64_t)day) * TV_DAY + hour % HOURS * TV_HOUR +
                    (int64_t)tv_rng_below(rng, TV_HOUR / TV_SECOND) * TV_SECOND;

    double rank =
        erfc(-(tv_rng_normal(rng) + schedule->pace[hour % HOURS * TV_DAY_PARTS / HOURS]) * M_SQRT1_2) / 2;
    uint32_t classes = evidence->latest[TV_PROBE_SPEED].probe.cell_count / TV_SPEED_STEPS;
    const double *speeds =
        schedule->speed_shares + (size_t)tv_class_of(scales->length, length, classes) * TV_SPEED_STEPS;
    rank = tv_quantile(speeds, TV_SPEED_STEPS, rank) / TV_SPEED_STEPS;
    double seconds = length / tv_ruler_value(scales->speed, TV_CLAMP(rank, RAREST_SPEED, 1 - RAREST_SPEED));
    return (tv_timing){start, (int64_t)TV_CLAMP(seconds + 0.5, 1, LONGEST_SECONDS) * TV_SECOND};
}
