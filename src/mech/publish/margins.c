#include "mech/publish/margins.h"

#include "base/parallel.h"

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
_Static_assert((int)VISITS == (int)TV_BROAD_MARGINS, "the broad margins come first");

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

static void trace_shape(const tv_clusters *clusters, const uint8_t *route, float *broad) {
    tv_day day;
    tv_day_of_route(clusters, route, &day);
    tv_day_shape shape = tv_day_shape_of(clusters, &day);
    broad[PEOPLE] = 1;
    broad[COMPLETE] = day.count == clusters->timestamp_count;
    for (size_t i = 0; i < TV_LAGS; i++) broad[DRIFT + i] = (float)shape.drift[i];
    for (size_t i = 0; i < TV_SWAYS; i++) broad[SWAY + i] = (float)shape.sway[i];
    for (size_t i = 0; i < TV_KINDS; i++) broad[KINDS + i] = (float)shape.kind[i];
}

static void trace_places(const tv_clusters *clusters, const uint8_t *route, tv_footprint *print) {
    struct tv_term *next = print->terms, *visits[TV_MOST_CLUSTERS] = {0};
    for (size_t t = 0; t < clusters->timestamp_count; t++) {
        uint8_t cluster = route[t];
        if (cluster == TV_ABSENT) continue;
        if (!visits[cluster]) *(visits[cluster] = next++) = (struct tv_term){VISITS + cluster};
        visits[cluster]->amount++;
        *next++ = (struct tv_term){(uint32_t)district_margin(clusters, t, cluster), 1};
        *next++ = (struct tv_term){(uint32_t)cluster_margin(clusters, t, cluster), 1};
        if (t && route[t - 1] != TV_ABSENT && route[t - 1] != cluster)
            print->broad[BANDS + clusters->band[route[t - 1]][cluster]]++;
    }
    print->count = (size_t)(next - print->terms);
}

typedef struct {
    const tv_margins *margins;
    tv_routes routes;
    tv_footprint *prints;
} tracing;

static tv_status trace_routes(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const tracing *work = data;
    const tv_clusters *clusters = work->margins->clusters;
    const double *precision = work->margins->precision;
    for (size_t r = begin; r < end; r++) {
        tv_footprint *print = &work->prints[r];
        const uint8_t *route = work->routes.clusters + r * clusters->timestamp_count;
        trace_shape(clusters, route, print->broad);
        trace_places(clusters, route, print);
        double stiffness = 0;
        for (size_t i = 0; i < TV_BROAD_MARGINS; i++) stiffness += precision[i] * tv_square(print->broad[i]);
        for (const struct tv_term *term = print->terms; term < print->terms + print->count; term++)
            stiffness += precision[term->margin] * tv_square(term->amount);
        print->stiffness = stiffness;
    }
    return TV_OK;
}

tv_status tv_footprints_new(tv_scope *scope, const tv_margins *margins, tv_routes routes,
                            tv_footprint **prints) {
    size_t timestamps = margins->clusters->timestamp_count,
           room = 2 * timestamps + TV_MIN(timestamps, TV_MOST_CLUSTERS);
    struct tv_term *terms;
    TV_ALLOC(scope, *prints, routes.count);
    TV_ALLOC(scope, terms, routes.count * room);
    for (size_t r = 0; r < routes.count; r++) (*prints)[r].terms = terms + r * room;
    return tv_parallel(scope->ctx, routes.count, 0, trace_routes, &(tracing){margins, routes, *prints});
}

TV_VECTORISED void tv_margins_add(tv_margins *margins, const tv_footprint *print, double people) {
    double *shortfall = margins->shortfall;
    for (size_t i = 0; i < TV_BROAD_MARGINS; i++) shortfall[i] -= people * print->broad[i];
    for (const struct tv_term *term = print->terms; term < print->terms + print->count; term++)
        shortfall[term->margin] -= people * term->amount;
}

TV_VECTORISED double tv_margins_demand(const tv_margins *margins, const tv_footprint *print) {
    const double *precision = margins->precision, *shortfall = margins->shortfall;
    double broad = 0, narrow = 0;
#pragma omp simd reduction(+ : broad)
    for (size_t i = 0; i < TV_BROAD_MARGINS; i++) broad += print->broad[i] * precision[i] * shortfall[i];
    for (const struct tv_term *term = print->terms; term < print->terms + print->count; term++)
        narrow += term->amount * precision[term->margin] * shortfall[term->margin];
    return broad + narrow;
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
