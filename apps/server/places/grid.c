#include "server/places/grid.h"

#include <stdlib.h>

#include "base/calendar.h"

enum { FINEST_LEVEL = 16, BITS = 24 };
static const int64_t quarter_turn = TV_HALF_TURN / 2, full_turn = 2 * TV_HALF_TURN;

int gw_level_for(double metres) {
    int level = FINEST_LEVEL;
    while (level > 1 && ldexp(M_PI * TV_EARTH_RADIUS, -level) < metres) level--;
    return level;
}

int gw_piece_level(gw_piece piece) {
    return (int)(piece >> 2 * BITS);
}

static gw_piece piece_of(int level, int64_t row, int64_t column) {
    return ((gw_piece)level << BITS | (gw_piece)row) << BITS | (gw_piece)column;
}

/* A ring around a pole holds 4, and the number doubles as the distance does. */
static int64_t columns_in_row(int level, int64_t row) {
    int64_t from_pole = TV_MIN(row, (INT64_C(1) << level) - 1 - row);
    return INT64_C(4) << (from_pole ? 64 - __builtin_clzll((uint64_t)from_pole) : 0);
}

static int64_t row_at(int level, int64_t lat) {
    int64_t rows = INT64_C(1) << level;
    return TV_CLAMP((lat + quarter_turn) * rows / TV_HALF_TURN, 0, rows - 1);
}

/* Runs on past either end of the row. */
static int64_t column_at(int64_t columns, int64_t lon) {
    return tv_floor_divide((lon + TV_HALF_TURN) * columns, full_turn);
}

/* The first coordinate of a part, or one past the end of the last. */
static int32_t edge(int64_t part, int64_t parts, int64_t span) {
    return (int32_t)((part * span + parts - 1) / parts - span / 2 + (part == parts));
}

tv_region gw_piece_box(gw_piece piece) {
    int level = gw_piece_level(piece);
    int64_t row = (int64_t)(piece >> BITS) % (1 << BITS), column = (int64_t)piece % (1 << BITS);
    int64_t rows = INT64_C(1) << level, columns = columns_in_row(level, row);
    return (tv_region){edge(column, columns, full_turn), edge(row, rows, TV_HALF_TURN),
                       edge(column + 1, columns, full_turn) - 1, edge(row + 1, rows, TV_HALF_TURN) - 1};
}

gw_piece gw_piece_enlarged(gw_piece piece, int level) {
    tv_region box = gw_piece_box(piece);
    int64_t row = row_at(level, box.south);
    return piece_of(level, row, column_at(columns_in_row(level, row), box.west));
}

typedef struct {
    int64_t west, south, east, north;
} extent;

/* A disc is widest in longitude at the edge nearer the pole, and spans all longitudes if it holds the pole.
 */
static extent widened(tv_region box, double metres) {
    int64_t north = (int64_t)ceil(metres / TV_METRES_PER_E7) + 1, east = full_turn;
    int64_t from_equator = TV_MAX(llabs(box.south), llabs(box.north));
    if (from_equator + north < quarter_turn) {
        double sine = sin((double)north * TV_RADIANS_PER_E7) / cos((double)from_equator * TV_RADIANS_PER_E7);
        east = (int64_t)ceil(asin(fmin(sine, 1)) / TV_RADIANS_PER_E7) + 1;
    }
    return (extent){box.west - east, TV_MAX(box.south - north, -quarter_turn), box.east + east,
                    TV_MIN(box.north + north, quarter_turn)};
}

tv_region gw_padded(tv_region box, double metres) {
    extent wide = widened(box, metres);
    if (metres == 0) wide = (extent){box.west - INT64_C(1), wide.south, box.east + INT64_C(1), wide.north};
    return (tv_region){(int32_t)TV_MAX(wide.west, -TV_HALF_TURN), (int32_t)wide.south,
                       (int32_t)TV_MIN(wide.east, TV_HALF_TURN), (int32_t)wide.north};
}

static int compare_pieces(const void *a, const void *b) {
    gw_piece first = *(const gw_piece *)a, second = *(const gw_piece *)b;
    return (first > second) - (first < second);
}

void gw_pieces_sort(gw_pieces *pieces) {
    size_t kept = 0;
    if (pieces->count) qsort(pieces->items, pieces->count, sizeof *pieces->items, compare_pieces);
    for (size_t i = 0; i < pieces->count; i++)
        if (!kept || pieces->items[kept - 1] != pieces->items[i]) pieces->items[kept++] = pieces->items[i];
    pieces->count = kept;
}

tv_status gw_cover(tv_scope *scope, const tv_quad *cells, size_t count, double reach, int level,
                   gw_pieces *pieces) {
    pieces->count = 0;
    for (size_t i = 0; i < count; i++) {
        extent wide = widened(tv_quad_box(cells[i]), reach);
        for (int64_t row = row_at(level, wide.south); row <= row_at(level, wide.north); row++) {
            int64_t columns = columns_in_row(level, row), first = column_at(columns, wide.west);
            int64_t last = TV_MIN(column_at(columns, wide.east), first + columns - 1);
            for (int64_t column = first; column <= last; column++)
                TV_PUSH(scope, *pieces, piece_of(level, row, (column % columns + columns) % columns));
        }
    }
    gw_pieces_sort(pieces);
    return TV_OK;
}
