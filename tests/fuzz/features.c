/* Places and friends in GPX, KML and JSON. */
#include "io/formats/readers.h"
#include "support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tv_context ctx = {.threads = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    TV_SCOPE(scope, &ctx);
    tv_span bytes = {(const char *)data, size};
    tv_stream *stream;
    tv_records records;
    fuzz_check(tv_stream_of_bytes(scope, "input", bytes, &stream) == TV_OK);
    tv_status status = tv_is_gpx(bytes)   ? tv_read_gpx_records(scope, stream, &records)
                       : tv_is_kml(bytes) ? tv_read_kml_records(scope, stream, &records)
                                          : tv_read_json_records(scope, stream, &records);
    fuzz_check((status != TV_OK) == (ctx.error[0] != 0));
    if (status != TV_OK) return 0;
    fuzz_check(records.cells.count == records.lines.count * records.column_count);
    tv_id_pairs_of_records(scope, &records, &(tv_id_pairs){0});
    tv_places_of_records(scope, &(tv_read_settings){0}, &records, &(tv_places){0});
    return 0;
}
