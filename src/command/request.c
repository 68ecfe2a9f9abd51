/* From a request to its data. */
#include "command/command.h"
#include "state/ledger.h"
#include "stay/trips.h"

tv_status tv_request_read(tv_scope *scope, const tv_request *request, tv_table *table) {
    return tv_read_table(scope, &request->read, &request->inputs, table, NULL);
}

tv_status tv_require_people(const tv_request *request, const tv_table *table) {
    if (!table->people_unknown) return TV_OK;
    bool has_units = request->privacy.epsilon > 0;
    return tv_fail(
        request->ctx, TV_FAILED,
        "the input has no person column, so there is no telling which rows belong to one person.\n"
        "Name that column with --columns user=NAME%s",
        has_units ? ", or protect single trips with --unit trip, which is weaker for anyone who made many."
                  : ".");
}

tv_status tv_request_open_session(tv_scope *scope, const tv_request *request, const char *mechanism,
                                  tv_view view, tv_session **session) {
    bool by_trip = request->privacy.unit == TV_UNIT_TRIP;
    tv_table *table;
    TV_ALLOC(scope, table, 1);
    TV_TRY(tv_request_read(scope, request, table));
    if (!by_trip) TV_TRY(tv_require_people(request, table));
    if (by_trip || view == TV_AS_TRIPS) TV_TRY(tv_cut_into_trips(scope, table));
    TV_TRY(tv_check_cancelled(request->ctx));
    tv_charge charge = {request->dataset, mechanism, by_trip ? "trip" : "person", request->privacy.epsilon,
                        request->privacy.delta};
    TV_TRY(tv_ledger_charge(request->ctx, request->state, &charge));
    return tv_session_open(scope, request->privacy, tv_table_source(table), session);
}
