#include "audit/probes.h"

#include "base/parallel.h"
#include "base/sort.h"

tv_probe tv_probe_of(tv_track track, size_t most) {
    tv_probe probe = {.count = TV_MIN(track.count, most),
                      .left_out = TV_NONE,
                      .closest = TV_NONE,
                      .best = TV_OUT_OF_REACH,
                      .second = TV_OUT_OF_REACH};
    for (size_t i = 0; i < probe.count; i++) {
        size_t fix = probe.count > 1 ? i * (track.count - 1) / (probe.count - 1) : 0;
        probe.time[i] = track.time[fix], probe.at[i] = track.position[fix];
    }
    return probe;
}

/* The probes' middle fixes, at which people differ more than at the ends, in order of time. */
typedef struct {
    const tv_dataset *people;
    int64_t slack;
    tv_probe **probe;
    int64_t *time;
    int32_t *lat, *lon;
    /* Anyone further off than this, in latitude or longitude, cannot be among the two closest. */
    float *lat_reach, *lon_reach;
} matching;

enum { PROBES_IN_A_SIEVE = 256 };

/* `next` is the first fix that is not before `time`. */
static inline double squared_miss(tv_track track, size_t next, int64_t time, int64_t slack, tv_position at) {
    tv_position there;
    double least = tv_position_at(track, next, time, &there) ? tv_squared_distance(at, there) : INFINITY;
    if (!slack) return least;
    for (size_t i = next; i < track.count && track.time[i] <= time + slack; i++)
        least = TV_MIN(least, tv_squared_distance(at, track.position[i]));
    for (size_t i = next; i-- > 0 && track.time[i] >= time - slack;)
        least = TV_MIN(least, tv_squared_distance(at, track.position[i]));
    return least;
}

static void try_person(tv_probe *probe, tv_track track, uint32_t person, int64_t slack) {
    double worst = 0, limit = probe->second * probe->second;
    for (size_t i = 0; i < probe->count; i++) {
        size_t next = tv_fixes_before(track, probe->time[i]);
        double miss = squared_miss(track, next, probe->time[i], slack, probe->at[i]);
        if (miss >= limit) return;
        worst = TV_MAX(worst, miss);
    }
    worst = sqrt(worst);
    probe->second = TV_MAX(worst, probe->best);
    if (worst < probe->best) probe->best = worst, probe->closest = person;
}

static void set_reach(const matching *work, size_t i) {
    double e7 = 1.01 * work->probe[i]->second / TV_METRES_PER_E7 + 1024; /* with room for rounding */
    double most_lat = fmin((fabs((double)work->lat[i]) + e7) * TV_RADIANS_PER_E7, M_PI / 2);
    work->lat_reach[i] = (float)e7, work->lon_reach[i] = (float)(e7 / cos(most_lat));
}

/* Around some fixes, and the straight ways between them. */
typedef struct {
    float lat, lon, half_height, half_width;
} box;

TV_VECTORISED static box box_around(const tv_position *positions, size_t count) {
    int32_t south = INT32_MAX, north = INT32_MIN, west = INT32_MAX, east = INT32_MIN;
    for (size_t i = 0; i < count; i++) {
        int32_t lat = positions[i].lat, lon = positions[i].lon;
        south = lat < south ? lat : south, north = lat > north ? lat : north;
        west = lon < west ? lon : west, east = lon > east ? lon : east;
    }
    double half_height = ((double)north - south) / 2, half_width = ((double)east - west) / 2;
    return (box){(float)(south + half_height), (float)(west + half_width), (float)half_height,
                 2 * half_width >= TV_HALF_TURN ? INFINITY : (float)half_width};
}

/* Lists the probes from `begin` on that are within reach of the box, which few are. Gives their number. */
TV_VECTORISED static size_t sieve(const matching *work, size_t begin, size_t count, box around,
                                  uint32_t *near) {
    uint32_t within[PROBES_IN_A_SIEVE];
    const int32_t *lat = work->lat + begin, *lon = work->lon + begin;
    const float *lat_reach = work->lat_reach + begin, *lon_reach = work->lon_reach + begin;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        float north = fabsf((float)lat[i] - around.lat), east = fabsf((float)lon[i] - around.lon);
        float other_way = 2 * (float)TV_HALF_TURN - east;
        east = other_way < east ? other_way : east;
        within[i] = (north - around.half_height < lat_reach[i]) & (east - around.half_width < lon_reach[i]);
    }
    size_t found = 0;
    for (uint32_t i = 0; i < count; i++) near[found] = (uint32_t)begin + i, found += within[i];
    return found;
}

/* Whether the probe lies too far north or south of the track between two fixes, which is the usual case. */
static inline bool is_far_off(const matching *work, size_t i, tv_track track, size_t next) {
    if (next == 0 || next == track.count) return false;
    int32_t before = track.position[next - 1].lat, after = track.position[next].lat;
    return (float)TV_MAX(TV_MIN(before, after) - work->lat[i], work->lat[i] - TV_MAX(before, after)) >=
           work->lat_reach[i];
}

/* Walks along the track and the probes together. */
static void match_person(const matching *work, size_t begin, size_t end, uint32_t person) {
    tv_track track = work->people->tracks[person];
    int64_t slack = work->slack, from = work->time[begin] - slack, to = work->time[end - 1] + slack;
    if (track.time[0] > to || track.time[track.count - 1] < from) return;
    size_t next = tv_fixes_before(track, from), first = next - (next > 0);
    box around =
        box_around(track.position + first, TV_MIN(tv_fixes_before(track, to + 1) + 1, track.count) - first);
    uint32_t near[PROBES_IN_A_SIEVE];
    for (size_t n = 0, count = sieve(work, begin, end - begin, around, near); n < count; n++) {
        size_t i = near[n];
        while (next < track.count && track.time[next] < work->time[i]) next++;
        if (!slack && is_far_off(work, i, track, next)) continue;
        tv_probe *probe = work->probe[i];
        double reach = probe->second;
        if (squared_miss(track, next, work->time[i], slack, (tv_position){work->lat[i], work->lon[i]}) >=
                reach * reach ||
            person == probe->left_out)
            continue;
        try_person(probe, track, person, slack);
        if (probe->second < reach) set_reach(work, i);
    }
}

static tv_status match_batch(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const matching *work = data;
    for (uint32_t person = 0; person < work->people->people; person++) match_person(work, begin, end, person);
    return TV_OK;
}

tv_status tv_match_probes(tv_context *ctx, const tv_dataset *people, int64_t slack, tv_probe *probes,
                          size_t count) {
    TV_SCOPE(scope, ctx);
    matching work = {people, slack};
    tv_pair *order;
    TV_ALLOC(scope, order, count);
    TV_ALLOC(scope, work.probe, count); // NOLINT(bugprone-sizeof-expression)
    TV_ALLOC(scope, work.time, count);
    TV_ALLOC(scope, work.lat, count);
    TV_ALLOC(scope, work.lon, count);
    TV_ALLOC(scope, work.lat_reach, count);
    TV_ALLOC(scope, work.lon_reach, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (tv_pair){tv_key_of_integer(probes[i].time[probes[i].count / 2]), i};
    TV_TRY(tv_sort_pairs(ctx, order, count));
    for (size_t i = 0; i < count; i++) {
        tv_probe *probe = work.probe[i] = &probes[order[i].value];
        work.time[i] = probe->time[probe->count / 2];
        work.lat[i] = probe->at[probe->count / 2].lat, work.lon[i] = probe->at[probe->count / 2].lon;
        set_reach(&work, i);
    }
    size_t batch = TV_MIN(count / (2 * (size_t)ctx->threads) + 1, (size_t)PROBES_IN_A_SIEVE);
    return tv_parallel(ctx, count, batch, match_batch, &work);
}
