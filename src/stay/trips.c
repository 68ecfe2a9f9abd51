#include "stay/trips.h"

tv_status tv_cut_into_trips(tv_scope *scope, tv_table *table) {
    return table->trip_start ? TV_OK
                             : tv_fail(scope->ctx, TV_FAILED, "cutting tracks into trips is not built yet");
}
