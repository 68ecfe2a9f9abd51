#include "support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_file("input.gpx", &(tv_read_settings){0}, data, size);
}
