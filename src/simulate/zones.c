/* Districts: the blocks between the arterials. */
#include "simulate/city.h"

enum { CORNERS = 4 };

/* In degrees, with longitudes that may run past the antimeridian. */
typedef struct {
    tv_xy corner[CORNERS + 2];
    int count;
} ring;

static ring district(const tv_plane *plane, int column, int row) {
    static const int steps[CORNERS][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    ring outline = {.count = CORNERS};
    for (int c = 0; c < CORNERS; c++) {
        tv_xy at = tv_city_bend((column + steps[c][0]) * TV_CITY_BLOCK, (row + steps[c][1]) * TV_CITY_BLOCK);
        outline.corner[c] = (tv_xy){(plane->origin.lon + at.x / plane->east_metres_per_e7) / TV_E7,
                                    (plane->origin.lat + at.y / TV_METRES_PER_E7) / TV_E7};
    }
    return outline;
}

/* The part on one side of the antimeridian at `edge`, brought between -180 and 180. */
static ring cut(const ring *whole, double edge, bool beyond) {
    ring part = {0};
    double shift = beyond ? -2 * edge : 0;
    for (int c = 0; c < whole->count; c++) {
        tv_xy a = whole->corner[c], b = whole->corner[(c + 1) % whole->count];
        if ((fabs(a.x) > 180) == beyond) part.corner[part.count++] = (tv_xy){a.x + shift, a.y};
        if ((fabs(a.x) > 180) != (fabs(b.x) > 180))
            part.corner[part.count++] = (tv_xy){edge + shift, a.y + (b.y - a.y) * (edge - a.x) / (b.x - a.x)};
    }
    return part;
}

static void put_polygon(tv_text *text, const ring *outline) {
    for (int c = 0; c <= outline->count; c++) {
        tv_xy corner = outline->corner[c % outline->count];
        tv_text_printf(text, "%s[%.6f,%.6f]", c ? "," : "[[", corner.x, corner.y);
    }
    tv_text_put(text, "]]");
}

static void put_geometry(tv_text *text, const ring *outline) {
    double edge = copysign(180, outline->corner[0].x);
    ring near = cut(outline, edge, false), far = cut(outline, edge, true);
    bool split = near.count && far.count;
    tv_text_put(text, split ? "{\"type\":\"MultiPolygon\",\"coordinates\":["
                            : "{\"type\":\"Polygon\",\"coordinates\":");
    if (near.count) put_polygon(text, &near);
    if (split) tv_text_put(text, ",");
    if (far.count) put_polygon(text, &far);
    tv_text_put(text, split ? "]}" : "}");
}

void tv_city_write_zones(const tv_plane *plane, tv_text *text) {
    tv_text_put(text, "{\"type\":\"FeatureCollection\",\"features\":[");
    for (int z = 0; z < TV_CITY_BLOCKS * TV_CITY_BLOCKS; z++) {
        int column = z % TV_CITY_BLOCKS, row = z / TV_CITY_BLOCKS;
        ring outline = district(plane, column, row);
        tv_text_printf(text, "%s\n{\"type\":\"Feature\",\"properties\":{\"id\":\"%c%d\"},\"geometry\":",
                       z ? "," : "", 'A' + column, row + 1);
        put_geometry(text, &outline);
        tv_text_put(text, "}");
    }
    tv_text_put(text, "\n]}\n");
}
