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

enum { PROBES_IN_A_SIEVE = 512, FIXES_IN_A_LINE = 8, LINES_FOR_A_PROBE = 16 };
/* A wider box may go either way round the earth. */
static const float WIDEST_HALF = 45.0F * TV_E7;

/* Around some fixes, and the straight ways between them. */
typedef struct {
    float lat, lon, half_height, half_width;
} box;

/* Probes that one thread matches. A person is among a probe's two closest only if their box, with these
 * margins, holds the middle of the probe's. */
typedef struct {
    size_t count;
    tv_probe *probe[PROBES_IN_A_SIEVE];
    box around[PROBES_IN_A_SIEVE];
    float lat[PROBES_IN_A_SIEVE], lon[PROBES_IN_A_SIEVE], lat_margin[PROBES_IN_A_SIEVE],
        lon_margin[PROBES_IN_A_SIEVE];
} sieve;

typedef struct {
    const tv_dataset *people;
    int64_t slack;
    box *boxes; /* of each person */
    tv_probe *probes;
    tv_pair *order; /* by the time of the middle fix */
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

TV_VECTORISED static box box_around(const tv_position *positions, size_t count) {
    int32_t south = INT32_MAX, north = INT32_MIN, west = INT32_MAX, east = INT32_MIN;
    for (size_t i = 0; i < count; i++) {
        int32_t lat = positions[i].lat, lon = positions[i].lon;
        south = lat < south ? lat : south, north = lat > north ? lat : north;
        west = lon < west ? lon : west, east = lon > east ? lon : east;
    }
    double half_height = ((double)north - south) / 2, half_width = ((double)east - west) / 2;
    return (box){(float)(south + half_height), (float)(west + half_width), (float)half_height,
                 half_width > WIDEST_HALF ? INFINITY : (float)half_width};
}

static tv_status box_people(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const matching *work = data;
    for (size_t person = begin; person < end; person++)
        work->boxes[person] =
            box_around(work->people->tracks[person].position, work->people->tracks[person].count);
    return TV_OK;
}

static void set_margins(sieve *batch, size_t i) {
    box around = batch->around[i];
    double reach = 1.01 * batch->probe[i]->second / TV_METRES_PER_E7 + 1024; /* with room for rounding */
    double across =
        reach / cos(fmin((fabsf(around.lat) + around.half_height + reach) * TV_RADIANS_PER_E7, M_PI / 2));
    batch->lat[i] = around.lat, batch->lon[i] = around.lon;
    batch->lat_margin[i] = (float)reach - around.half_height;
    batch->lon_margin[i] =
        across > WIDEST_HALF || isinf(around.half_width) ? INFINITY : (float)across - around.half_width;
}

/* Lists the probes that a person with this box may be close to, which few are. Gives their number. */
TV_VECTORISED static size_t sift(const sieve *batch, box person, uint32_t *near) {
    uint32_t within[PROBES_IN_A_SIEVE];
#pragma omp simd
    for (size_t i = 0; i < batch->count; i++) {
        float north = fabsf(batch->lat[i] - person.lat), east = fabsf(batch->lon[i] - person.lon);
        float other_way = 2 * (float)TV_HALF_TURN - east;
        east = other_way < east ? other_way : east;
        within[i] = (north - person.half_height < batch->lat_margin[i]) &
                    (east - person.half_width < batch->lon_margin[i]);
    }
    size_t found = 0;
    for (uint32_t i = 0; i < batch->count; i++) near[found] = i, found += within[i];
    return found;
}

static int64_t middle_time(const tv_probe *probe) {
    return probe->time[probe->count / 2];
}

/* Walks along the track and the probes' middle fixes together. People differ more there than at the ends. */
static void match_person(const matching *work, sieve *batch, uint32_t person) {
    tv_track track = work->people->tracks[person];
    uint32_t near[PROBES_IN_A_SIEVE];
    size_t count = sift(batch, work->boxes[person], near);
    /* Searches jump about in the track, so where there will be many, it is quicker to fetch it whole. */
    for (size_t i = 0; i < track.count && track.count < count * LINES_FOR_A_PROBE * FIXES_IN_A_LINE;
         i += FIXES_IN_A_LINE)
        __builtin_prefetch(track.time + i), __builtin_prefetch(track.position + i);
    size_t next = count ? tv_fixes_before(track, middle_time(batch->probe[near[0]])) : 0;
    for (size_t n = 0; n < count; n++) {
        tv_probe *probe = batch->probe[near[n]];
        double reach = probe->second;
        while (next < track.count && track.time[next] < middle_time(probe)) next++;
        if (squared_miss(track, next, middle_time(probe), work->slack, probe->at[probe->count / 2]) >=
                reach * reach ||
            person == probe->left_out)
            continue;
        try_person(probe, track, person, work->slack);
        if (probe->second < reach) set_margins(batch, near[n]);
    }
}

static tv_status match_batch(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const matching *work = data;
    sieve batch = {end - begin};
    for (size_t i = 0; i < batch.count; i++) {
        const tv_probe *probe = batch.probe[i] = &work->probes[work->order[begin + i].value];
        batch.around[i] = box_around(probe->at, probe->count);
        set_margins(&batch, i);
    }
    int64_t from = middle_time(&work->probes[work->order[begin].value]) - work->slack,
            to = middle_time(&work->probes[work->order[end - 1].value]) + work->slack;
    for (uint32_t person = 0; person < work->people->people; person++) {
        tv_track track = work->people->tracks[person];
        if (track.time[0] <= to && track.time[track.count - 1] >= from) match_person(work, &batch, person);
    }
    return TV_OK;
}

tv_status tv_match_probes(tv_context *ctx, const tv_dataset *people, int64_t slack, tv_probe *probes,
                          size_t count) {
    TV_SCOPE(scope, ctx);
    matching work = {people, slack, .probes = probes};
    TV_ALLOC(scope, work.boxes, people->people);
    TV_ALLOC(scope, work.order, count);
    TV_TRY(tv_parallel(ctx, people->people, 0, box_people, &work));
    for (size_t i = 0; i < count; i++)
        work.order[i] = (tv_pair){tv_key_of_integer(middle_time(&probes[i])), i};
    TV_TRY(tv_sort_pairs(ctx, work.order, count));
    size_t batch = TV_MIN(count / (size_t)ctx->threads + 1, (size_t)PROBES_IN_A_SIEVE);
    return tv_parallel(ctx, count, batch, match_batch, &work);
}
