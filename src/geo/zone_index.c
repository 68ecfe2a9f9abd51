/* A raster answers for most positions at once. In a square that a border crosses, a ray is cast over the few
 * edges that meet the square's row. */
#include "base/sort.h"
#include "geo/zones.h"

enum { LEAST_SIDE = 256, MOST_SIDE = 1024, MOST_ENTRIES = 1 << 26 };

/* Whether the polygon holds a point of the band's row. Its border counts as inside. */
static inline bool band_holds(const tv_zone_band *band, const tv_zone_edge *edges, uint32_t x, uint32_t y) {
    bool inside = false;
    for (const tv_zone_edge *e = edges + band->first_edge, *end = e + band->edge_count; e < end; e++) {
        int64_t edge_east = ((int64_t)e->x1 - e->x0) * ((int64_t)y - e->y0);
        int64_t point_east = ((int64_t)x - e->x0) * (e->y1 - e->y0);
        if (edge_east == point_east && y >= e->y0 && y <= e->y1 && x >= TV_MIN(e->x0, e->x1) &&
            x <= TV_MAX(e->x0, e->x1))
            return true;
        inside ^= (y - e->y0 < e->y1 - e->y0) & (edge_east > point_east);
    }
    return inside;
}

uint32_t tv_zone_near_border(const tv_zone_index *index, uint32_t list, uint32_t x, uint32_t y) {
    const tv_zone_band *bands = (const void *)((const char *)index + index->lists_at);
    const tv_zone_edge *edges = (const void *)((const char *)index + index->edges_at);
    while (bands[list].zone != TV_NONE && !band_holds(&bands[list], edges, x, y)) list++;
    return bands[list].zone;
}

/* An edge of a polygon, which is named by its outer ring, from south to north. */
typedef struct {
    uint32_t polygon;
    tv_zone_edge edge;
} side;

typedef struct {
    tv_scope *scratch;
    tv_zones *zones;
    tv_zone_index head;
    TV_VECTOR(side) sides;
    TV_VECTOR(tv_pair) meetings;   /* a row, and a side that meets it */
    TV_VECTOR(tv_pair) candidates; /* in one row: a column, and a band that reaches it */
    size_t candidates_so_far;
    uint32_t *raster;
    TV_VECTOR(tv_zone_band) bands; /* of one row */
    TV_VECTOR(tv_zone_band) lists;
    size_t last_list;
    TV_VECTOR(tv_zone_edge) edges;
} builder;

static tv_status too_intricate(const builder *b) {
    return tv_fail(
        b->scratch->ctx, TV_FAILED,
        "the zones overlap too often or have too many edges; simplify them, as with ogr2ogr -simplify");
}

/* Across the antimeridian where that is narrower and no ring meets the prime meridian. */
static tv_region region_around(const tv_zones *zones) {
    tv_region plain = {INT32_MAX, INT32_MAX, INT32_MIN, INT32_MIN}, across = plain;
    bool may_cross = true;
    for (const tv_ring *ring = zones->rings.items; ring < zones->rings.items + zones->rings.count; ring++)
        for (size_t i = ring->begin; i < ring->end; i++) {
            tv_position p = zones->points.items[i];
            plain = (tv_region){TV_MIN(plain.west, p.lon), TV_MIN(plain.south, p.lat),
                                TV_MAX(plain.east, p.lon), TV_MAX(plain.north, p.lat)};
            if (p.lon >= 0) across.west = TV_MIN(across.west, p.lon);
            if (p.lon < 0) across.east = TV_MAX(across.east, p.lon);
            may_cross &= (p.lon < 0) == (zones->points.items[ring->begin].lon < 0);
        }
    if (!may_cross || plain.west >= 0 || plain.east < 0) return plain;
    across.south = plain.south, across.north = plain.north;
    return tv_region_eastward(&across, across.east) < tv_region_eastward(&plain, plain.east) ? across : plain;
}

static int shift_for(uint32_t length, size_t most_parts) {
    int shift = 0;
    while (length >> shift >= most_parts) shift++;
    return shift;
}

static tv_zone_index head_for(const tv_zones *zones) {
    tv_zone_index head = {.region = region_around(zones)};
    size_t parts =
        TV_CLAMP((size_t)(24 * sqrt((double)zones->rings.count)), (size_t)LEAST_SIDE, (size_t)MOST_SIDE);
    head.width = tv_region_eastward(&head.region, head.region.east);
    head.height = (uint32_t)head.region.north - (uint32_t)head.region.south;
    head.shift_x = shift_for(head.width, parts);
    head.shift_y = shift_for(head.height, parts);
    head.columns = (head.width >> head.shift_x) + 1;
    return head;
}

static tv_status add_side(builder *b, uint32_t polygon, tv_position from, tv_position to) {
    const tv_region *region = &b->head.region;
    tv_position low = from.lat <= to.lat ? from : to, high = from.lat <= to.lat ? to : from;
    tv_zone_edge edge = {tv_region_eastward(region, low.lon), (uint32_t)(low.lat - region->south),
                         tv_region_eastward(region, high.lon), (uint32_t)(high.lat - region->south)};
    for (uint32_t row = edge.y0 >> b->head.shift_y; row <= edge.y1 >> b->head.shift_y; row++)
        TV_PUSH(b->scratch, b->meetings, (tv_pair){row, b->sides.count});
    TV_PUSH(b->scratch, b->sides, (side){polygon, edge});
    return b->meetings.count > MOST_ENTRIES ? too_intricate(b) : TV_OK;
}

static tv_status list_sides(builder *b) {
    const tv_position *points = b->zones->points.items;
    for (uint32_t r = 0, polygon = 0; r < b->zones->rings.count; r++) {
        const tv_ring *ring = &b->zones->rings.items[r];
        if (!ring->is_hole) polygon = r;
        for (size_t i = ring->begin + 1; i < ring->end; i++)
            TV_TRY(add_side(b, polygon, points[i - 1], points[i]));
    }
    return tv_sort_pairs(b->scratch->ctx, b->meetings.items, b->meetings.count);
}

typedef struct {
    uint32_t first, last;
} column_span;

/* With a unit to spare on each side, for rounding. */
static column_span columns_crossed(const tv_zone_index *head, tv_zone_edge e, uint32_t row) {
    double from = e.x0, to = e.x1;
    if (e.y1 > e.y0) {
        double slope = (to - from) / (e.y1 - e.y0), south = ldexp(row, head->shift_y);
        to = from + slope * (fmin(south + ldexp(1, head->shift_y), e.y1) - e.y0);
        from += slope * (fmax(south, e.y0) - e.y0);
    }
    return (column_span){(uint32_t)fmax(fmin(from, to) - 1, 0) >> head->shift_x,
                         (uint32_t)fmin(fmax(from, to) + 1, head->width) >> head->shift_x};
}

/* Takes the meetings of one polygon and row, and moves `*next` past them. */
static tv_status add_band(builder *b, uint32_t row, size_t *next) {
    uint32_t polygon = b->sides.items[b->meetings.items[*next].value].polygon;
    tv_zone_band band = {b->zones->rings.items[polygon].zone, (uint32_t)b->edges.count};
    column_span reach = {UINT32_MAX, 0};
    for (; *next < b->meetings.count && b->meetings.items[*next].key == row; ++*next, band.edge_count++) {
        const side *s = &b->sides.items[b->meetings.items[*next].value];
        if (s->polygon != polygon) break;
        TV_PUSH(b->scratch, b->edges, s->edge);
        column_span span = columns_crossed(&b->head, s->edge, row);
        for (uint32_t column = span.first; column <= span.last; column++)
            b->raster[row * b->head.columns + column] = TV_ON_BORDER;
        reach = (column_span){TV_MIN(reach.first, span.first), TV_MAX(reach.last, span.last)};
    }
    for (uint32_t column = reach.first; column <= reach.last; column++, b->candidates_so_far++)
        TV_PUSH(b->scratch, b->candidates, (tv_pair){column, b->bands.count});
    TV_PUSH(b->scratch, b->bands, band);
    return b->candidates_so_far > MOST_ENTRIES ? too_intricate(b) : TV_OK;
}

/* A square that no border crosses is like its corner throughout. */
static uint32_t plain_square(builder *b, uint32_t row, const tv_pair *candidates, size_t count) {
    uint32_t zone = TV_NONE, *overlap = b->zones->overlap;
    for (size_t i = 0; i < count; i++) {
        const tv_zone_band *band = &b->bands.items[candidates[i].value];
        if (!band_holds(band, b->edges.items, (uint32_t)candidates->key << b->head.shift_x,
                        row << b->head.shift_y))
            continue;
        if (zone == TV_NONE) zone = band->zone;
        if (overlap[0] == overlap[1]) overlap[0] = zone, overlap[1] = band->zone;
    }
    return zone + 1;
}

/* Squares along a border share one list, which keeps the index in the processor's cache. */
static tv_status border_square(builder *b, const tv_pair *candidates, size_t count, uint32_t *square) {
    size_t list = b->lists.count;
    for (size_t i = 0; i < count; i++) TV_PUSH(b->scratch, b->lists, b->bands.items[candidates[i].value]);
    TV_PUSH(b->scratch, b->lists, (tv_zone_band){TV_NONE});
    if (list &&
        memcmp(b->lists.items + b->last_list, b->lists.items + list, (count + 1) * sizeof(tv_zone_band)) == 0)
        b->lists.count = list;
    else
        b->last_list = list;
    *square |= (uint32_t)b->last_list;
    return TV_OK;
}

static tv_status fill_row(builder *b, uint32_t row, size_t *next) {
    b->candidates.count = b->bands.count = 0;
    while (*next < b->meetings.count && b->meetings.items[*next].key == row) TV_TRY(add_band(b, row, next));
    const tv_pair *candidates = b->candidates.items;
    TV_TRY(tv_sort_pairs(b->scratch->ctx, b->candidates.items, b->candidates.count));
    for (size_t begin = 0, end = 0; begin < b->candidates.count; begin = end) {
        while (end < b->candidates.count && candidates[end].key == candidates[begin].key) end++;
        uint32_t *square = &b->raster[(size_t)row * b->head.columns + candidates[begin].key];
        if (*square != TV_ON_BORDER) {
            *square = plain_square(b, row, candidates + begin, end - begin);
            continue;
        }
        TV_TRY(border_square(b, candidates + begin, end - begin, square));
    }
    return TV_OK;
}

/* Every part is made of 32-bit words, so none needs padding. */
static size_t append_part(tv_text *block, const void *part, size_t size) {
    tv_text_append(block, part, size);
    return block->size - size;
}

tv_status tv_index_zones(tv_scope *scope, tv_zones *zones) {
    TV_SCOPE(scratch, scope->ctx);
    builder b = {scratch, zones, head_for(zones)};
    uint32_t rows = (b.head.height >> b.head.shift_y) + 1;
    TV_ALLOC(scratch, b.raster, (size_t)rows * b.head.columns);
    TV_TRY(list_sides(&b));
    size_t next = 0;
    for (uint32_t row = 0; row < rows; row++) TV_TRY(fill_row(&b, row, &next));

    tv_text block = tv_text_new(scope);
    append_part(&block, &b.head, sizeof b.head);
    b.head.raster_at = append_part(&block, b.raster, (size_t)rows * b.head.columns * sizeof *b.raster);
    b.head.lists_at = append_part(&block, b.lists.items, b.lists.count * sizeof *b.lists.items);
    b.head.edges_at = append_part(&block, b.edges.items, b.edges.count * sizeof *b.edges.items);
    b.head.size = block.size;
    TV_TRY(tv_text_status(&block));
    zones->index = memcpy(block.bytes, &b.head, sizeof b.head);
    return TV_OK;
}
