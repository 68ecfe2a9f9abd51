#include "mech/decoy/stitch.h"

/* A piece takes minutes, so its time of day is widened by this many hours on either side. */
static const double HOURS_OF_SLACK = 3;
/* Costs are in metres of distance from the crowd's trips, summed over the stations. */
static const double UNSEEN_SEAM = 8, SEAM_COST = 12, LONE_COST = 300, REPEAT_COST = 120, SHORTFALL_COST = 1;
static const double LAST_RESORT_COST = 1e9;
static const double FASTEST_OF_USUAL = 2;
static const double SLOWEST = 0.1; /* metres a second */

typedef struct {
    size_t donor;
    double speed;
    /* Of the cheapest route that ends with this piece. */
    double cost;
    size_t previous;
    double seam; /* where it joins the previous piece, as a fractional station */
} candidate;

typedef struct {
    candidate items[TV_MOST_CANDIDATES];
    size_t count;
} shortlist;

/* Gives the speed. */
static double describe_piece(const tv_donor *donor, double from, double to, tv_passage *passage) {
    const tv_trace *trace = &donor->trace;
    tv_xy points[TV_TRACE_POINTS + 2];
    tv_line_resample((tv_line){points, tv_trace_cut(trace, from, to, points)}, TV_PASSAGE_POINTS,
                     passage->points);
    passage->length = tv_trace_value(trace, trace->metres, to) - tv_trace_value(trace, trace->metres, from);
    double begin = tv_trace_value(trace, trace->seconds, from),
           end = tv_trace_value(trace, trace->seconds, to);
    passage->hours =
        (tv_hours){donor->hour + begin / 3600 - HOURS_OF_SLACK, donor->hour + end / 3600 + HOURS_OF_SLACK};
    return passage->length / fmax(end - begin, 1);
}

/* Loosens the filters until enough pieces pass, and draws that many of those at random. */
static void draw_candidates(tv_pool *pool, size_t piece, shortlist *drawn) {
    const tv_decoy_source *source = pool->source;
    size_t first = pool->cuts[piece], last = pool->cuts[piece + 1], count = 0;
    tv_passage model, other;
    describe_piece(pool->central, pool->stations[first], pool->stations[last], &model);
    tv_filters filters = tv_filters_for(&source->rules->thresholds, &source->ground, &pool->plane, model);
    candidate found[TV_MOST_DONORS];
    int steps[TV_MOST_DONORS];
    for (size_t i = 0; i < pool->count; i++) {
        const tv_donor *donor = &pool->donors[i];
        double speed = describe_piece(donor, donor->spots[first], donor->spots[last], &other);
        if (other.length < model.length / 4) continue;
        steps[count] = tv_loosening_needed(&filters, &other);
        found[count++] = (candidate){i, speed};
    }
    size_t wanted = (size_t)source->rules->candidates * (pool->count > pool->own_count ? 2 : 1), passed = 0;
    wanted = TV_MIN(TV_MIN(wanted, TV_MOST_CANDIDATES), count);
    candidate passing[TV_MOST_DONORS];
    for (int step = 0; passed < wanted; step++)
        for (size_t i = 0; i < count; i++)
            if (steps[i] == step) passing[passed++] = found[i];
    for (drawn->count = 0; drawn->count < wanted; drawn->count++) {
        size_t pick = tv_entropy_below(&pool->entropy, passed);
        drawn->items[drawn->count] = passing[pick];
        passing[pick] = passing[--passed];
    }
}

static double piece_cost(const tv_pool *pool, size_t piece, tv_donor *donor) {
    double cost = 0;
    for (size_t s = pool->cuts[piece]; s <= pool->cuts[piece + 1]; s++) {
        bool lone =
            s % 2 && !tv_several_pass(&pool->source->ground, tv_unproject(&pool->plane, donor->at[s]));
        cost += tv_remoteness(pool, donor, s) + LONE_COST * lone;
        /* A donor that falls short of a station would shorten the route. */
        if (donor->spots[s] <= donor->first || donor->spots[s] >= donor->last)
            cost += SHORTFALL_COST *
                    tv_xy_distance(donor->at[s],
                                   tv_line_at(tv_trace_line(&pool->central->trace), pool->stations[s]));
    }
    return cost;
}

static tv_xy offset_at(const tv_donor *a, const tv_donor *b, size_t station) {
    return (tv_xy){a->at[station].x - b->at[station].x, a->at[station].y - b->at[station].y};
}

/* Finds where two donors come closest around the cut before `piece`, and gives the cost of joining there. */
static double find_seam(const tv_pool *pool, size_t piece, const tv_donor *a, const tv_donor *b,
                        double *seam) {
    size_t cut = pool->cuts[piece], first = cut - TV_MAX((cut - pool->cuts[piece - 1] - 1) / 2, 1),
           last = cut + TV_MAX((pool->cuts[piece + 1] - cut - 1) / 2, 1);
    double least = INFINITY;
    for (size_t s = first; s < last; s++) {
        tv_xy here = offset_at(a, b, s), next = offset_at(a, b, s + 1), origin = {0};
        double part = tv_segment_fraction(here, next, origin);
        double gap = tv_xy_distance(tv_xy_between(here, next, part), origin);
        double cost =
            SEAM_COST * (TV_MAX(gap, UNSEEN_SEAM) - UNSEEN_SEAM + fabs((double)s + part - (double)cut));
        if (cost < least) least = cost, *seam = (double)s + part;
    }
    return least;
}

/* The cost of giving `piece` to a donor, after the route that ends with candidate `at` of the piece before.
 */
static double repeat_cost(const tv_pool *pool, const shortlist *lists, size_t piece, size_t at,
                          size_t donor) {
    size_t lent = 0, more = pool->cuts[piece + 1] - pool->cuts[piece];
    for (; piece--; at = lists[piece].items[at].previous)
        if (lists[piece].items[at].donor == donor) lent += pool->cuts[piece + 1] - pool->cuts[piece];
    return !lent ? 0 : lent + more <= TV_STATIONS / 2 ? REPEAT_COST : LAST_RESORT_COST;
}

static void extend(const tv_pool *pool, const shortlist *lists, size_t piece, candidate *next) {
    next->cost = INFINITY;
    for (size_t i = 0; i < lists[piece - 1].count; i++) {
        const candidate *before = &lists[piece - 1].items[i];
        if (before->donor == next->donor || before->cost >= next->cost) continue;
        double seam = 0;
        double cost = before->cost +
                      find_seam(pool, piece, &pool->donors[before->donor], &pool->donors[next->donor], &seam);
        cost += repeat_cost(pool, lists, piece, i, next->donor);
        if (cost < next->cost) next->cost = cost, next->previous = i, next->seam = seam;
    }
}

static double closest_between_stations(const tv_donor *donor, size_t station, tv_xy point) {
    double from = donor->spots[station], to = donor->spots[station + 1];
    tv_line line = {donor->trace.points, TV_MIN((size_t)to + 2, donor->trace.count)};
    return fmin(tv_line_closest(line, from, point), to);
}

/* The spots at which the route leaves `a` and joins `b`. */
static void settle_seam(const tv_donor *a, const tv_donor *b, double seam, double *leave, double *join) {
    size_t station = TV_MIN((size_t)seam, TV_STATIONS - 2);
    tv_xy point = tv_xy_between(a->at[station], a->at[station + 1], seam - (double)station);
    for (int round = 0; round < 2; round++) {
        *join = closest_between_stations(b, station, point);
        *leave = closest_between_stations(a, station, tv_line_at(tv_trace_line(&b->trace), *join));
        point = tv_line_at(tv_trace_line(&a->trace), *leave);
    }
}

/* The two points of a seam become the one between them, so that the route drifts across and never jumps. */
static void append_piece(tv_draft *draft, size_t piece, const tv_donor *donor, double from, double to) {
    size_t at = piece ? draft->count - 1 : 0;
    tv_xy end = draft->points[at];
    draft->count = at + tv_trace_cut(&donor->trace, from, fmax(from, to), draft->points + at);
    for (size_t i = at + 1; i < draft->count; i++) draft->piece[i] = (uint8_t)piece;
    if (!piece) return;
    draft->widest_seam = fmax(draft->widest_seam, tv_xy_distance(end, draft->points[at]));
    draft->points[at] = tv_xy_between(end, draft->points[at], 0.5);
}

static void assemble(const tv_pool *pool, const candidate *const *chosen, tv_draft *draft) {
    double from = pool->donors[chosen[0]->donor].spots[0];
    draft->count = 0, draft->widest_seam = 0;
    for (size_t piece = 0; piece < pool->piece_count; piece++) {
        const tv_donor *donor = &pool->donors[draft->donor[piece] = chosen[piece]->donor];
        double to = donor->spots[TV_STATIONS - 1], next_from = 0;
        if (piece + 1 < pool->piece_count)
            settle_seam(donor, &pool->donors[chosen[piece + 1]->donor], chosen[piece + 1]->seam, &to,
                        &next_from);
        append_piece(draft, piece, donor, from, to);
        from = next_from;
    }
}

/* The lower median, within reason: where a receiver loses its signal, it does so for many donors alike. */
static double typical_speed(const tv_pool *pool, const shortlist *list) {
    double speeds[TV_MOST_CANDIDATES];
    for (size_t i = 0; i < list->count; i++) speeds[i] = list->items[i].speed;
    tv_median(speeds, list->count);
    return fmax(fmin(speeds[(list->count - 1) / 2], FASTEST_OF_USUAL * pool->speed), SLOWEST);
}

bool tv_stitch(tv_pool *pool, tv_draft *draft) {
    shortlist lists[TV_MOST_PIECES];
    size_t best = 0;
    for (size_t piece = 0; piece < pool->piece_count; piece++) {
        shortlist *list = &lists[piece];
        draw_candidates(pool, piece, list);
        if (list->count < 2) return false;
        best = 0;
        for (size_t i = 0; i < list->count; i++) {
            candidate *next = &list->items[i];
            if (piece) extend(pool, lists, piece, next);
            next->cost += piece_cost(pool, piece, &pool->donors[next->donor]);
            if (next->cost < list->items[best].cost) best = i;
        }
        draft->speed[piece] = typical_speed(pool, list);
    }
    const candidate *chosen[TV_MOST_PIECES];
    for (size_t piece = pool->piece_count; piece--; best = chosen[piece]->previous)
        chosen[piece] = &lists[piece].items[best];
    if (pool->piece_count) assemble(pool, chosen, draft);
    return pool->piece_count;
}
