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

/* A probe's middle fix, at which people differ more than at the ends. */
typedef struct {
    int64_t time;
    tv_position at;
    double reach; /* anyone further off cannot be among the two closest */
    tv_probe *probe;
} middle;

typedef struct {
    const tv_dataset *people;
    int64_t slack;
    middle *middles; /* in order of time */
} matching;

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

/* Whether `at` lies too far north or south of the track between two fixes, which is the usual case. */
static inline bool is_far_off(tv_track track, size_t next, tv_position at, double metres) {
    if (next == 0 || next == track.count) return false;
    int32_t before = track.position[next - 1].lat, after = track.position[next].lat;
    return TV_MAX(TV_MIN(before, after) - at.lat, at.lat - TV_MAX(before, after)) * TV_METRES_PER_E7 >=
           metres;
}

/* Walks along each track and the probes together. */
static tv_status match_batch(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const matching *work = data;
    int64_t from = work->middles[begin].time, to = work->middles[end - 1].time, slack = work->slack;
    for (uint32_t person = 0; person < work->people->people; person++) {
        tv_track track = work->people->tracks[person];
        if (track.time[0] > to + slack || track.time[track.count - 1] < from - slack) continue;
        size_t next = tv_fixes_before(track, from);
        for (middle *fix = work->middles + begin; fix < work->middles + end; fix++) {
            while (next < track.count && track.time[next] < fix->time) next++;
            if (!slack && is_far_off(track, next, fix->at, fix->reach)) continue;
            if (squared_miss(track, next, fix->time, slack, fix->at) >= fix->reach * fix->reach ||
                person == fix->probe->left_out)
                continue;
            try_person(fix->probe, track, person, slack);
            fix->reach = fix->probe->second;
        }
    }
    return TV_OK;
}

tv_status tv_match_probes(tv_context *ctx, const tv_dataset *people, int64_t slack, tv_probe *probes,
                          size_t count) {
    TV_SCOPE(scope, ctx);
    matching work = {people, slack};
    tv_pair *order;
    TV_ALLOC(scope, order, count);
    TV_ALLOC(scope, work.middles, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (tv_pair){tv_key_of_integer(probes[i].time[probes[i].count / 2]), i};
    TV_TRY(tv_sort_pairs(ctx, order, count));
    for (size_t i = 0; i < count; i++) {
        tv_probe *probe = &probes[order[i].value];
        work.middles[i] =
            (middle){probe->time[probe->count / 2], probe->at[probe->count / 2], probe->second, probe};
    }
    return tv_parallel(ctx, count, count / (2 * (size_t)ctx->threads) + 1, match_batch, &work);
}
