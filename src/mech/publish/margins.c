#include "mech/publish/margins.h"

/* The margins in order: these, then presence by timestamp and district, then by timestamp and cluster. */
enum {
    PEOPLE,
    COMPLETE,
    DRIFT,
    SWAY = DRIFT + TV_LAGS,
    KINDS = SWAY + TV_SWAYS,
    BANDS = KINDS + TV_KINDS,
    VISITS = BANDS + TV_BANDS,
    PRESENCE = VISITS + TV_MOST_CLUSTERS
};

/* How closely each kind is held, in its own deviations. The few broad ones are held tightly, since errors of
 * the model and of nearest counts add up in them. */
static const double PEOPLE_SLACK = 0.1, DRIFT_SLACK = 0.02, SHAPE_SLACK = 0.3, BAND_SLACK = 0.08,
                    DISTRICT_SLACK = 0.5, CLUSTER_SLACK = 0.25;

static size_t district_margin(const tv_clusters *clusters, size_t timestamp, size_t cluster) {
    return PRESENCE + timestamp * (clusters->district_count + clusters->count) + clusters->district[cluster];
}

static size_t cluster_margin(const tv_clusters *clusters, size_t timestamp, size_t cluster) {
    return PRESENCE + timestamp * (clusters->district_count + clusters->count) + clusters->district_count +
           cluster;
}

/* Where people are few, holding a margin tightly would only fit its noise. */
static double slack(const tv_model *model, double when_clear) {
    return when_clear + (1 - model->clarity) * (1 - when_clear);
}

static void set(tv_margins *margins, size_t margin, double sum, double deviation) {
    margins->shortfall[margin] += sum;
    margins->precision[margin] = 1 / (deviation * deviation);
}

tv_status tv_margins_new(tv_scope *scope, const tv_model *model, tv_margins *margins) {
    const tv_clusters *clusters = model->clusters;
    const tv_habits *habits = model->habits;
    size_t timestamps = clusters->timestamp_count;
    *margins = (tv_margins){clusters, PRESENCE + timestamps * (clusters->district_count + clusters->count)};
    TV_ALLOC(scope, margins->shortfall, margins->count);
    TV_ALLOC(scope, margins->precision, margins->count);
    TV_ALLOC(scope, margins->scratch, margins->count);
    set(margins, PEOPLE, model->census.people, model->census.deviation * PEOPLE_SLACK);
    set(margins, COMPLETE, model->census.complete, model->census.deviation);
    for (size_t i = 0; i < TV_LAGS; i++)
        set(margins, DRIFT + i, habits->drift.values[i], habits->drift.deviation * slack(model, DRIFT_SLACK));
    for (size_t i = 0; i < TV_SWAYS; i++)
        set(margins, SWAY + i, habits->sway.values[i], habits->sway.deviation * slack(model, SHAPE_SLACK));
    for (size_t i = 0; i < TV_KINDS; i++)
        set(margins, KINDS + i, habits->kinds.values[i], habits->kinds.deviation * slack(model, SHAPE_SLACK));
    for (size_t b = 0; b < TV_BANDS; b++)
        set(margins, BANDS + b, habits->bands.values[b], habits->bands.deviation * slack(model, BAND_SLACK));
    for (size_t c = 0; c < clusters->count; c++)
        for (size_t t = 0; t < timestamps; t++) {
            double people = model->presence[t][c];
            set(margins, VISITS + c, people, habits->visits.deviation);
            set(margins, district_margin(clusters, t, c), people,
                habits->presence.deviation * slack(model, DISTRICT_SLACK));
            /* A cluster's part of its district is not measured for each timestamp, so it is held loosely. */
            set(margins, cluster_margin(clusters, t, c), people,
                habits->presence.deviation * slack(model, CLUSTER_SLACK) + people / 4);
        }
    return TV_OK;
}

static void note(const tv_margins *margins, tv_footprint *print, size_t margin, double amount) {
    if (amount && !margins->scratch[margin]) print->terms[print->count++].margin = (uint32_t)margin;
    margins->scratch[margin] += (float)amount;
}

static void trace(const tv_margins *margins, const uint8_t *route, tv_footprint *print) {
    const tv_clusters *clusters = margins->clusters;
    note(margins, print, PEOPLE, 1);
    if (!memchr(route, TV_ABSENT, clusters->timestamp_count)) note(margins, print, COMPLETE, 1);
    for (size_t t = 0; t < clusters->timestamp_count; t++) {
        if (route[t] == TV_ABSENT) continue;
        note(margins, print, VISITS + route[t], 1);
        note(margins, print, district_margin(clusters, t, route[t]), 1);
        note(margins, print, cluster_margin(clusters, t, route[t]), 1);
        if (t && route[t - 1] != TV_ABSENT && route[t - 1] != route[t])
            note(margins, print, BANDS + clusters->band[route[t - 1]][route[t]], 1);
    }
    tv_day day;
    tv_day_of_route(clusters, route, &day);
    tv_day_shape shape = tv_day_shape_of(clusters, &day);
    for (size_t i = 0; i < TV_LAGS; i++) note(margins, print, DRIFT + i, shape.drift[i]);
    for (size_t i = 0; i < TV_SWAYS; i++) note(margins, print, SWAY + i, shape.sway[i]);
    for (size_t i = 0; i < TV_KINDS; i++) note(margins, print, KINDS + i, shape.kind[i]);
    for (struct tv_term *term = print->terms; term < print->terms + print->count; term++) {
        term->amount = margins->scratch[term->margin];
        margins->scratch[term->margin] = 0;
        print->stiffness += margins->precision[term->margin] * term->amount * term->amount;
    }
}

tv_status tv_footprints_new(tv_scope *scope, const tv_margins *margins, tv_routes routes,
                            tv_footprint **prints) {
    size_t timestamps = margins->clusters->timestamp_count;
    struct tv_term *terms;
    TV_ALLOC(scope, *prints, routes.count);
    TV_ALLOC(scope, terms, routes.count * (BANDS + 2 * timestamps + TV_MIN(2 * timestamps, PRESENCE)));
    for (size_t r = 0; r < routes.count; r++) {
        (*prints)[r].terms = terms;
        trace(margins, routes.clusters + r * timestamps, &(*prints)[r]);
        terms += (*prints)[r].count;
    }
    return TV_OK;
}

double tv_margins_step(tv_margins *margins, const tv_footprint *print, tv_belief *belief, double demand,
                       double stiffness) {
    demand += tv_margins_demand(margins, print) + (belief->mean - belief->people) / belief->variance;
    stiffness += print->stiffness + 1 / belief->variance;
    double before = belief->people;
    belief->people = TV_CLAMP(before + demand / stiffness, belief->low, belief->high);
    tv_margins_add(margins, print, belief->people - before);
    return belief->people - before;
}
