#include "mech/partners/quad.h"

enum { ROW_BITS = 16, ROWS = 1 << ROW_BITS, TILE_ROWS = ROWS >> TV_TILE_SIZE };

/* A ring of tiles around a pole holds 4, the next 8, and the number doubles as the distance does. */
static int column_bits(int size, uint32_t row) {
    uint32_t tile_row = row >> (TV_TILE_SIZE - size), from_pole = TV_MIN(tile_row, TILE_ROWS - 1 - tile_row);
    int doublings = from_pole ? 32 - __builtin_clz(from_pole) : 0;
    return 2 + doublings + TV_TILE_SIZE - size;
}

tv_quad tv_quad_at(tv_position position, int size) {
    int64_t rows = ROWS >> size, north = position.lat + TV_HALF_TURN / 2;
    uint32_t row = (uint32_t)TV_MIN(north * rows / TV_HALF_TURN, rows - 1);
    int64_t columns = INT64_C(1) << column_bits(size, row), east = position.lon + TV_HALF_TURN;
    return tv_quad_of(size, row, (uint32_t)TV_MIN(east * columns / (2 * TV_HALF_TURN), columns - 1));
}

/* The first coordinate of a part, where `span` around zero is halved `bits` times. */
static int32_t edge(int64_t part, int bits, int64_t span) {
    return (int32_t)(((part * span + (INT64_C(1) << bits) - 1) >> bits) - span / 2);
}

tv_region tv_quad_box(tv_quad cell) {
    int size = tv_quad_size(cell);
    uint32_t row = tv_quad_row(cell), column = tv_quad_column(cell);
    int rows = ROW_BITS - size, columns = column_bits(size, row);
    return (tv_region){edge(column, columns, 2 * TV_HALF_TURN), edge(row, rows, TV_HALF_TURN),
                       edge(column + 1, columns, 2 * TV_HALF_TURN), edge(row + 1, rows, TV_HALF_TURN)};
}

tv_position tv_quad_centre(tv_quad cell) {
    tv_region box = tv_quad_box(cell);
    return (tv_position){box.south + (box.north - box.south) / 2, box.west + (box.east - box.west) / 2};
}

/* The centre is rounded to the west, so the farthest point is one of the eastern corners. */
double tv_quad_half_diagonal(tv_quad cell) {
    tv_region box = tv_quad_box(cell);
    tv_position centre = tv_quad_centre(cell);
    return ceil(fmax(tv_distance(centre, (tv_position){box.south, box.east}),
                     tv_distance(centre, (tv_position){box.north, box.east})));
}

double tv_quad_metres(int size) {
    return M_PI * TV_EARTH_RADIUS / (ROWS >> size);
}
