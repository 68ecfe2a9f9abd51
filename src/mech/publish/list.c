/* Fillers are chosen among days drawn from the model, as k-medoids would choose them: each stands for the
 * drawn days nearest to it. But the most central day of a group is duller than its members, so a filler is
 * also judged by how well the list then adds up to the margins. */
#include "mech/publish/list.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "mech/publish/likeness.h"
#include "mech/publish/margins.h"

enum { SWEEPS = 10, DAYS_PER_FILLER = 8, FEWEST_DAYS = 2048, MOST_SIGHTINGS = 1 << 20 };
/* How freely a drawn day is reweighted, and how much being central counts against fitting the margins. */
static const double DAY_VARIANCE = 2, CENTRALITY = 1.5;

typedef struct {
    tv_scope *scope;
    const tv_model *model;
    size_t timestamps;
    tv_routes days; /* distinct */
    double *people; /* that each day stands for */
    tv_footprint *prints;
    tv_margins margins;

    size_t count, fixed; /* the first `fixed` entries cleared the threshold */
    size_t *entry;       /* days */
    double *served;      /* the people nearest to each entry */
    tv_routes routes;
    tv_route_finder *finder;
    tv_pair *members; /* entry and day, by entry */
} chooser;

static const uint8_t *day_at(const chooser *c, size_t day) {
    return c->days.clusters + day * c->timestamps;
}

static int by_prefix(const void *a, const void *b, void *data) {
    const chooser *c = data;
    return memcmp(day_at(c, *(const size_t *)a), day_at(c, *(const size_t *)b), c->timestamps);
}

/* The routes that many took come first, with their own noisy counts; the drawn days share the other people.
 */
static tv_status pool_days(chooser *c, tv_routes drawn) {
    const tv_noisy *taken = &c->model->habits->taken;
    tv_interner distinct = tv_interner_new(c->scope);
    tv_pair *heaviest;
    TV_ALLOC(c->scope, c->people, taken->count + drawn.count);
    TV_ALLOC(c->scope, heaviest, taken->count);
    for (size_t i = 0; i < taken->count; i++) heaviest[i] = (tv_pair){tv_key_of_double(-taken->values[i]), i};
    TV_TRY(tv_sort_pairs(c->scope->ctx, heaviest, taken->count));
    c->fixed = TV_MIN(taken->count, TV_MOST_ROUTES / 2);
    double others = c->model->census.people, other_days = 0;
    uint32_t day;
    for (size_t i = 0; i < c->fixed; i++) {
        TV_TRY(tv_intern(&distinct, taken->keys + heaviest[i].value * c->timestamps, c->timestamps, &day));
        others -= c->people[day] = taken->values[heaviest[i].value];
    }
    for (size_t i = 0; i < drawn.count; i++) {
        TV_TRY(tv_intern(&distinct, drawn.clusters + i * c->timestamps, c->timestamps, &day));
        if (day >= c->fixed) c->people[day]++, other_days++;
    }
    for (size_t i = c->fixed; i < distinct.count; i++) c->people[i] *= fmax(others, 1) / other_days;
    c->days = (tv_routes){distinct.count, (uint8_t *)distinct.keys.bytes};
    return TV_OK;
}

/* Makes up for what the model cannot remember, by weighting its days to fit the margins. */
static tv_status weigh_days(chooser *c) {
    tv_belief *beliefs;
    TV_ALLOC(c->scope, beliefs, c->days.count);
    for (size_t i = 0; i < c->days.count; i++) {
        double people = c->people[i];
        beliefs[i] = (tv_belief){people, people * people * DAY_VARIANCE, people / 20,
                                 i < c->fixed ? people : INFINITY};
        if (i < c->fixed) beliefs[i].low = people;
        tv_margins_add(&c->margins, &c->prints[i], beliefs[i].people = people);
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (size_t i = 0; i < c->days.count; i++)
            tv_margins_step(&c->margins, &c->prints[i], &beliefs[i], 0, 0);
    for (size_t i = 0; i < c->days.count; i++)
        tv_margins_add(&c->margins, &c->prints[i], -(c->people[i] = beliefs[i].people));
    return TV_OK;
}

/* Takes days at even steps of their people, in order of prefix. */
static tv_status seed(chooser *c, size_t filler_count) {
    size_t *order, count = c->days.count - c->fixed;
    double total = 0, drawn = 0;
    TV_ALLOC(c->scope, order, count);
    for (size_t day = 0; day < c->days.count; day++) {
        total += c->people[day];
        if (day >= c->fixed) order[day - c->fixed] = day, drawn += c->people[day];
    }
    qsort_r(order, count, sizeof *order, by_prefix, c);
    for (; c->count < c->fixed; c->count++) c->entry[c->count] = c->count;
    double step = total / (double)filler_count, passed = fmax(step / 2, step - drawn / 2);
    for (size_t i = 0; i < count && c->count < c->fixed + filler_count; i++) {
        if ((passed += c->people[order[i]]) < step) continue;
        c->entry[c->count++] = order[i];
        passed = fmod(passed, step);
    }
    return TV_OK;
}

static tv_status assign_days(void *data, size_t begin, size_t end, int worker) {
    (void)worker;
    const chooser *c = data;
    for (size_t i = begin; i < end; i++) {
        tv_day day;
        tv_day_of_route(c->model->clusters, day_at(c, i), &day);
        c->members[i] = (tv_pair){tv_nearest_route(c->finder, &day), i};
    }
    return TV_OK;
}

static tv_status assign(chooser *c) {
    TV_SCOPE(scratch, c->scope->ctx);
    c->routes.count = c->count;
    for (size_t e = 0; e < c->count; e++) {
        memcpy(c->routes.clusters + e * c->timestamps, day_at(c, c->entry[e]), c->timestamps);
        c->served[e] = 0;
    }
    TV_TRY(tv_route_finder_new(scratch, c->model->clusters, c->routes, &c->finder));
    TV_TRY(tv_parallel(scratch->ctx, c->days.count, 0, assign_days, c));
    for (size_t i = 0; i < c->days.count; i++) c->served[c->members[i].key] += c->people[i];
    return tv_sort_pairs(scratch->ctx, c->members, c->days.count);
}

/* Sums over a group's people at one timestamp, in spreads. */
typedef struct {
    double present, x, y, square;
} moments;

static tv_xy centre_in_spreads(const chooser *c, uint8_t cluster) {
    const tv_clusters *clusters = c->model->clusters;
    return (tv_xy){clusters->pooled[cluster].x / clusters->spread,
                   clusters->pooled[cluster].y / clusters->spread};
}

static void add_moments(const chooser *c, size_t day, moments *sums) {
    const uint8_t *route = day_at(c, day);
    for (size_t t = 0; t < c->timestamps; t++) {
        if (route[t] == TV_ABSENT) continue;
        tv_xy at = centre_in_spreads(c, route[t]);
        double people = c->people[day];
        sums[t].present += people, sums[t].x += people * at.x, sums[t].y += people * at.y;
        sums[t].square += people * (at.x * at.x + at.y * at.y);
    }
}

/* The squared distance from a day to all people of a group. */
static double remoteness(const chooser *c, size_t day, const moments *sums, double people) {
    const uint8_t *route = day_at(c, day);
    double total = 0;
    for (size_t t = 0; t < c->timestamps; t++) {
        if (route[t] == TV_ABSENT) {
            total += sums[t].present;
            continue;
        }
        tv_xy at = centre_in_spreads(c, route[t]);
        total += people - sums[t].present + sums[t].square - 2 * (at.x * sums[t].x + at.y * sums[t].y) +
                 sums[t].present * (at.x * at.x + at.y * at.y);
    }
    return total;
}

static void choose_again(chooser *c, const tv_pair *members, size_t count, double compactness) {
    size_t e = members->key;
    double people = c->served[e], least = INFINITY;
    moments sums[TV_MOST_TIMESTAMPS];
    memset(sums, 0, c->timestamps * sizeof *sums);
    for (size_t i = 0; i < count; i++) add_moments(c, members[i].value, sums);
    tv_margins_add(&c->margins, &c->prints[c->entry[e]], -people);
    for (size_t i = 0; i < count; i++) {
        const tv_footprint *print = &c->prints[members[i].value];
        double cost = people * (people * print->stiffness - 2 * tv_margins_demand(&c->margins, print)) +
                      compactness * remoteness(c, members[i].value, sums, people);
        if (cost < least) least = cost, c->entry[e] = members[i].value;
    }
    tv_margins_add(&c->margins, &c->prints[c->entry[e]], people);
}

static void add_entries(chooser *c, double times) {
    for (size_t e = 0; e < c->count; e++)
        tv_margins_add(&c->margins, &c->prints[c->entry[e]], times * c->served[e]);
}

static void improve(chooser *c) {
    double stiffness = 0;
    for (size_t e = 0; e < c->count; e++)
        stiffness += tv_square(c->served[e]) * c->prints[c->entry[e]].stiffness;
    double compactness = CENTRALITY * stiffness / (c->model->census.people * c->model->census.mean_present);
    add_entries(c, 1);
    for (size_t begin = 0, end = 0; begin < c->days.count; begin = end) {
        while (end < c->days.count && c->members[end].key == c->members[begin].key) end++;
        if (c->members[begin].key >= c->fixed) choose_again(c, c->members + begin, end - begin, compactness);
    }
    add_entries(c, -1);
}

tv_status tv_list_routes(tv_scope *scope, const tv_model *model, size_t filler_count, tv_route_list *list) {
    TV_SCOPE(scratch, scope->ctx);
    chooser c = {scratch, model, model->clusters->timestamp_count};
    tv_routes drawn;
    size_t day_count = TV_CLAMP(DAYS_PER_FILLER * TV_MIN(filler_count, TV_MOST_ROUTES / 2), FEWEST_DAYS,
                                MOST_SIGHTINGS / c.timestamps);
    filler_count = TV_MIN(filler_count, day_count / DAYS_PER_FILLER);
    TV_TRY(tv_draw_days(scratch, model, day_count, &drawn));
    TV_TRY(pool_days(&c, drawn));
    TV_TRY(tv_margins_new(scratch, model, &c.margins));
    TV_TRY(tv_footprints_new(scratch, &c.margins, c.days, &c.prints));
    TV_ALLOC(scratch, c.members, c.days.count);
    TV_ALLOC(scratch, c.entry, c.fixed + filler_count);
    TV_ALLOC(scope, c.served, c.fixed + filler_count);
    TV_ALLOC(scope, c.routes.clusters, (c.fixed + filler_count) * c.timestamps);
    TV_TRY(weigh_days(&c));
    TV_TRY(seed(&c, filler_count));
    TV_TRY(assign(&c));
    improve(&c);
    qsort_r(c.entry, c.count, sizeof *c.entry, by_prefix, &c);
    TV_TRY(assign(&c));
    *list = (tv_route_list){c.routes, c.served};
    return tv_unlikeness(scope, model->clusters, c.routes, c.days, c.people, &list->unlikeness);
}
