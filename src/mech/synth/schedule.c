#include "mech/synth/schedule.h"

#include "base/parallel.h"
#include "mech/synth/scatter.h"

enum { HOURS = 24, WEEKDAYS = 5, WEEKEND_DAYS = 2, LONGEST_SECONDS = 7 * 86400 };
/* Starts are spread evenly within a batch, so batches are long. */
enum { BATCH = 8192 };
/* Before any evidence: how far the share of faster trips in a part of the day lies from the day's. */
static const double PACE_SPREAD = 0.07;
/* How many deviations of speed a trip moves, for each unit of that share. */
static const double PACE_EFFECT = 4;
/* A ruler has no ends, so ranks stay this far from 0 and 1. */
static const double RAREST = 0.015;
static const double MOST_STRETCH = 2;

typedef struct {
    const tv_evidence *evidence;
    const tv_path *paths;
    tv_timing *timings;
    uint64_t seed;
    double *start_shares; /* by hour, for each zone */
    double speed_shares[TV_MOST_LENGTH_CLASSES * TV_SPEED_STEPS];
    double pace[TV_DAY_PARTS];
    /* Shares of the durations by class: as drawn, as drawn in the classes before, and as measured. */
    double drawn[TV_MOST_KNOTS], below[TV_MOST_KNOTS], wanted[TV_MOST_KNOTS];
} timetable;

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

/* Gives one of TV_START_HOURS. Each zone has a turn. */
static int draw_hour(const timetable *work, tv_xy origin, double *turns) {
    const tv_evidence *evidence = work->evidence;
    size_t zone =
        evidence->latest[TV_PROBE_START].partition.cell_of[tv_canvas_pixel(evidence->ends.canvas, origin)];
    int hour = (int)tv_quantile(work->start_shares + zone * TV_START_HOURS, TV_START_HOURS,
                                tv_next_turn(&turns[zone]));
    return TV_MIN(hour, TV_START_HOURS - 1);
}

static double ruler_value(tv_ruler ruler, double rank) {
    return tv_ruler_value(ruler, TV_CLAMP(rank, RAREST, 1 - RAREST));
}

static double draw_speed(const timetable *work, double metres, int hour, tv_rng *rng) {
    const tv_scales *scales = &work->evidence->plan.scales;
    uint32_t classes = work->evidence->latest[TV_PROBE_SPEED].probe.cell_count / TV_SPEED_STEPS;
    const double *shares =
        work->speed_shares + (size_t)tv_class_of(scales->length, metres, classes) * TV_SPEED_STEPS;
    double deviations = tv_rng_normal(rng) + work->pace[hour % HOURS * TV_DAY_PARTS / HOURS];
    return ruler_value(scales->speed, tv_quantile(shares, TV_SPEED_STEPS, erfc(-deviations * M_SQRT1_2) / 2) /
                                          TV_SPEED_STEPS);
}

static tv_timing draw_timing(const timetable *work, const tv_path *path, double *turns, tv_rng *rng) {
    int hour = draw_hour(work, path->points[0], turns);
    uint64_t day = hour < HOURS ? tv_rng_below(rng, WEEKDAYS) : WEEKDAYS + tv_rng_below(rng, WEEKEND_DAYS);
    int64_t start = (tv_day_of_date(TV_SYNTH_MONDAY) + (int64_t)day) * TV_DAY + hour % HOURS * TV_HOUR +
                    (int64_t)tv_rng_below(rng, TV_HOUR / TV_SECOND) * TV_SECOND;
    double metres = tv_line_length(tv_path_line(path));
    return (tv_timing){start, metres, metres / draw_speed(work, metres, hour, rng)};
}

static tv_status draw_timings(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const timetable *work = data;
    tv_rng rng = tv_rng_new(work->seed, begin);
    double turns[TV_MOST_ZONES];
    for (size_t zone = 0; zone < TV_MOST_ZONES; zone++) turns[zone] = tv_rng_uniform(&rng);
    for (size_t i = begin; i < end; i++) work->timings[i] = draw_timing(work, &work->paths[i], turns, &rng);
    return TV_OK;
}

static void learn_durations(timetable *work, size_t count) {
    const tv_answer *answer = &work->evidence->latest[TV_PROBE_DURATION].answer;
    uint32_t bins = (uint32_t)answer->noisy.count;
    for (size_t i = 0; i < count; i++)
        work->drawn[tv_class_of(work->evidence->plan.scales.duration, work->timings[i].seconds, bins)] +=
            1 / (double)count;
    for (size_t b = 1; b < bins; b++) work->below[b] = work->below[b - 1] + work->drawn[b - 1];
    for (size_t b = 0; b < bins; b++) work->wanted[b] = work->drawn[b] * tv_answer_total(answer);
    tv_denoise(answer, work->wanted);
    tv_make_shares(work->wanted, bins);
}

/* Stretches the durations, in their order, until they are spread as measured. */
static tv_status match_durations(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const timetable *work = data;
    tv_ruler ruler = work->evidence->plan.scales.duration;
    uint32_t bins = work->evidence->latest[TV_PROBE_DURATION].probe.cell_count;
    for (tv_timing *timing = work->timings + begin; timing < work->timings + end; timing++) {
        double rank = tv_ruler_rank(ruler, timing->seconds);
        uint32_t bin = TV_MIN((uint32_t)(rank * bins), bins - 1);
        double moved =
            tv_quantile(work->wanted, bins, work->below[bin] + work->drawn[bin] * (rank * bins - bin)) / bins;
        double stretch = ruler_value(ruler, moved) / ruler_value(ruler, rank);
        timing->seconds =
            fmin(timing->seconds * TV_CLAMP(stretch, 1 / MOST_STRETCH, MOST_STRETCH), LONGEST_SECONDS);
    }
    return TV_OK;
}

tv_status tv_schedule_paths(tv_context *ctx, const tv_evidence *evidence, tv_rng *rng, const tv_path *paths,
                            size_t count, tv_timing *timings) {
    TV_SCOPE(scratch, ctx);
    const tv_finding *starts = &evidence->latest[TV_PROBE_START];
    timetable work = {evidence, paths, timings, tv_rng_next(rng)};
    TV_ALLOC(scratch, work.start_shares, starts->probe.cell_count);
    learn_starts(&starts->answer, starts->probe.zone_count, work.start_shares);
    learn_speeds(&evidence->latest[TV_PROBE_SPEED].answer, work.speed_shares);
    learn_pace(&evidence->latest[TV_PROBE_PACE].answer, work.pace);
    TV_TRY(tv_parallel(ctx, count, BATCH, draw_timings, &work));
    learn_durations(&work, count);
    return tv_parallel(ctx, count, BATCH, match_durations, &work);
}
