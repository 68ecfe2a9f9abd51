/* Google's encoded polyline format. */
#include "report/report.h"

enum { E7_PER_STEP = 100, MOST_BYTES_PER_POSITION = 12 };

static char *put_difference(char *out, int32_t e7, int32_t *last) {
    int32_t steps = (int32_t)lround(e7 / (double)E7_PER_STEP), difference = steps - *last;
    uint32_t bits = difference < 0 ? ~((uint32_t)difference << 1) : (uint32_t)difference << 1;
    for (; bits >= 32; bits >>= 5) *out++ = (char)('?' + (32 | (bits & 31)));
    *out++ = (char)('?' + bits);
    *last = steps;
    return out;
}

json_t *tv_report_path(tv_context *ctx, const tv_position *positions, size_t count) {
    TV_SCOPE(scope, ctx);
    char *text = tv_resize(scope, NULL, count + 1, MOST_BYTES_PER_POSITION), *out = text;
    if (!text) return NULL;
    tv_position last = {0};
    for (size_t i = 0; i < count; i++) {
        out = put_difference(out, positions[i].lat, &last.lat);
        out = put_difference(out, positions[i].lon, &last.lon);
    }
    return json_stringn_nocheck(text, (size_t)(out - text));
}

json_t *tv_report_paths(tv_context *ctx, const tv_position *positions, const size_t *starts, size_t count) {
    json_t *paths = json_array();
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(paths,
                                  tv_report_path(ctx, positions + starts[i], starts[i + 1] - starts[i]))) {
            json_decref(paths);
            return NULL;
        }
    return paths;
}
