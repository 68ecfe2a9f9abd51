#include "io/read.h"

#include "io/inputs.h"

tv_status tv_read_table(tv_scope *scope, const tv_read_settings *settings, const tv_paths *paths,
                        tv_table *table, tv_read_summary *summary) {
    TV_SCOPE(scratch, scope->ctx);
    tv_intake *intake;
    TV_TRY(tv_intake_new(scratch, settings, &intake));
    TV_TRY(tv_read_inputs(scope->ctx, settings, paths, intake));
    return tv_intake_finish(scope, intake, table, summary);
}

tv_status tv_read_places(tv_scope *scope, const tv_read_settings *settings, const char *path,
                         tv_places *places) {
    tv_records records;
    TV_TRY(tv_read_records(scope, settings, path, &records));
    return tv_places_of_records(scope, settings, &records, places);
}

tv_status tv_read_id_pairs(tv_scope *scope, const tv_read_settings *settings, const char *path,
                           tv_id_pairs *pairs) {
    tv_records records;
    TV_TRY(tv_read_records(scope, settings, path, &records));
    return tv_id_pairs_of_records(scope, &records, pairs);
}
