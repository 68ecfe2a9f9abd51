/* Compressed files and archives. */
#include "support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_file("input", &(tv_read_settings){.format = "csv"}, data, size);
}
