#include "geo/region.h"

#include <stdlib.h>

tv_plane tv_region_plane(const tv_region *region) {
    int32_t lon = tv_wrap_longitude(region->west + (int64_t)tv_region_eastward(region, region->east) / 2);
    return tv_plane_at((tv_position){(int32_t)(((int64_t)region->south + region->north) / 2), lon});
}

tv_xy tv_region_size(const tv_region *region) {
    return (tv_xy){tv_region_eastward(region, region->east) * tv_region_plane(region).east_metres_per_e7,
                   ((double)region->north - region->south) * TV_METRES_PER_E7};
}

static bool read_edges(const char *text, int32_t edges[4]) {
    for (int i = 0; i < 4; i++) {
        char *rest;
        double degrees = strtod(text, &rest);
        if (rest == text || !(fabs(degrees) <= (i % 2 ? 90 : 180))) return false;
        rest += strspn(rest, " ");
        if (*rest != (i < 3 ? ',' : '\0')) return false;
        edges[i] = (int32_t)lrint(degrees * TV_E7);
        text = rest + 1;
    }
    return true;
}

tv_status tv_region_parse(tv_context *ctx, const char *option, const char *text, tv_region *region) {
    int32_t edges[4];
    if (read_edges(text, edges)) {
        *region = (tv_region){edges[0], edges[1], edges[2], edges[3]};
        uint32_t width = tv_region_eastward(region, region->east);
        /* Over half the world by way of the antimeridian is west and east in the wrong order. */
        bool swapped = region->west > region->east && width > TV_HALF_TURN;
        if (region->south < region->north && width > 0 && !swapped) return TV_OK;
    }
    return tv_fail(
        ctx, TV_BAD_USAGE,
        "--%s takes west,south,east,north in degrees, such as -122.52,37.60,-122.35,37.82, not '%s'", option,
        text);
}

json_t *tv_region_json(const tv_region *region) {
    return json_pack("[ffff]", tv_degrees(region->west), tv_degrees(region->south), tv_degrees(region->east),
                     tv_degrees(region->north));
}
