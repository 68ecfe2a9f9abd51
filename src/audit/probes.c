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

typedef struct {
    const tv_dataset *people;
    int64_t slack;
    tv_probe *probes;
    tv_pair *order; /* by the time of the middle fix, at which people differ more than at the ends */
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

/* Walks along each track and the probes together. */
static tv_status match_batch(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const matching *work = data;
    const tv_probe *first = &work->probes[work->order[begin].value],
                   *last = &work->probes[work->order[end - 1].value];
    int64_t from = first->time[first->count / 2], to = last->time[last->count / 2];
    for (uint32_t person = 0; person < work->people->people; person++) {
        tv_track track = work->people->tracks[person];
        if (track.time[0] > to + work->slack || track.time[track.count - 1] < from - work->slack) continue;
        for (size_t i = begin, next = tv_fixes_before(track, from); i < end; i++) {
            tv_probe *probe = &work->probes[work->order[i].value];
            int64_t time = probe->time[probe->count / 2];
            while (next < track.count && track.time[next] < time) next++;
            if (squared_miss(track, next, time, work->slack, probe->at[probe->count / 2]) <
                    probe->second * probe->second &&
                person != probe->left_out)
                try_person(probe, track, person, work->slack);
        }
    }
    return TV_OK;
}

tv_status tv_match_probes(tv_context *ctx, const tv_dataset *people, int64_t slack, tv_probe *probes,
                          size_t count) {
    TV_SCOPE(scope, ctx);
    matching work = {people, slack, probes};
    TV_ALLOC(scope, work.order, count);
    for (size_t i = 0; i < count; i++)
        work.order[i] = (tv_pair){tv_key_of_integer(probes[i].time[probes[i].count / 2]), i};
    TV_TRY(tv_sort_pairs(ctx, work.order, count));
    return tv_parallel(ctx, count, count / (4 * (size_t)ctx->threads) + 1, match_batch, &work);
}
