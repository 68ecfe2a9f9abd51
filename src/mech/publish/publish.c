#include "mech/publish/publish.h"

#include "base/sort.h"
#include "mech/publish/counts.h"
#include "table/sheet.h"

static const double GRID_PART = 0.21, TYPICAL_PART = 0.12;
/* With fewer people than this many deviations, finding their places comes before all else. */
static const double FEW_PEOPLE = 100, GRID_PART_FOR_FEW = 0.45;
static const double COARSE_CLARITY = 0.3;
/* More days of each person sharpen a release only while people are few. */
static const double ENOUGH_DAYS = 12000, MOST_DAYS = 14;

static void set_rules(tv_study *study, const tv_publish_settings *settings) {
    tv_day_rules *rules = &study->rules;
    rules->times = settings->times;
    rules->max_gap = settings->max_gap ? settings->max_gap : TV_MAX(TV_HOUR, settings->times.step);
    rules->most_days = !settings->times.typical ? 1
                       : settings->most_days
                           ? settings->most_days
                           : (size_t)TV_CLAMP(round(ENOUGH_DAYS / study->location.units), 1, MOST_DAYS);
    rules->one_in = 1;
    rules->region = study->location.region;
    rules->plane = tv_region_plane(&rules->region);
    if (settings->zone) rules->zone = *settings->zone;
}

/* Gaussian noise wins where a day is spread over many cells. Half of delta is kept for listing routes. */
static tv_status choose_noise(tv_study *study) {
    study->budget = tv_session_share_left(study->session);
    double gaussian = tv_session_concentrated_deviation(study->session, TYPICAL_PART * study->budget, 0.5);
    double laplace = tv_study_deviation(study, TYPICAL_PART) * pow(study->census.mean_present, 0.25);
    return gaussian < laplace ? tv_session_concentrate(study->session, 0.5) : TV_OK;
}

static tv_status find_clusters(tv_study *study, tv_clusters *clusters) {
    TV_SCOPE(scratch, study->scope->ctx);
    tv_density density;
    double few = FEW_PEOPLE * tv_study_deviation(study, TYPICAL_PART) / study->census.people;
    double part = TV_CLAMP(GRID_PART * few, GRID_PART, GRID_PART_FOR_FEW);
    TV_TRY(tv_measure_density(scratch, study, part, &density));
    study->budget *= (1 - part) / (1 - GRID_PART);
    if (!density.count)
        return tv_refuse_too_few(scratch->ctx, study->session, &study->location,
                                 "no place stands out from the noise");
    size_t count, districts;
    tv_habits_resolution(study, &count, &districts);
    return tv_find_clusters(scratch->ctx, &density, study->rules.times.count, count, districts, clusters);
}

/* The counts give a second, independent figure for the number of people. */
static void revise_census(tv_census *census, const tv_noisy_counts *noisy) {
    double people = census->people;
    tv_revise(&people, &census->deviation, noisy->total, noisy->total_deviation);
    double factor = fmax(0.5, people / census->people);
    census->people *= factor, census->complete *= factor;
}

static tv_status place_routes(tv_scope *scope, const tv_study *study, const tv_clusters *clusters,
                              tv_routes routes, const tv_route_count *counts, tv_publication *publication) {
    size_t timestamps = clusters->timestamp_count;
    tv_pair *order;
    tv_position *positions;
    TV_ALLOC(study->scope, order, routes.count);
    TV_ALLOC(scope, positions, routes.count * timestamps);
    TV_ALLOC(scope, publication->routes, routes.count);
    for (size_t r = 0; r < routes.count; r++) order[r] = (tv_pair){tv_key_of_integer(-counts[r].count), r};
    TV_TRY(tv_sort_pairs(scope->ctx, order, routes.count));
    for (size_t i = 0; i < routes.count; i++) {
        const tv_route_count *count = &counts[order[i].value];
        const uint8_t *route = routes.clusters + order[i].value * timestamps;
        publication->routes[i] = (tv_published_route){count->count, count->low, count->high, positions};
        for (size_t t = 0; t < timestamps; t++)
            *positions++ = route[t] == TV_ABSENT
                               ? TV_NOWHERE
                               : tv_unproject(&study->rules.plane, tv_cluster_centre(clusters, t, route[t]));
    }
    return TV_OK;
}

tv_status tv_publish(tv_scope *scope, tv_session *session, const tv_publish_settings *settings,
                     tv_publication *publication) {
    TV_SCOPE(scratch, scope->ctx);
    tv_study *study;
    tv_clusters *clusters;
    tv_model *model;
    TV_ALLOC(scratch, study, 1);
    TV_ALLOC(scratch, clusters, 1);
    TV_ALLOC(scratch, model, 1);
    study->scope = scratch, study->session = session;

    TV_TRY(tv_locate(scope->ctx, session, settings->region, &study->location));
    set_rules(study, settings);
    TV_TRY(tv_take_census(study));
    TV_TRY(choose_noise(study));
    study->rules.one_in = tv_habits_one_in(study);
    TV_TRY(find_clusters(study, clusters));

    tv_habits habits;
    tv_route_list list;
    TV_TRY(tv_measure_habits(study, clusters, &habits));
    TV_TRY(tv_fit_model(study, clusters, &habits, model));
    TV_TRY(tv_list_routes(scratch, model, tv_countable_routes(study), &list));

    tv_noisy_counts noisy;
    tv_route_count *counts;
    TV_ALLOC(scratch, counts, list.routes.count);
    study->rules.one_in = 1;
    TV_TRY(tv_measure_counts(study, clusters, list.routes, &noisy));
    revise_census(&model->census, &noisy);
    TV_TRY(tv_settle_counts(scope->ctx, model, &list, &noisy, counts));

    int64_t total = 0;
    for (size_t r = 0; r < list.routes.count; r++) total += counts[r].count;
    if (!total)
        return tv_refuse_too_few(scope->ctx, session, &study->location, "no route stands out from the noise");

    *publication = (tv_publication){.location = study->location,
                                    .times = settings->times,
                                    .max_gap = study->rules.max_gap,
                                    .most_days = study->rules.most_days,
                                    .cluster_count = clusters->count,
                                    .period_count = clusters->period_count,
                                    .route_count = list.routes.count,
                                    .taken_count = TV_MIN(habits.taken.count, list.routes.count),
                                    .coarse = model->clarity < COARSE_CLARITY,
                                    .typical_distance = noisy.typical_distance,
                                    .absence_distance = clusters->spread};
    return place_routes(scope, study, clusters, list.routes, counts, publication);
}
