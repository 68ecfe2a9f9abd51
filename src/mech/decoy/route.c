#include "mech/decoy/route.h"

#include "base/parallel.h"
#include "mech/decoy/finish.h"

/* The first tries have the crowd's own people, along the most central trips in turn. Further ones start over
 * with guests, and are made only while no route has good seams. */
enum { OWN_TRIES = 2, TRIES = OWN_TRIES + TV_CROWD_PEOPLE };
/* In metres. A good seam is within the width of a street, and ends the search. */
static const double GOOD_SEAM = 25, WIDEST_SEAM = 60, WIDEST_SEAM_OF_LENGTH = 0.01;
static const float REACH_PAST_CROWD = 600;

typedef struct {
    tv_pool pool;
    tv_draft drafts[2];
    tv_finished finished;
    TV_VECTOR(tv_pair) order;
} workbench;

typedef struct {
    tv_scope *scope, *scratch;
    const tv_decoy_source *source;
    tv_route *routes;
    workbench *benches;
} drawing;

static double draft_length(const tv_draft *draft) {
    return tv_line_length((tv_line){draft->points, draft->count});
}

/* NULL where no try is good enough. */
static const tv_draft *best_draft(workbench *bench) {
    tv_pool *pool = &bench->pool;
    tv_draft *best = NULL, *draft = &bench->drafts[0];
    double least = INFINITY;
    for (size_t try = 0; try < OWN_TRIES || (try < TRIES && !(best && best->widest_seam <= GOOD_SEAM));
         try++) {
        if (try == OWN_TRIES) tv_pool_add_guests(pool, &pool->trips[pool->by_centrality[0].value]->shape);
        tv_pool_line_up(pool, try < OWN_TRIES ? try : try - OWN_TRIES);
        if (!tv_stitch(pool, draft) || !tv_trim_draft(pool, draft)) continue;
        if (draft->widest_seam > fmax(WIDEST_SEAM, WIDEST_SEAM_OF_LENGTH * draft_length(draft))) continue;
        double misfit =
            tv_misfit(pool, (tv_line){draft->points, draft->count}) * fmax(1, draft->widest_seam / GOOD_SEAM);
        if (misfit >= least) continue;
        least = misfit, best = draft;
        draft = &bench->drafts[best == &bench->drafts[0]];
    }
    return best;
}

static tv_hours usual_hours(const tv_pool *pool) {
    double east = 0, north = 0;
    for (size_t i = 0; i < pool->own_count; i++)
        east += cos(pool->donors[i].hour * M_PI / 12), north += sin(pool->donors[i].hour * M_PI / 12);
    double middle = atan2(north, east) * 12 / M_PI, agreement = hypot(east, north) / (double)pool->own_count;
    double half = 1 + 11 * (1 - agreement);
    return (tv_hours){middle - half, middle + half};
}

/* Only trips that would be released count towards a route's popularity. */
static tv_status find_followers(const drawing *work, workbench *bench, tv_route *route) {
    tv_crowd crowd = bench->pool.crowd;
    const tv_past_trip *trips = work->source->crowds.trips;
    bench->order.count = 0;
    for (const tv_past_trip *past = trips + crowd.begin; past < trips + crowd.end; past++)
        if (tv_stands_in(&route->shape, INFINITY, &past->shape))
            TV_PUSH(work->scratch, bench->order,
                    (tv_pair){tv_key_of_double(tv_shape_distance(&past->shape, &route->shape)),
                              (uint64_t)(past - trips)});
    tv_pair *order = bench->order.items;
    size_t count = bench->order.count;
    tv_follower *followers;
    TV_ALLOC(work->scope, followers, count);
    TV_TRY(tv_sort_pairs(work->scope->ctx, order, count));
    for (size_t i = 0; i < count; i++) {
        followers[i].distance = tv_shape_distance(&trips[order[i].value].shape, &route->shape);
        order[i] = (tv_pair){trips[order[i].value].person, i};
    }
    /* For a moment, `people` is how many nearer trips the same person has. */
    TV_TRY(tv_sort_pairs(work->scope->ctx, order, count));
    for (size_t i = 1; i < count; i++)
        if (order[i].key == order[i - 1].key)
            followers[order[i].value].people = followers[order[i - 1].value].people + 1;
    double squares = 0;
    for (uint32_t i = 0, people = 0; i < count; i++) {
        squares += 2.0 * followers[i].people + 1;
        followers[i].people = people += !followers[i].people;
        followers[i].samples = (i + 1.0) * (i + 1.0) / squares;
    }
    route->followers = followers, route->trips = count;
    if (2 * count < (size_t)work->source->rules->crowd || followers[count - 1].people < TV_CROWD_PEOPLE)
        *route = (tv_route){0};
    else
        route->reach = 2 * followers[count - 1].distance + REACH_PAST_CROWD;
    return TV_OK;
}

bool tv_narrow_route(tv_route *route, size_t trips) {
    if (trips >= route->trips) return true;
    const tv_follower *last = &route->followers[trips - 1];
    float reach = (last[0].distance + last[1].distance) / 2;
    if (last->people < TV_CROWD_PEOPLE || reach >= last[1].distance) return false;
    route->reach = reach, route->trips = trips;
    return true;
}

static tv_status draw_route(const drawing *work, workbench *bench, size_t crowd) {
    if (!tv_pool_open(&bench->pool, work->source, crowd, work->scope->ctx)) return TV_OK;
    const tv_draft *draft = best_draft(bench);
    if (!draft) return TV_OK;
    tv_finished *finished = &bench->finished;
    tv_finish_draft(&bench->pool, draft, finished);
    int64_t *time;
    tv_position *position;
    TV_ALLOC(work->scope, time, finished->count);
    TV_ALLOC(work->scope, position, finished->count);
    memcpy(time, finished->time, finished->count * sizeof *time);
    memcpy(position, finished->position, finished->count * sizeof *position);
    tv_route *route = &work->routes[crowd];
    route->track = (tv_track){time, position, finished->count};
    route->shape = tv_shape_of(route->track);
    route->hours = usual_hours(&bench->pool);
    return find_followers(work, bench, route);
}

static tv_status draw_some(void *data, size_t begin, size_t end, int worker) {
    const drawing *work = data;
    tv_progress(work->scope->ctx, "Drawing routes",
                (double)begin / (double)work->source->crowds.crowds.count);
    for (size_t crowd = begin; crowd < end; crowd++) TV_TRY(draw_route(work, &work->benches[worker], crowd));
    return TV_OK;
}

tv_status tv_draw_routes(tv_scope *scope, const tv_decoy_source *source, tv_route *routes) {
    TV_SCOPE(scratch, scope->ctx);
    drawing work = {scope, scratch, source, routes};
    TV_ALLOC(scratch, work.benches, (size_t)scope->ctx->threads);
    return tv_parallel(scope->ctx, source->crowds.crowds.count, 16, draw_some, &work);
}
