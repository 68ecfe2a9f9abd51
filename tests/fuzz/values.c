/* Each line is one field. Whatever the fast scanners take, the general rules must take with the same value;
 * and the index must not depend on the processor. */
#include <stdlib.h>

#include "io/coordinate.h"
#include "io/csv_columns.h"
#include "io/csv_index.h"
#include "io/intake.h"
#include "support/fuzzing.h"

static const tv_zone zone = {1, {3600000, 7200000}, {1700000000000}};

static void compare_scanners(const char *bytes, size_t begin, size_t size) {
    tv_csv_column column = {bytes, 1, .begin = {(int32_t)begin}, .size = {(int32_t)size}};
    tv_span text = {bytes + begin, size};
    uint8_t unusual = false;
    int32_t e7;
    double degrees;
    tv_scan_degrees(&column, 180, &e7, &unusual);
    bool is_number = tv_parse_coordinate(text, &degrees);
    fuzz_check(unusual || (is_number && labs((long)tv_e7_of(degrees) - e7) <= (size > 13)));
    for (tv_time_count count = TV_COUNT_BY_SIZE; count <= TV_COUNT_MILLISECONDS; count++) {
        tv_time_rules rules = {count ? NULL : &zone, .count = count};
        tv_parsed_time parsed = tv_parse_time(text, &rules);
        int64_t time;
        unusual = false;
        tv_scan_times(&column, &rules, &time, &unusual);
        fuzz_check(unusual || (!parsed.fault && parsed.time == time));
        if (tv_is_unsettled(parsed.time))
            fuzz_check(tv_is_plausible_time(tv_settle_time(parsed.time, TV_MONTH_FIRST, &zone)));
    }
    tv_geometry geometry;
    if (!tv_geometry_open(text, &geometry)) return;
    for (size_t vertices = 0; tv_geometry_next(&geometry, &degrees, &degrees);) fuzz_check(++vertices < size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tv_context ctx = {.threads = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    TV_SCOPE(scope, &ctx);
    tv_text text = tv_text_new(scope);
    tv_text_append(&text, data, size);
    tv_csv_index best = {scope, ','}, portable = {scope, ',', .portable = true};
    fuzz_check(tv_index_csv_text(&best, &text, true) == TV_OK &&
               tv_index_csv_text(&portable, &text, true) == TV_OK);
    fuzz_check(best.record_count == portable.record_count);
    fuzz_check(memcmp(best.ends.items, portable.ends.items,
                      (best.firsts.items[best.record_count] + 1) * sizeof(int32_t)) == 0);
    fuzz_check(best.record_count + best.inner_lines == tv_count_lines((tv_span){text.bytes, best.size}));
    for (size_t begin = 0, end = 0; end < text.size; end++) {
        if (text.bytes[end] != '\n') continue;
        compare_scanners(text.bytes, begin, end - begin);
        begin = end + 1;
    }
    return 0;
}
