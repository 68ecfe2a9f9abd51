/* From a request to its data. */
#include "base/spool.h"
#include "command/command.h"
#include "state/ledger.h"
#include "stay/trips.h"
#include "tally/shelf.h"

tv_status tv_request_read(tv_scope *scope, const tv_request *request, tv_table *table) {
    return tv_read_table(scope, &request->read, &request->inputs, table, NULL);
}

static tv_status refuse_nameless(const tv_request *request) {
    bool has_units = request->privacy.epsilon > 0;
    return tv_fail(
        request->ctx, TV_FAILED,
        "the input has no person column, so there is no telling which rows belong to one person.\n"
        "Name that column with --columns user=NAME (or give --person-per-file, if each file is one person)%s",
        has_units ? ", or protect single trips with --unit trip, which is weaker for anyone who made many."
                  : ".");
}

tv_status tv_require_people(const tv_request *request, const tv_table *table) {
    return table->people_unknown ? refuse_nameless(request) : TV_OK;
}

static tv_status read_batches(tv_scope *scope, const tv_request *request, tv_batches *batches) {
    size_t memory = request->memory ? (size_t)request->memory : tv_default_memory();
    return tv_read_batches(scope, &request->read, &request->inputs, memory, batches);
}

typedef struct {
    const tv_request *request;
    tv_sheet_maker make;
    tv_batches batches;
} sheet_parts;

static tv_status load_part(tv_scope *scope, const void *data, size_t part, tv_sheet *sheet) {
    const sheet_parts *parts = data;
    tv_table table;
    TV_TRY(tv_batch_at(scope, &parts->batches, part, &table));
    return parts->make(scope, parts->request, &table, sheet);
}

tv_status tv_request_read_sheet(const tv_request *request, tv_sheet_maker make, tv_sheet *sheet) {
    sheet_parts *parts;
    TV_ALLOC(request->scope, parts, 1);
    *parts = (sheet_parts){request, make, {1}};
    TV_TRY(request->output ? read_batches(request->scope, request, &parts->batches)
                           : tv_request_read(request->scope, request, &parts->batches.whole));
    if (!parts->batches.spill) return load_part(request->scope, parts, 0, sheet);
    TV_SCOPE(scratch, request->ctx);
    tv_sheet first;
    TV_TRY(load_part(scratch, parts, 0, &first));
    *sheet = (tv_sheet){0, first.column_count, .part_count = parts->batches.count, load_part, parts};
    for (size_t c = 0; c < first.column_count; c++)
        sheet->columns[c] =
            (tv_column){first.columns[c].name, first.columns[c].type, .per_line = first.columns[c].per_line};
    return TV_OK;
}

static tv_status check_units(const tv_request *request, bool names_nobody) {
    return names_nobody && request->privacy.unit == TV_UNIT_PERSON ? refuse_nameless(request) : TV_OK;
}

static tv_status open_local_source(tv_scope *scope, const tv_request *request, bool as_trips,
                                   tv_sum_source *source) {
    tv_scope *reading;
    tv_batches *batches;
    TV_TRY(tv_scope_within(scope, &reading));
    TV_ALLOC(reading, batches, 1);
    TV_TRY(read_batches(reading, request, batches));
    TV_TRY(check_units(request, batches->names_nobody));
    if (!batches->spill) {
        *source = tv_table_source(&batches->whole);
        return as_trips ? tv_cut_into_trips(reading, &batches->whole) : TV_OK;
    }
    tv_shelf *shelf;
    TV_TRY(tv_shelf_new(scope, &shelf));
    for (size_t i = 0; i < batches->count; i++) {
        TV_SCOPE(scratch, scope->ctx);
        tv_table table;
        TV_TRY(tv_batch_at(scratch, batches, i, &table));
        if (as_trips) TV_TRY(tv_cut_into_trips(scratch, &table));
        TV_TRY(tv_shelf_add(shelf, &table));
    }
    tv_scope_release(reading);
    *source = tv_shelf_source(shelf);
    return TV_OK;
}

static tv_status open_cluster_source(const tv_request *request, bool as_trips, tv_sum_source *source) {
    tv_row_counts counts = {0};
    tv_status status = request->cluster.load(request->cluster.data, as_trips, &counts);
    if (status != TV_OK) return tv_fail(request->ctx, status, "the cluster could not read the input");
    TV_TRY(tv_judge_parts(request->ctx, &request->read, &counts));
    *source = tv_cluster_source(&request->cluster);
    return check_units(request, counts.people_unknown);
}

tv_status tv_request_open_session(tv_scope *scope, tv_request *request, const char *mechanism, tv_view view,
                                  tv_session **session) {
    bool by_trip = request->privacy.unit == TV_UNIT_TRIP, as_trips = by_trip || view == TV_AS_TRIPS;
    tv_sum_source source;
    TV_TRY(request->cluster.ask ? open_cluster_source(request, as_trips, &source)
                                : open_local_source(scope, request, as_trips, &source));
    TV_TRY(tv_check_cancelled(request->ctx));
    tv_charge charge = {request->dataset, mechanism, by_trip ? "trip" : "person", request->privacy.epsilon,
                        request->privacy.delta};
    TV_TRY(tv_ledger_charge(request->ctx, request->state, &charge));
    request->charged = true;
    return tv_session_open(scope, request->privacy, source, session);
}
