#include "mech/publish/days.h"

#include "geo/nearby.h"

static const int64_t LONGEST_HOLD = 3 * TV_DAY;
static const double SAME_SPOT_METRES = 250;

/* The first fix from `low` up to `high` that is not before `time`. */
static size_t bisect(tv_track track, size_t low, size_t high, int64_t time) {
    size_t count = high - low;
    for (; count > 1; count -= count / 2) low += track.time[low + count / 2 - 1] < time ? count / 2 : 0;
    return low + (count && track.time[low] < time);
}

/* The same over the whole track, quick where the answer is near `guess`. */
static inline size_t search_from(tv_track track, size_t guess, int64_t time) {
    size_t low = guess, high = guess;
    for (size_t stride = 8; low && track.time[low - 1] >= time; stride *= 2)
        high = low - 1, low -= TV_MIN(low, stride);
    for (size_t stride = 8; high < track.count && track.time[high] < time; stride *= 2)
        low = high + 1, high = TV_MIN(high + stride, track.count);
    return bisect(track, low, high, time);
}

/* Where `time` would lie if the fixes were evenly spaced. */
static size_t guess_at(tv_track track, int64_t time) {
    double passed =
        (double)(time - track.time[0]) / (double)(track.time[track.count - 1] - track.time[0] + 1);
    return (size_t)(TV_CLAMP(passed, 0, 1) * (double)track.count);
}

/* `next` is the first fix that is not before `time`. Failing all else a fix stands for the timestamps on
 * either side of it, so that a trip between two timestamps shows as a move from its start to its end. */
static bool find_position(const tv_day_rules *rules, tv_track track, size_t next, int64_t time,
                          tv_position *position) {
    int64_t since = next ? time - track.time[next - 1] : INT64_MAX;
    int64_t until = next < track.count ? track.time[next] - time : INT64_MAX;
    bool known = TV_MIN(since, until) < rules->times.step;
    if (next && next < track.count && until) {
        tv_position from = track.position[next - 1], to = track.position[next];
        if (since + until <= rules->max_gap && tv_region_contains(&rules->region, from) &&
            tv_region_contains(&rules->region, to)) {
            *position = tv_between(from, to, (double)since / (double)(since + until));
            return true;
        }
        known = known || (since + until <= LONGEST_HOLD && tv_within(from, to, SAME_SPOT_METRES));
    }
    if (known) *position = track.position[since < until ? next - 1 : next];
    return known;
}

/* `start` is the first timestamp: local for a typical day, and otherwise an instant. `next` is a fix near it.
 */
static void sample_day(const tv_day_rules *rules, tv_track track, size_t next, int64_t start, tv_day *day) {
    const tv_timetable *times = &rules->times;
    int64_t span = (int64_t)(times->count - 1) * times->step;
    int64_t first = times->typical ? tv_from_local(&rules->zone, start) : start;
    bool clocks_change = times->typical && tv_from_local(&rules->zone, start + span) != first + span;
    day->count = 0;
    for (uint32_t t = 0; t < times->count; t++) {
        int64_t time =
            clocks_change ? tv_from_local(&rules->zone, start + t * times->step) : first + t * times->step;
        next = search_from(track, next, time);
        tv_position position;
        if (!find_position(rules, track, next, time, &position)) {
            /* The absence lasts until a step before the next fix. */
            if (next == track.count) return;
            int64_t skipped = (track.time[next] - time) / times->step - 1;
            if (!clocks_change) t += (uint32_t)TV_CLAMP(skipped, 0, TV_MOST_TIMESTAMPS);
            continue;
        }
        if (!tv_region_contains(&rules->region, position)) continue;
        tv_xy at = tv_project(&rules->plane, position);
        day->at[day->count++] = (tv_sighting){t, (float)at.x, (float)at.y};
    }
}

/* Days are cut so that the timestamps lie in their middle. */
static int64_t day_break(const tv_timetable *times) {
    return times->first - TV_MAX(0, TV_DAY - (int64_t)times->count * times->step) / 2;
}

static int64_t date_of(const tv_day_rules *rules, int64_t time) {
    return tv_day_of(tv_to_local(&rules->zone, time) - day_break(&rules->times));
}

/* Samples the first day from `date` up to `end` that holds a fix and is not empty. */
static bool find_day(const tv_day_rules *rules, tv_track track, int64_t date, int64_t end, tv_day *day) {
    for (; date < end; date++) {
        int64_t dawn = tv_from_local(&rules->zone, date * TV_DAY + day_break(&rules->times));
        size_t fix = search_from(track, guess_at(track, dawn), dawn);
        if (fix == track.count) return false;
        date = TV_MAX(date, date_of(rules, track.time[fix]));
        if (date >= end) return false;
        sample_day(rules, track, fix, date * TV_DAY + rules->times.first, day);
        if (day->count) return true;
    }
    return false;
}

static void divide(tv_bins *bins, double divisor) {
    for (size_t i = 0; i < bins->touched_count; i++) bins->weight[bins->touched[i]] /= divisor;
    for (size_t i = 0; i < bins->key_weights.count; i++) bins->key_weights.items[i] /= divisor;
}

tv_status tv_tally_days(const void *plan, const tv_unit *unit, tv_day_tally add, tv_bins *bins,
                        size_t statistic_count) {
    const tv_day_rules *rules = plan;
    tv_track track = unit->track;
    tv_day day;
    if (!track.count || !tv_is_one_in(rules->one_in, track)) return TV_OK;
    bool typical = rules->times.typical;
    int64_t first = typical ? date_of(rules, track.time[0]) : 0;
    int64_t dates = typical ? date_of(rules, track.time[track.count - 1]) - first + 1 : 1;
    if (dates <= 1) {
        int64_t start = first * TV_DAY + rules->times.first;
        sample_day(rules, track, typical ? 0 : guess_at(track, start), start, &day);
        return day.count ? add(plan, &day, bins) : TV_OK;
    }
    /* One day from each equal part of the unit's span. Its own first and last fix pick which, so that every
     * pass sees the same days and no weekday is favoured. */
    int64_t parts = TV_MIN(dates, (int64_t)rules->most_days), kept = 0;
    tv_rng rng = tv_rng_of_track(track, 1);
    for (int64_t part = 0; part < parts; part++) {
        int64_t begin = first + dates * part / parts, end = first + dates * (part + 1) / parts;
        int64_t pick = begin + (int64_t)tv_rng_below(&rng, (uint64_t)(end - begin));
        if (!find_day(rules, track, pick, end, &day) && !find_day(rules, track, begin, pick, &day)) continue;
        TV_TRY(add(plan, &day, bins));
        kept++;
    }
    for (size_t s = 0; kept > 1 && s < statistic_count; s++) divide(&bins[s], (double)kept);
    return TV_OK;
}
