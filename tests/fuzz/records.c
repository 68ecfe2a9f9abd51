/* Files of places and of friends. */
#include "io/csv.h"
#include "support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tv_context ctx = {.threads = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    TV_SCOPE(scope, &ctx);
    tv_stream *stream;
    tv_records records;
    tv_places places;
    fuzz_check(tv_stream_of_bytes(scope, "input.csv", (tv_span){(const char *)data, size}, &stream) == TV_OK);
    if (tv_read_csv_records(scope, stream, &records) != TV_OK) return 0;
    fuzz_check(records.cells.count == records.lines.count * records.column_count);
    tv_id_pairs_of_records(scope, &records, &(tv_id_pairs){0});
    if (tv_places_of_records(scope, &(tv_read_settings){0}, &records, &places) != TV_OK) return 0;
    for (size_t i = 0; i < places.count; i++)
        fuzz_check(places.items[i].id.size && places.items[i].category < places.category_count);
    return 0;
}
