#include <stdio.h>

#include "geo/zones.h"

enum { ID_ROOM = 24, QUARTER_TURN = TV_HALF_TURN / 2 };

/* In whole millionths of a degree, as positions are written. */
static uint32_t cell_side(double e7) {
    return 10 * (uint32_t)round(fmin(e7, QUARTER_TURN) / 10);
}

/* Longitudes run on past the antimeridian. */
typedef struct {
    int64_t west, south, east, north;
} box;

static tv_status add_ring(tv_scope *scope, tv_zones *zones, box b) {
    int64_t turns = b.west >= TV_HALF_TURN ? 2 * TV_HALF_TURN : 0;
    int32_t west = (int32_t)(b.west - turns), east = (int32_t)(b.east - turns);
    int32_t south = (int32_t)b.south, north = (int32_t)b.north;
    const tv_position corners[] = {{south, west}, {south, east}, {north, east}, {north, west}, {south, west}};
    size_t begin = zones->points.count;
    for (size_t i = 0; i < TV_COUNT(corners); i++) TV_PUSH(scope, zones->points, corners[i]);
    TV_PUSH(scope, zones->rings, (tv_ring){(uint32_t)zones->labels.count, false, begin, zones->points.count});
    return TV_OK;
}

static tv_status add_cell(tv_scope *scope, tv_zones *zones, tv_span id, box b) {
    bool split = b.west < TV_HALF_TURN && b.east > TV_HALF_TURN;
    TV_TRY(add_ring(scope, zones, (box){b.west, b.south, split ? TV_HALF_TURN : b.east, b.north}));
    if (split) TV_TRY(add_ring(scope, zones, (box){TV_HALF_TURN, b.south, b.east, b.north}));
    tv_position centre = {(int32_t)((b.south + b.north) / 2), tv_wrap_longitude((b.west + b.east) / 2)};
    TV_PUSH(scope, zones->labels, (tv_zone_label){id, false, centre});
    return TV_OK;
}

static int64_t parts_in(int64_t length, int64_t part) {
    return (length + part - 1) / part;
}

static tv_status add_cells(tv_scope *scope, box whole, int64_t first_row, int64_t first_column,
                           tv_zones *zones) {
    int64_t width = zones->index->cell_width, height = zones->index->cell_height,
            columns = zones->index->columns;
    int64_t count = columns * parts_in(whole.north - whole.south, height);
    if (count > TV_MOST_ZONES)
        return tv_fail(scope->ctx, TV_BAD_USAGE,
                       "the region would have %lld cells, and the most is %d; give a larger --cell or a "
                       "smaller --region",
                       (long long)count, TV_MOST_ZONES);
    char *ids;
    TV_ALLOC(scope, ids, (size_t)count * ID_ROOM);
    for (int64_t cell = 0; cell < count; cell++, ids += ID_ROOM) {
        int64_t row = cell / columns, column = cell % columns;
        int64_t west = whole.west + column * width, south = whole.south + row * height;
        int size = snprintf(ids, ID_ROOM, "r%dc%d", (int)(first_row + row), (int)(first_column + column));
        TV_TRY(add_cell(
            scope, zones, (tv_span){ids, (size_t)size},
            (box){west, south, TV_MIN(west + width, whole.east), TV_MIN(south + height, whole.north)}));
    }
    return TV_OK;
}

tv_status tv_grid_zones(tv_scope *scope, tv_region region, double metres, bool aligned, tv_zones *zones) {
    double latitude = (tv_degrees(region.south) + tv_degrees(region.north)) / 2;
    int64_t height = cell_side(metres / TV_METRES_PER_E7);
    int64_t width = cell_side((double)height / cos((aligned ? round(latitude) : latitude) * M_PI / 180));
    box whole = {region.west, region.south, region.west + (int64_t)tv_region_eastward(&region, region.east),
                 region.north};
    int64_t row = 0, column = 0;
    if (aligned) {
        row = (whole.south + QUARTER_TURN) / height, column = (whole.west + TV_HALF_TURN) / width;
        whole = (box){column * width - TV_HALF_TURN, row * height - QUARTER_TURN,
                      parts_in(whole.east + TV_HALF_TURN, width) * width - TV_HALF_TURN,
                      parts_in(whole.north + QUARTER_TURN, height) * height - QUARTER_TURN};
        whole.east = TV_MIN(whole.east, whole.west + 2 * TV_HALF_TURN - 1);
        whole.north = TV_MIN(whole.north, QUARTER_TURN);
    }
    if (whole.east == whole.west || whole.north == whole.south)
        return tv_fail(scope->ctx, TV_BAD_USAGE, "the region has no area");
    tv_zone_index *index;
    TV_ALLOC(scope, index, 1);
    *index = (tv_zone_index){
        sizeof *index,
        {(int32_t)whole.west, (int32_t)whole.south, tv_wrap_longitude(whole.east), (int32_t)whole.north},
        (uint32_t)(whole.east - whole.west),
        (uint32_t)(whole.north - whole.south),
        (uint32_t)parts_in(whole.east - whole.west, width),
        (uint32_t)width,
        (uint32_t)height};
    *zones = (tv_zones){.index = index};
    return add_cells(scope, whole, row, column, zones);
}
