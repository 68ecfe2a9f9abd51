/* From coarse to fine: zones, then pairs of zones, then pairs by period. Each level says which cells of the
 * next are worth measuring, and what to expect in them. */
#include <stdlib.h>

#include "base/sort.h"
#include "mech/flows/gravity.h"
#include "mech/flows/inquiry.h"
#include "mech/flows/shrink.h"

enum { LEAST_PAIRED_ZONES = 400, EXTRAS_OF_A_PERSON = 4 };

/* A count under this many deviations would be the model's word alone, and is not listed. */
static const double LEAST_LISTED = 1.0 / 12;

typedef struct {
    uint32_t count, *chosen; /* in rising order */
} selection;

/* The largest of `count` values: up to `most`, and none under `least`. */
static tv_status select_largest(tv_scope *scope, const double *values, size_t count, double least,
                                size_t most, selection *s) {
    TV_SCOPE(scratch, scope->ctx);
    TV_VECTOR(tv_pair) order = {0};
    for (size_t i = 0; i < count; i++)
        if (values[i] >= least) TV_PUSH(scratch, order, (tv_pair){tv_key_of_double(-values[i]), i});
    if (order.count > most) TV_TRY(tv_sort_pairs(scope->ctx, order.items, order.count));
    order.count = TV_MIN(order.count, most);
    for (size_t i = 0; i < order.count; i++) order.items[i].key = order.items[i].value;
    TV_TRY(tv_sort_pairs(scope->ctx, order.items, order.count));
    s->count = (uint32_t)order.count;
    TV_ALLOC(scope, s->chosen, order.count);
    for (size_t i = 0; i < order.count; i++) s->chosen[i] = (uint32_t)order.items[i].key;
    return TV_OK;
}

/* Adds to the plan, for each of the `count` chosen from, its place among the chosen or TV_NONE. */
static tv_status plan_ranks(tv_inquiry *inquiry, const selection *s, size_t count, size_t *offset) {
    uint32_t *ranks;
    TV_ALLOC(inquiry->scope, ranks, count);
    for (size_t i = 0; i < count; i++) ranks[i] = TV_NONE;
    for (uint32_t rank = 0; rank < s->count; rank++) ranks[s->chosen[rank]] = rank;
    *offset = tv_plan_append(&inquiry->plan, ranks, count * sizeof *ranks);
    return TV_OK;
}

/* The pairs that are measured, numbered as in the plan. */
typedef struct {
    selection zones;
    tv_pair *extras; /* a key, and a noisy number of trips */
    size_t count;
} pairing;

static uint64_t key_of_pair(const pairing *p, size_t pair) {
    size_t side = p->zones.count;
    if (pair < side * side) return tv_pair_key(p->zones.chosen[pair / side], p->zones.chosen[pair % side]);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there are later pairs only if there are extras
    return p->extras[pair - side * side].key;
}

/* Where more zones are busy than can be paired, lists the other pairs that many units share. */
static tv_status find_extras(tv_inquiry *inquiry, pairing *p) {
    size_t most_keys = inquiry->by_person ? EXTRAS_OF_A_PERSON : 1;
    tv_statistic statistic = {"pairs of quieter zones",
                              0.25 * tv_session_share_left(inquiry->session),
                              inquiry->gaussian ? sqrt((double)most_keys) : (double)most_keys,
                              TV_CLIP,
                              .key_size = sizeof(uint64_t),
                              most_keys,
                              .key_cap = 1,
                              .delta_share = inquiry->gaussian ? 0.2 : 1};
    tv_noisy noisy;
    uint64_t *keys;
    TV_TRY(tv_inquire(inquiry->scope, inquiry, &tv_flows_extras_tally, &statistic, 1, &noisy));
    TV_ALLOC(inquiry->scope, p->extras, noisy.count);
    TV_ALLOC(inquiry->scope, keys, noisy.count);
    for (size_t i = 0; i < noisy.count; i++) {
        memcpy(&p->extras[i].key, noisy.keys + i * sizeof *keys, sizeof *keys);
        p->extras[i].value = (uint64_t)noisy.values[i];
    }
    TV_TRY(tv_sort_pairs(inquiry->scope->ctx, p->extras, noisy.count));
    for (size_t i = 0; i < noisy.count; i++) keys[i] = p->extras[i].key;
    inquiry->head.extras = tv_plan_append(&inquiry->plan, keys, noisy.count * sizeof *keys);
    inquiry->head.extra_count = (uint32_t)noisy.count;
    p->count += noisy.count;
    return TV_OK;
}

static tv_status choose_pairs(tv_inquiry *inquiry, pairing *p) {
    size_t most = TV_CLAMP(2 * inquiry->busy_zones, (size_t)LEAST_PAIRED_ZONES, (size_t)TV_MOST_PAIRED_ZONES);
    if (inquiry->head.one_in > 1) most = inquiry->zone_count; /* a sample may miss the quiet ones */
    TV_TRY(select_largest(inquiry->scope, inquiry->departures, inquiry->zone_count, 0, most, &p->zones));
    TV_TRY(plan_ranks(inquiry, &p->zones, inquiry->zone_count, &inquiry->head.ranks));
    inquiry->head.paired_count = p->zones.count;
    p->count = (size_t)p->zones.count * p->zones.count;
    bool has_delta = tv_session_privacy(inquiry->session).delta > 1e-200;
    return inquiry->busy_zones > most && has_delta ? find_extras(inquiry, p) : TV_OK;
}

static tv_status expect_pairs(const tv_inquiry *inquiry, const pairing *p, float *expected) {
    TV_SCOPE(scratch, inquiry->scope->ctx);
    size_t side = p->zones.count;
    tv_xyz *centres;
    double *departures;
    TV_ALLOC(scratch, centres, side);
    TV_ALLOC(scratch, departures, side);
    for (size_t i = 0; i < side; i++) {
        centres[i] = inquiry->centres[p->zones.chosen[i]];
        departures[i] = inquiry->departures[p->zones.chosen[i]];
    }
    for (size_t pair = side * side; pair < p->count; pair++)
        expected[pair] = (float)p->extras[pair - side * side].value;
    return tv_fit_gravity(scratch->ctx, &(tv_gravity){side, centres, departures, &inquiry->by_distance},
                          expected);
}

/* One level's cells, measured and ready to be estimated. */
typedef struct {
    const tv_shrinker *shrinker;
    tv_noisy noisy;
    tv_clipping clipping;
} level;

/* `statistic` comes with its name, share and cell count. Uses `expected` up. */
static tv_status measure_level(tv_scope *scope, tv_inquiry *inquiry, const tv_tally *tally,
                               tv_statistic statistic, const tv_sizes *sizes, float *expected, level *l) {
    size_t count = statistic.cell_count;
    l->clipping = (tv_clipping){1, 1};
    if (inquiry->by_person)
        l->clipping = tv_choose_clipping(sizes, expected, count,
                                         tv_session_deviation(inquiry->session, statistic.share));
    statistic.bound = l->clipping.bound;
    TV_TRY(tv_inquire(scope, inquiry, tally, &statistic, 1, &l->noisy));
    for (size_t cell = 0; cell < count; cell++) expected[cell] *= (float)l->clipping.kept;
    tv_evidence evidence = {count, l->noisy.values, expected, l->noisy.deviation, inquiry->gaussian, 0.3};
    return tv_shrinker_fit(scope, evidence, &l->shrinker);
}

/* The trips cut off are taken to be spread like the rest. The interval allows for none of them in this cell,
 * and for twice its part. */
static tv_estimate estimate_cell(const level *l, size_t cell) {
    tv_estimate kept = tv_shrink(l->shrinker, cell);
    double cut = 1 / l->clipping.kept - 1;
    return (tv_estimate){kept.value * (1 + cut) / TV_DOOR_MARGIN, kept.low / TV_DOOR_MARGIN,
                         kept.high * (1 + 2 * cut + l->clipping.unseen) / TV_DOOR_MARGIN};
}

static double least_listed(const level *l) {
    return fmax(0.5, LEAST_LISTED * l->noisy.deviation);
}

static tv_status list_cell(tv_scope *scope, tv_estimate e, uint64_t key, uint32_t period, tv_flows *flows) {
    TV_PUSH(scope, flows->rows,
            (tv_flow){(uint32_t)(key >> 32), (uint32_t)key, period, llround(e.value), llround(e.low),
                      llround(e.high)});
    return TV_OK;
}

static void describe_level(const level *l, tv_flows *flows) {
    flows->deviation = l->noisy.deviation / l->clipping.kept;
    flows->bound = l->clipping.bound;
    flows->kept = l->clipping.kept;
}

static tv_status measure_pairs(tv_scope *scope, tv_inquiry *inquiry, const pairing *p, double part,
                               level *l) {
    float *expected;
    TV_ALLOC(scope, expected, p->count);
    TV_TRY(expect_pairs(inquiry, p, expected));
    tv_statistic statistic = {"trips by pair", part * tv_session_share_left(inquiry->session),
                              .cell_count = p->count};
    TV_TRY(measure_level(scope, inquiry, &tv_flows_pairs_tally, statistic, &inquiry->sizes[TV_SIZE_BY_PAIR],
                         expected, l));
    for (size_t pair = 0; pair < p->count; pair++)
        if (estimate_cell(l, pair).low >= least_listed(l)) return TV_OK;
    return tv_inquiry_refuse(inquiry,
                             "no pair of zones stands out from the noise, so larger zones may help too");
}

static tv_status list_pairs(tv_scope *scope, tv_inquiry *inquiry, const pairing *p, tv_flows *flows) {
    level l;
    TV_TRY(measure_pairs(inquiry->scope, inquiry, p, 1, &l));
    double least = least_listed(&l);
    for (size_t pair = 0; pair < p->count; pair++) {
        tv_estimate e = estimate_cell(&l, pair);
        if (e.value >= least) TV_TRY(list_cell(scope, e, key_of_pair(p, pair), 0, flows));
    }
    describe_level(&l, flows);
    return TV_OK;
}

/* The pairs and periods whose every combination is measured. */
typedef struct {
    selection rows, columns;
    float *expected;
    tv_estimate *totals; /* of each row */
    double least_listed;
} crossing;

static tv_status plan_rows(tv_inquiry *inquiry, const selection *rows, size_t pair_count) {
    tv_row_group *groups;
    size_t group_count = pair_count / 32 + 1;
    TV_ALLOC(inquiry->scope, groups, group_count);
    for (uint32_t row = rows->count; row--;) {
        tv_row_group *group = &groups[rows->chosen[row] / 32];
        *group = (tv_row_group){group->has_row | UINT32_C(1) << rows->chosen[row] % 32, row};
    }
    inquiry->head.rows = tv_plan_append(&inquiry->plan, groups, group_count * sizeof *groups);
    return TV_OK;
}

static tv_status choose_crossing(tv_inquiry *inquiry, const pairing *p, crossing *c) {
    TV_SCOPE(scratch, inquiry->scope->ctx);
    size_t periods = tv_period_count(&inquiry->settings->periods);
    level l;
    double part = inquiry->gaussian ? 0.75 : inquiry->by_person ? 0.4 : 0.25;
    TV_TRY(measure_pairs(scratch, inquiry, p, part, &l));
    double *totals;
    TV_ALLOC(scratch, totals, p->count);
    for (size_t pair = 0; pair < p->count; pair++) totals[pair] = estimate_cell(&l, pair).value;
    double least_share = fmin(0.4 / inquiry->trips, 0.5 / (double)periods);
    TV_TRY(
        select_largest(inquiry->scope, inquiry->period_shares, periods, least_share, periods, &c->columns));
    TV_TRY(select_largest(inquiry->scope, totals, p->count, least_listed(&l),
                          TV_MOST_FLOW_CELLS / TV_MAX(c->columns.count, 1), &c->rows));
    TV_ALLOC(inquiry->scope, c->expected, (size_t)c->rows.count * c->columns.count);
    TV_ALLOC(inquiry->scope, c->totals, c->rows.count);
    for (size_t row = 0, cell = 0; row < c->rows.count; row++) {
        c->totals[row] = estimate_cell(&l, c->rows.chosen[row]);
        for (size_t column = 0; column < c->columns.count; column++)
            c->expected[cell++] =
                (float)(c->totals[row].value * inquiry->period_shares[c->columns.chosen[column]]);
    }
    c->least_listed = fmax(0.5, least_listed(&l) / sqrt(c->columns.count));
    TV_TRY(plan_rows(inquiry, &c->rows, p->count));
    TV_TRY(plan_ranks(inquiry, &c->columns, periods, &inquiry->head.columns));
    inquiry->head.column_count = c->columns.count;
    return TV_OK;
}

/* No period has more trips than its pair, unless its own interval insists. */
static tv_estimate within_whole(tv_estimate part, tv_estimate whole) {
    if (part.low > whole.value) return part;
    return (tv_estimate){TV_MIN(part.value, whole.value), part.low, TV_MIN(part.high, whole.high)};
}

static tv_status list_periods(tv_scope *scope, tv_inquiry *inquiry, const pairing *p, tv_flows *flows) {
    crossing c;
    level l;
    TV_TRY(choose_crossing(inquiry, p, &c));

    tv_statistic statistic = {"trips by pair and period", tv_session_share_left(inquiry->session),
                              .cell_count = (size_t)c.rows.count * c.columns.count};
    TV_TRY(measure_level(inquiry->scope, inquiry, &tv_flows_periods_tally, statistic,
                         &inquiry->sizes[TV_SIZE_BY_PERIOD], c.expected, &l));
    for (size_t row = 0, cell = 0; row < c.rows.count; row++) {
        uint64_t key = key_of_pair(p, c.rows.chosen[row]);
        for (size_t column = 0; column < c.columns.count; column++) {
            tv_estimate e = within_whole(estimate_cell(&l, cell++), c.totals[row]);
            if (e.value >= c.least_listed) TV_TRY(list_cell(scope, e, key, c.columns.chosen[column], flows));
        }
    }
    describe_level(&l, flows);
    return TV_OK;
}

static tv_status begin_inquiry(tv_scope *scope, tv_session *session, const tv_flows_settings *settings,
                               tv_inquiry *inquiry) {
    static const tv_region world = {-TV_HALF_TURN, -TV_HALF_TURN / 2, TV_HALF_TURN, TV_HALF_TURN / 2};
    const tv_zones *zones = settings->zones;
    *inquiry =
        (tv_inquiry){scope,
                     session,
                     settings,
                     zones->labels.count,
                     {*settings->clock, settings->periods, settings->within ? *settings->within : world},
                     tv_text_new(scope),
                     .by_person = tv_session_privacy(session).unit == TV_UNIT_PERSON,
                     .location = {zones->index->region, !settings->found}};
    TV_ALLOC(scope, inquiry->centres, inquiry->zone_count);
    for (size_t zone = 0; zone < inquiry->zone_count; zone++)
        inquiry->centres[zone] = tv_xyz_of(zones->labels.items[zone].centre);
    tv_plan_append(&inquiry->plan, &inquiry->head, sizeof inquiry->head);
    inquiry->head.zone_index = tv_plan_append(&inquiry->plan, zones->index, zones->index->size);
    inquiry->head.centres =
        tv_plan_append(&inquiry->plan, inquiry->centres, inquiry->zone_count * sizeof(tv_xyz));
    return TV_OK;
}

static int compare_flows(const void *first, const void *second) {
    const tv_flow *a = first, *b = second;
    uint64_t key_a = tv_pair_key(a->origin, a->destination), key_b = tv_pair_key(b->origin, b->destination);
    return key_a != key_b ? (key_a > key_b) - (key_a < key_b) : (int)a->period - (int)b->period;
}

tv_status tv_measure_flows(tv_scope *scope, tv_session *session, const tv_flows_settings *settings,
                           tv_flows *flows) {
    TV_SCOPE(scratch, scope->ctx);
    tv_inquiry inquiry;
    pairing p = {0};
    TV_TRY(begin_inquiry(scratch, session, settings, &inquiry));
    TV_TRY(tv_flows_take_census(&inquiry));
    TV_TRY(tv_flows_measure_margins(&inquiry));
    TV_TRY(choose_pairs(&inquiry, &p));
    *flows = (tv_flows){.paired_zones = p.zones.count};
    TV_TRY((settings->periods.count ? list_periods : list_pairs)(scope, &inquiry, &p, flows));
    if (!flows->rows.count)
        return tv_inquiry_refuse(&inquiry, "no row stands out from the noise, so fewer periods may help too");
    if (inquiry.head.extra_count) qsort(flows->rows.items, flows->rows.count, sizeof(tv_flow), compare_flows);
    return TV_OK;
}
