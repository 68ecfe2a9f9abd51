/* A thin sample of the paths is fitted first, at length. The sample then doubles again and again; newcomers
 * follow their neighbours, and so need few changes. Each thread reshapes its own part of the sample, and
 * expects the others to change the sums as it does. */
#include "mech/synth/fit.h"

#include "base/parallel.h"
#include "mech/synth/reshape.h"
#include "mech/synth/scatter.h"

enum { FIRST_SAMPLE = 1500, LEAST_PART = 400 };
/* Changes tried on each path of a sample of FIRST_SAMPLE. Larger samples get fewer, by this power of their
 * size. */
static const double EFFORT = 260, EFFORT_DECAY = 0.75;
/* Fewer paths than this take so little time that they get up to this many times the effort. */
static const double QUICK_COUNT = 30000, MOST_SPARE = 2;
static const double USUAL_TRIES = 12, LEAST_TRIES = 5, LEAST_SWEEPS = 2;
/* Donors are at most this many paths away in the part's order, and a newcomer's leader in the sample's. */
enum { DONOR_REACH = 12, LEADER_REACH = 7 };

typedef struct {
    tv_goals goals;
    tv_path *paths;
    size_t stride, sample, parts; /* the sample is every stride-th path, dealt to the parts in turn */
    bool doubled;                 /* every other path of the sample is new; else all are */
    int tries;
    uint64_t seed;
    tv_balance *balances; /* the common ones, then a copy for each part */
    tv_balance *sums;
    float *pressure;
} fitting;

typedef struct {
    tv_path *first;
    size_t stride, count;
} part_paths;

static part_paths paths_of(const fitting *work, size_t part) {
    return (part_paths){work->paths + part * work->stride, work->stride * work->parts,
                        (work->sample - part + work->parts - 1) / work->parts};
}

static tv_balance *balances_of(const fitting *work, size_t part) {
    return work->balances + (1 + part) * work->goals.cell_count;
}

static double unlikeness(const tv_path *a, const tv_path *b) {
    return tv_xy_distance(a->points[0], b->points[0]) +
           tv_xy_distance(a->points[a->count - 1], b->points[b->count - 1]);
}

/* A newcomer follows the most similar of the older paths around it. */
static void lead_newcomer(const fitting *work, size_t at) {
    tv_path *path = work->paths + at * work->stride;
    const tv_path *best = path - work->stride;
    double least = unlikeness(best, path);
    for (size_t older = at > LEADER_REACH ? at - LEADER_REACH : 0;
         older < TV_MIN(at + LEADER_REACH + 1, work->sample); older += 2) {
        double unlike = unlikeness(work->paths + older * work->stride, path);
        if (unlike < least) least = unlike, best = work->paths + older * work->stride;
    }
    tv_follow(best, path);
}

/* Sums a part of the paths that are new to the sample. */
static tv_status admit_part(void *data, size_t part, size_t end, int worker) {
    (void)end, (void)worker;
    const fitting *work = data;
    tv_balance *sums = memset(balances_of(work, part), 0, work->goals.cell_count * sizeof *sums);
    size_t spacing = work->doubled ? 2 : 1, count = work->sample / spacing;
    for (size_t i = count * part / work->parts; i < count * (part + 1) / work->parts; i++) {
        size_t at = i * spacing + work->doubled;
        tv_footprint footprint;
        if (at + LEADER_REACH + 2 < work->sample) {
            tv_prefetch_path(work->paths + (at + LEADER_REACH + 1) * work->stride);
            tv_prefetch_path(work->paths + (at + LEADER_REACH + 2) * work->stride);
        }
        if (work->doubled) lead_newcomer(work, at);
        tv_footprint_of(&work->goals, tv_path_line(work->paths + at * work->stride), &footprint);
        tv_footprint_add(&work->goals, &footprint, 1, sums);
    }
    return TV_OK;
}

static tv_status admit_newcomers(tv_context *ctx, fitting *work) {
    TV_TRY(tv_parallel(ctx, work->parts, 1, admit_part, work));
    for (size_t part = 0; part < work->parts; part++)
        for (size_t c = 0; c < work->goals.cell_count; c++)
            work->sums[c].excess += balances_of(work, part)[c].excess;
    return TV_OK;
}

static void visit(const fitting *work, tv_market *market, tv_balance *balances, tv_path *path) {
    tv_footprint footprint;
    tv_footprint_of(&work->goals, tv_path_line(path), &footprint);
    tv_footprint_add(&work->goals, &footprint, -1, balances);
    market->metre_weight = footprint.metre_weight;
    if (!tv_reshape(market, path)) {
        tv_footprint_add(&work->goals, &footprint, 1, balances);
        return;
    }
    tv_footprint_add(&work->goals, &footprint, 1 - (float)work->parts, balances);
    tv_footprint_of(&work->goals, tv_path_line(path), &footprint);
    tv_footprint_add(&work->goals, &footprint, (float)work->parts, balances);
}

static tv_status sweep_part(void *data, size_t part, size_t end, int worker) {
    (void)end, (void)worker;
    const fitting *work = data;
    part_paths own = paths_of(work, part);
    tv_rng rng = tv_rng_new(work->seed, part);
    tv_balance *balances =
        memcpy(balances_of(work, part), work->balances, work->goals.cell_count * sizeof *balances);
    tv_market market = {&work->goals, balances, &rng, work->tries};
    tv_scatter order = tv_scatter_new(own.count, &rng);
    for (size_t visited = 0; visited < own.count; visited++) {
        size_t at = tv_scatter_at(&order, visited);
        tv_prefetch_path(own.first + tv_scatter_at(&order, visited + 1) * own.stride);
        for (size_t d = 0; d < TV_DONORS; d++) {
            size_t away = 1 + tv_rng_below(&rng, DONOR_REACH);
            size_t donor = tv_rng_below(&rng, 2) ? at + away : at + own.count - away;
            tv_prefetch_path(market.donors[d] = own.first + donor % own.count * own.stride);
        }
        market.stranger = own.first + tv_rng_below(&rng, own.count) * own.stride;
        visit(work, &market, balances, own.first + at * own.stride);
    }
    return TV_OK;
}

static tv_status sweep(tv_context *ctx, fitting *work) {
    size_t cells = work->goals.cell_count;
    memcpy(work->balances, work->sums, cells * sizeof *work->sums);
    tv_goals_settle(&work->goals, work->pressure, work->balances);
    work->seed++;
    TV_TRY(tv_parallel(ctx, work->parts, 1, sweep_part, work));
    for (size_t part = 0; part < work->parts; part++)
        for (size_t c = 0; c < cells; c++)
            work->sums[c].excess +=
                (balances_of(work, part)[c].excess - work->balances[c].excess) / (float)work->parts;
    return TV_OK;
}

tv_status tv_fit_paths(tv_context *ctx, const tv_evidence *evidence, tv_rng *rng, size_t count,
                       tv_path *paths) {
    TV_SCOPE(scratch, ctx);
    fitting work = {.paths = paths, .seed = tv_rng_next(rng)};
    TV_TRY(tv_goals_new(scratch, evidence, paths, count, rng, &work.goals));
    TV_ALLOC(scratch, work.balances, (size_t)(1 + ctx->threads) * work.goals.cell_count);
    TV_ALLOC(scratch, work.sums, work.goals.cell_count);
    TV_ALLOC(scratch, work.pressure, work.goals.cell_count);
    double spare = TV_CLAMP(sqrt(QUICK_COUNT / (double)count), 1, MOST_SPARE);
    size_t first_stride = 1;
    while (count / (2 * first_stride) >= FIRST_SAMPLE) first_stride *= 2;
    for (work.stride = first_stride; work.stride; work.stride /= 2) {
        work.sample = (count + work.stride - 1) / work.stride;
        work.parts = TV_CLAMP(work.sample / LEAST_PART, 1, (size_t)ctx->threads);
        work.doubled = work.stride < first_stride;
        TV_TRY(admit_newcomers(ctx, &work));
        double effort = EFFORT * spare * pow((double)work.sample / FIRST_SAMPLE, -EFFORT_DECAY);
        long sweeps = lround(fmax(effort / USUAL_TRIES, LEAST_SWEEPS));
        work.tries = (int)fmax(effort / (double)sweeps + 0.5, LEAST_TRIES);
        for (long s = 0; s < sweeps; s++) TV_TRY(sweep(ctx, &work));
        tv_progress(ctx, "fitting trips", 1 / (double)work.stride);
    }
    return TV_OK;
}
