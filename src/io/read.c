#include "io/read.h"

const tv_option tv_read_options[] = {{0}};

tv_status tv_read_table(tv_scope *scope, const tv_read_settings *settings, const tv_paths *paths,
                        tv_table *table, tv_read_summary *summary) {
    (void)settings, (void)paths, (void)table, (void)summary;
    return tv_fail(scope->ctx, TV_FAILED, "reading is not built yet");
}
