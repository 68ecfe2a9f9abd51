/* Sums over a table in memory, on all threads. */
#include "base/parallel.h"
#include "tally/bins.h"

typedef struct {
    tv_bins *bins;
    tv_sums *sums;
} worker_state;

typedef struct {
    tv_scope *scope;
    const tv_table *table;
    const tv_query *query;
    tv_unit_kind unit;
    tv_norm norm;
    worker_state *workers;
} pass;

/* Each worker allocates its own, which keeps them off each other's cache lines. */
static tv_status prepare_worker(const pass *work, worker_state *worker) {
    if (!worker->sums) TV_TRY(tv_sums_new(work->scope, work->query, &worker->sums));
    TV_ALLOC(work->scope, worker->bins, work->query->statistic_count);
    for (size_t s = 0; s < work->query->statistic_count; s++)
        TV_TRY(tv_bins_new(work->scope, &work->query->statistics[s], &worker->bins[s]));
    return TV_OK;
}

static tv_status unit_at(const pass *work, size_t index, tv_scope *scratch, tv_unit *unit) {
    const tv_table *table = work->table;
    *unit = (tv_unit){.table = table, .scratch = scratch};
    if (work->unit == TV_UNIT_TRIP) {
        unit->first_trip = index;
        unit->trip_count = 1;
        unit->track = tv_table_trip(table, index);
        return TV_OK;
    }
    if (table->trip_start) {
        unit->first_trip = table->person_trips[index];
        unit->trip_count = table->person_trips[index + 1] - unit->first_trip;
    }
    unit->track = tv_table_person(table, index);
    bool may_overlap = unit->trip_count > 1 && work->query->tally->needs_timeline;
    return may_overlap ? tv_table_timeline(scratch, table, index, &unit->track) : TV_OK;
}

static tv_status sum_units(void *data, size_t begin, size_t end, int worker_number) {
    const pass *work = data;
    const tv_query *query = work->query;
    worker_state *worker = &work->workers[worker_number];
    if (!worker->bins) TV_TRY(prepare_worker(work, worker));
    TV_SCOPE(scratch, work->scope->ctx);
    for (size_t index = begin; index < end; index++) {
        tv_unit unit;
        TV_TRY(unit_at(work, index, scratch, &unit));
        TV_TRY(query->tally->add(query->plan, &unit, worker->bins));
        for (size_t s = 0; s < query->statistic_count; s++)
            if (!tv_bins_are_empty(&worker->bins[s]))
                TV_TRY(tv_bins_drain(&worker->bins[s], &query->statistics[s], work->norm, scratch,
                                     &worker->sums[s]));
        if (scratch->newest) tv_scope_release(scratch);
    }
    for (size_t s = 0; s < query->statistic_count; s++) tv_bins_flush(&worker->bins[s], &worker->sums[s]);
    return TV_OK;
}

static tv_status sum_table(tv_context *ctx, const void *data, const tv_query *query, tv_unit_kind unit,
                           tv_norm norm, tv_sums *sums) {
    TV_SCOPE(scope, ctx);
    pass work = {.scope = scope, .table = data, .query = query, .unit = unit, .norm = norm};
    TV_ALLOC(scope, work.workers, (size_t)ctx->threads);
    work.workers[0].sums = sums;
    TV_TRY(tv_parallel(ctx, unit == TV_UNIT_TRIP ? work.table->trip_count : work.table->person_count, 0,
                       sum_units, &work));
    for (int w = 1; w < ctx->threads; w++)
        for (size_t s = 0; work.workers[w].sums && s < query->statistic_count; s++)
            TV_TRY(tv_sums_merge(&sums[s], &work.workers[w].sums[s]));
    return TV_OK;
}

tv_sum_source tv_table_source(const tv_table *table) {
    return (tv_sum_source){sum_table, table};
}
