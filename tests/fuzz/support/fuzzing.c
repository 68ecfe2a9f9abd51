#include "support/fuzzing.h"

#include <stdio.h>
#include <stdlib.h>

#include "io/file.h"
#include "io/person_rule.h"

void fuzz_failed(const char *claim) {
    fprintf(stderr, "does not hold: %s\n", claim);
    abort();
}

static void check_table(const tv_table *table) {
    size_t tracks = table->trip_start ? table->trip_count : table->person_count;
    const size_t *starts = table->trip_start ? table->trip_start : table->person_start;
    fuzz_check(tracks && starts[0] == 0 && starts[tracks] == table->point_count);
    for (size_t p = 0; p < table->person_count; p++)
        fuzz_check(table->person_start[p] < table->person_start[p + 1]);
    for (size_t t = 0; t < tracks; t++) {
        fuzz_check(starts[t] < starts[t + 1]);
        for (size_t i = starts[t] + 1; i < starts[t + 1]; i++)
            fuzz_check(table->time[i - 1] < table->time[i]);
    }
    for (size_t i = 0; i < table->point_count; i++) {
        fuzz_check(llabs(table->time[i]) < 85000 * TV_DAY);
        fuzz_check(abs(table->position[i].lat) <= 90 * TV_E7 && abs(table->position[i].lon) <= 180 * TV_E7);
    }
}

static tv_status read_bytes(tv_scope *scope, const char *name, const tv_read_settings *settings,
                            tv_span bytes, tv_table *table) {
    TV_SCOPE(scratch, scope->ctx);
    tv_source source = {.settings = settings, .name = name};
    tv_assign_person(&source, name, 0);
    TV_TRY(tv_intake_new(scratch, settings, &source.intake));
    {
        TV_SCOPE(reading, scope->ctx);
        tv_stream *stream;
        TV_TRY(tv_stream_of_bytes(reading, name, bytes, &stream));
        TV_TRY(tv_read_file(&source, stream, 0));
    }
    return tv_intake_finish(scope, source.intake, table, &(tv_read_summary){0});
}

tv_status fuzz_table(tv_scope *scope, const char *name, const tv_read_settings *settings, tv_span bytes,
                     tv_table *table) {
    tv_status status = read_bytes(scope, name, settings, bytes, table);
    fuzz_check((status != TV_OK) == (scope->ctx->error[0] != 0));
    if (status == TV_OK) check_table(table);
    return status;
}

int fuzz_file(const char *name, const tv_read_settings *settings, const uint8_t *data, size_t size) {
    tv_context ctx = {.threads = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    TV_SCOPE(scope, &ctx);
    fuzz_table(scope, name, settings, (tv_span){(const char *)data, size}, &(tv_table){0});
    return 0;
}
