/* GeoJSON, Moving Features and plain records. */
#include "support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_file("input.json", &(tv_read_settings){.columns = "user=id", .step = TV_MINUTE}, data, size);
    return fuzz_file("input.json", &(tv_read_settings){0}, data, size);
}
