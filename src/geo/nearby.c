#include "geo/nearby.h"

/* Wide cells mean that a search seldom looks into more than a few. */
enum { CELL_REACHES = 8 };

typedef struct {
    int32_t x, y, z;
} cell;

static cell cell_of(const tv_nearby *set, tv_xyz point, double shift) {
    double per_metre = 1 / (CELL_REACHES * set->reach), offset = shift + 2 * TV_EARTH_RADIUS;
    return (cell){(int32_t)((point.x + offset) * per_metre), (int32_t)((point.y + offset) * per_metre),
                  (int32_t)((point.z + offset) * per_metre)};
}

tv_status tv_nearby_add(tv_nearby *set, tv_xyz point) {
    tv_scope *scope = set->cells.scope;
    cell key = cell_of(set, point, 0);
    uint32_t number;
    TV_TRY(tv_intern(&set->cells, &key, sizeof key, &number));
    if (number == set->latest.count) TV_PUSH(scope, set->latest, TV_NONE);
    TV_PUSH(scope, set->points, (tv_nearby_point){point, set->latest.items[number]});
    set->latest.items[number] = (uint32_t)set->points.count - 1;
    return TV_OK;
}

typedef struct {
    double squared; /* the distance that a better point may not exceed */
    uint32_t number;
    bool by_age;
} best;

static void search_cell(const tv_nearby *set, cell key, tv_xyz point, best *found) {
    uint32_t number = tv_interner_find(&set->cells, &key, sizeof key);
    if (number == TV_NONE) return;
    for (uint32_t i = set->latest.items[number]; i != TV_NONE; i = set->points.items[i].earlier) {
        tv_xyz at = set->points.items[i].at;
        double x = at.x - point.x, y = at.y - point.y, z = at.z - point.z, squared = x * x + y * y + z * z;
        if (squared > found->squared) continue;
        if (found->by_age)
            found->number = TV_MIN(found->number, i);
        else
            found->squared = squared, found->number = i;
    }
}

static uint32_t search(const tv_nearby *set, tv_xyz point, bool by_age) {
    cell low = cell_of(set, point, -set->reach), high = cell_of(set, point, set->reach);
    best found = {set->reach * set->reach, TV_NONE, by_age};
    for (int32_t x = low.x; x <= high.x; x++)
        for (int32_t y = low.y; y <= high.y; y++)
            for (int32_t z = low.z; z <= high.z; z++) search_cell(set, (cell){x, y, z}, point, &found);
    return found.number;
}

uint32_t tv_nearby_find(const tv_nearby *set, tv_xyz point) {
    return search(set, point, false);
}

uint32_t tv_nearby_oldest(const tv_nearby *set, tv_xyz point) {
    return search(set, point, true);
}
