#include "support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_file("input.json", &(tv_read_settings){.columns = "user=device_id"}, data, size);
    return fuzz_file("input.json", &(tv_read_settings){0}, data, size);
}
