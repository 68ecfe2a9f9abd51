#include "mech/decoy/donors.h"

/* In metres. */
static const double TRACE_TOLERANCE = 8, TURN_TOLERANCE = 40, END_MARGIN = 60;
/* In stations. */
enum { SHORTEST_PIECE = 4, LONGEST_PIECE = 8 };
/* In trips on either side of the crowd. */
enum { GUEST_RANGE = 1024 };

double tv_median(double *values, size_t count) {
    for (size_t i = 1; i < count; i++) {
        double moving = values[i];
        size_t at = i;
        for (; at && values[at - 1] > moving; at--) values[at] = values[at - 1];
        values[at] = moving;
    }
    return count ? (values[count / 2] + values[(count - 1) / 2]) / 2 : 0;
}

static void prepare_donor(tv_pool *pool, const tv_past_trip *past, tv_donor *donor) {
    tv_track trip = tv_table_trip(pool->source->history, past->trip);
    tv_trace_of(trip, &pool->plane, TRACE_TOLERANCE, &donor->trace);
    donor->hour = (double)tv_time_of_day(tv_to_local(pool->source->zone, trip.time[0])) / TV_HOUR;
    donor->measured = false;
    double length = tv_trace_length(&donor->trace), margin = fmin(END_MARGIN, length / 10);
    donor->first = tv_trace_spot(&donor->trace, margin * (1 + tv_entropy_byte(&pool->entropy) / 256.0));
    donor->last =
        tv_trace_spot(&donor->trace, length - margin * (1 + tv_entropy_byte(&pool->entropy) / 256.0));
}

/* Fills the pool up to `limit` with people that it lacks, each by their trip that is most like the shape. */
static void add_nearest(tv_pool *pool, tv_crowd range, const tv_shape *like, size_t limit) {
    float away[TV_MOST_DONORS];
    size_t known = pool->count, farthest = known;
    for (const tv_past_trip *past = pool->source->crowds.trips + range.begin;
         past < pool->source->crowds.trips + range.end; past++) {
        float distance = tv_shape_distance(&past->shape, like);
        if (pool->count == limit && distance >= away[farthest]) continue;
        size_t at = 0;
        while (at < pool->count && pool->trips[at]->person != past->person) at++;
        if (at < known || (at < pool->count && away[at] <= distance)) continue;
        if (at == pool->count) at = pool->count < limit ? pool->count++ : farthest;
        pool->trips[at] = past, away[at] = distance;
        for (size_t i = known; i < pool->count && pool->count == limit; i++)
            if (away[i] > away[farthest]) farthest = i;
    }
    for (size_t i = known; i < pool->count; i++) prepare_donor(pool, pool->trips[i], &pool->donors[i]);
}

void tv_pool_add_guests(tv_pool *pool, const tv_shape *like) {
    tv_crowd range = {pool->crowd.begin - TV_MIN(pool->crowd.begin, GUEST_RANGE),
                      TV_MIN(pool->crowd.end + GUEST_RANGE, pool->source->crowds.trip_count)};
    add_nearest(pool, range, like, TV_MOST_DONORS);
}

/* `apart` gets the donor's mean distance from each of the crowd's own trips. Roots are averaged, so that a
 * street which most of the crowd took beats one that lies between them all. */
static void measure(const tv_pool *pool, tv_donor *donor, float apart[TV_MOST_OWN_DONORS]) {
    donor->samples = tv_samples_of(tv_trace_line(&donor->trace));
    float gaps[TV_SAMPLES], sums[TV_SAMPLES] = {0}, others = 0;
    for (size_t other = 0; other < pool->own_count; other++) {
        apart[other] = 0;
        if (&pool->donors[other] == donor) continue;
        apart[other] = tv_sample_gaps(&donor->samples, tv_trace_line(&pool->donors[other].trace), gaps);
        for (size_t i = 0; i < TV_SAMPLES; i++) sums[i] += sqrtf(gaps[i]);
        others++;
    }
    for (size_t i = 0; i < TV_SAMPLES; i++) donor->remoteness[i] = sums[i] * sums[i] / (others * others);
    donor->measured = true;
}

double tv_remoteness(const tv_pool *pool, tv_donor *donor, size_t station) {
    if (!donor->measured) measure(pool, donor, (float[TV_MOST_OWN_DONORS]){0});
    double metres = tv_trace_value(&donor->trace, donor->trace.metres, donor->spots[station]);
    return donor
        ->remoteness[(size_t)(metres / fmax(tv_trace_length(&donor->trace), 1) * (TV_SAMPLES - 1) + 0.5)];
}

double tv_misfit(const tv_pool *pool, tv_line line) {
    tv_samples samples = tv_samples_of(line);
    float gaps[TV_SAMPLES];
    double sum = 0;
    for (const tv_donor *donor = pool->donors; donor < pool->donors + pool->own_count; donor++)
        sum += sqrtf(2 * tv_sample_gaps(&samples, tv_trace_line(&donor->trace), gaps) +
                     tv_sample_gaps(&donor->samples, line, gaps));
    return sum;
}

bool tv_pool_open(tv_pool *pool, const tv_decoy_source *source, size_t crowd, tv_context *ctx) {
    uint64_t label[] = {'r', crowd};
    tv_entropy_keyed(&pool->entropy, source->key, label, sizeof label);
    pool->source = source, pool->crowd = source->crowds.crowds.items[crowd], pool->count = 0;
    tv_shape mean =
        tv_mean_shape(source->crowds.trips + pool->crowd.begin, pool->crowd.end - pool->crowd.begin);
    const float *middle = mean.values + TV_SHAPE_SIZE / 2;
    pool->plane = tv_plane_at(tv_position_of_xyz((tv_xyz){middle[0], middle[1], middle[2]}));
    add_nearest(pool, pool->crowd, &mean, TV_MOST_OWN_DONORS);
    size_t count = pool->own_count = pool->count;
    if (count < TV_CROWD_PEOPLE) return false;

    double lengths[TV_MOST_OWN_DONORS], speeds[TV_MOST_OWN_DONORS];
    for (size_t i = 0; i < count; i++) {
        const tv_trace *trace = &pool->donors[i].trace;
        lengths[i] = tv_trace_length(trace),
        speeds[i] = lengths[i] / fmax(trace->seconds[trace->count - 1], 1);
    }
    pool->speed = tv_median(speeds, count);
    /* The central trip is close to the others, and of the usual length. */
    double usual = tv_median(lengths, count);
    float apart[TV_MOST_OWN_DONORS][TV_MOST_OWN_DONORS];
    for (size_t i = 0; i < count; i++) measure(pool, &pool->donors[i], apart[i]);
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t j = 0; j < count; j++) sum += sqrtf(apart[i][j] + apart[j][i]);
        sum *= 1 + fabs(log((tv_trace_length(&pool->donors[i].trace) + 1) / (usual + 1))) / 2;
        pool->by_centrality[i] = (tv_pair){tv_key_of_double(sum), i};
    }
    return tv_sort_pairs(ctx, pool->by_centrality, count) == TV_OK;
}

/* The stretch of the central trip, in metres along it, that most of the crowd has joined and not yet left. */
static void find_common_stretch(const tv_pool *pool, double *from, double *to) {
    const tv_trace *central = &pool->central->trace;
    tv_line line = tv_trace_line(central);
    double length = tv_trace_length(central), starts[TV_MOST_OWN_DONORS], ends[TV_MOST_OWN_DONORS];
    double early = tv_trace_spot(central, length / 4), late = tv_trace_spot(central, length * 3 / 4);
    tv_line opening = {line.points, TV_MIN((size_t)early + 2, line.count)};
    for (size_t i = 0; i < pool->own_count; i++) {
        const tv_trace *other = &pool->donors[i].trace;
        starts[i] = fmin(early, tv_line_closest(opening, 0, other->points[0]));
        ends[i] = tv_line_closest(line, late, other->points[other->count - 1]);
    }
    *from = tv_trace_value(central, central->metres, tv_median(starts, pool->own_count));
    *to = tv_trace_value(central, central->metres, tv_median(ends, pool->own_count));
}

/* A piece that would be too long is divided evenly, since no person may lend most of a route. */
static void cut_at(tv_pool *pool, size_t station) {
    size_t from = pool->cuts[pool->piece_count], parts = (station - from + LONGEST_PIECE - 1) / LONGEST_PIECE;
    for (size_t part = 1; part <= parts; part++)
        pool->cuts[++pool->piece_count] = from + (station - from) * part / parts;
}

static void place_stations(tv_pool *pool) {
    const tv_trace *central = &pool->central->trace;
    double from, to;
    find_common_stretch(pool, &from, &to);
    double spacing = fmax(to - from, 1) / (TV_STATIONS - 1);
    for (size_t s = 0; s < TV_STATIONS; s++)
        pool->stations[s] = tv_trace_spot(central, from + spacing * (double)s);
    size_t turns[TV_TRACE_POINTS],
        turn_count = tv_turning_points(tv_trace_line(central), TURN_TOLERANCE, turns);
    pool->cuts[pool->piece_count = 0] = 0;
    for (size_t i = 0; i < turn_count; i++) {
        long station = lround((central->metres[turns[i]] - from) / spacing);
        if (station < (long)pool->cuts[pool->piece_count] + SHORTEST_PIECE ||
            station >= TV_STATIONS - SHORTEST_PIECE)
            continue;
        pool->stations[station] = (double)turns[i];
        cut_at(pool, (size_t)station);
    }
    cut_at(pool, TV_STATIONS - 1);
}

/* For each station, the distance to each segment and the fraction at which it comes closest. */
TV_VECTORISED static void reach_segments(const tv_samples *stations, tv_line line, size_t segments,
                                         float (*cost)[TV_STATIONS], float (*part)[TV_STATIONS]) {
    for (size_t j = 0; j < segments; j++) {
        tv_xy from = line.points[j], to = line.points[j + 1];
        float x = (float)from.x, y = (float)from.y, east = (float)(to.x - from.x),
              north = (float)(to.y - from.y);
        float inverse = 1 / (east * east + north * north + 1e-6F);
#pragma omp simd
        for (size_t s = 0; s < TV_STATIONS; s++) {
            float dx = stations->x[s] - x, dy = stations->y[s] - y,
                  along = (dx * east + dy * north) * inverse;
            along = along < 0 ? 0 : along;
            part[j][s] = along = along > 1 ? 1 : along;
            dx -= along * east, dy -= along * north;
            cost[j][s] = sqrtf(dx * dx + dy * dy);
        }
    }
}

/* Matches stations to segments in order at the least total distance, so that a way out is never taken for the
 * way back. */
static void align(tv_donor *donor, const tv_samples *stations) {
    tv_line line = tv_trace_line(&donor->trace);
    size_t segments = line.count - 1, best = segments - 1;
    float cost[TV_TRACE_POINTS][TV_STATIONS], part[TV_TRACE_POINTS][TV_STATIONS];
    reach_segments(stations, line, segments, cost, part);
    for (size_t s = 1; s < TV_STATIONS; s++) {
        float least = INFINITY;
        for (size_t j = 0; j < segments; j++) least = TV_MIN(least, cost[j][s - 1]), cost[j][s] += least;
    }
    double limit = donor->last;
    for (size_t s = TV_STATIONS; s--;) {
        for (size_t j = best; j--;) best = cost[j][s] < cost[best][s] ? j : best;
        donor->spots[s] = limit = TV_CLAMP((double)best + part[best][s], donor->first, limit);
        donor->at[s] = tv_line_at(line, limit);
    }
}

void tv_pool_line_up(tv_pool *pool, size_t rank) {
    _Static_assert((int)TV_STATIONS == (int)TV_SAMPLES, "stations are held as samples");
    pool->central = &pool->donors[pool->by_centrality[rank].value];
    place_stations(pool);
    tv_samples stations;
    for (size_t s = 0; s < TV_STATIONS; s++) {
        tv_xy at = tv_line_at(tv_trace_line(&pool->central->trace), pool->stations[s]);
        stations.x[s] = (float)at.x, stations.y[s] = (float)at.y;
    }
    for (size_t i = 0; i < pool->count; i++) align(&pool->donors[i], &stations);
}
