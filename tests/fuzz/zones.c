/* Zones in any format: whatever is accepted has an index that finds a zone at each corner, and can be
 * written. */
#include "io/zones.h"

#include <sys/mman.h>
#include <unistd.h>

#include "support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tv_context ctx = {.threads = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    TV_SCOPE(scope, &ctx);
    tv_zones zones;
    int file = memfd_create("zones", 0);
    fuzz_check(tv_defer_close(scope, file) == TV_OK && write(file, data, size) == (ssize_t)size);
    tv_status status = tv_read_zones(scope, tv_format(scope, "/proc/self/fd/%d", file), NULL, &zones);
    fuzz_check((status != TV_OK) == (ctx.error[0] != 0));
    if (status != TV_OK) return 0;
    for (size_t r = 0; r < zones.rings.count; r++)
        for (size_t i = zones.rings.items[r].begin; i < zones.rings.items[r].end; i++)
            fuzz_check(tv_zone_at(zones.index, zones.points.items[i]) <= zones.rings.items[r].zone);
    tv_text text = tv_text_new(scope);
    fuzz_check(tv_write_zones(&text, &zones, NULL) == TV_OK);
    return 0;
}
