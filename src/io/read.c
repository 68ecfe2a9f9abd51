#include "io/read.h"

#include "io/inputs.h"

static tv_status take_in(tv_scope *scratch, const tv_read_settings *settings, const tv_paths *paths,
                         tv_spill *spill, tv_intake **intake) {
    TV_TRY(tv_intake_new(scratch, settings, intake));
    tv_intake_spill_to(*intake, spill);
    return tv_read_inputs(scratch->ctx, settings, paths, *intake);
}

tv_status tv_read_table(tv_scope *scope, const tv_read_settings *settings, const tv_paths *paths,
                        tv_table *table, tv_read_summary *summary) {
    TV_SCOPE(scratch, scope->ctx);
    tv_intake *intake;
    TV_TRY(take_in(scratch, settings, paths, NULL, &intake));
    return tv_intake_finish(scope, intake, table, summary);
}

tv_status tv_read_batches(tv_scope *scope, const tv_read_settings *settings, const tv_paths *paths,
                          size_t memory, tv_batches *batches) {
    TV_SCOPE(scratch, scope->ctx);
    tv_intake *intake;
    tv_spill *spill;
    TV_TRY(tv_spill_new(scope, memory, &spill));
    TV_TRY(take_in(scratch, settings, paths, spill, &intake));
    return tv_intake_finish_batches(scope, intake, batches);
}

tv_status tv_read_part(tv_scope *scope, const tv_read_settings *settings, const tv_paths *paths,
                       tv_table *table, tv_row_counts *counts) {
    TV_SCOPE(scratch, scope->ctx);
    tv_intake *intake;
    TV_TRY(take_in(scratch, settings, paths, NULL, &intake));
    return tv_intake_finish_part(scope, intake, table, counts);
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
