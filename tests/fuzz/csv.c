/* Whole CSV files, under the options that change how they are read. */
#include "support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const tv_read_settings settings[] = {
        {.step = 15 * TV_SECOND},
        {.strict = true, .time_format = "day-first", .zone = {1, {3600000, 7200000}, {1700000000000}}},
        {.columns = "user=1,time=2,lat=3,lon=4"},
        {.encoding = "windows-1252", .time_format = "%d.%m.%Y %H:%M:%S.%f"},
    };
    for (size_t i = 0; i < TV_COUNT(settings); i++) fuzz_file("input.csv", &settings[i], data, size);
    return 0;
}
