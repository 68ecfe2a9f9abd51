#include "broken/synth.h"

#include "base/calendar.h"
#include "base/rng.h"
#include "support/testing.h"

const tv_region TEST_TOWN_REGION = {99000000, 499000000, 102000000, 501000000};
const tv_position TEST_REMOTE_SPOT = {500700000, 101700000};

static tv_status sum_by_trip(tv_context *ctx, const void *table, const tv_query *query, tv_unit_kind unit,
                             tv_norm norm, tv_sums *sums) {
    (void)unit;
    return tv_table_source(table).sum(ctx, table, query, TV_UNIT_TRIP, norm, sums);
}

tv_sum_source test_source_by_trip(const tv_table *table) {
    return (tv_sum_source){sum_by_trip, table};
}

/* Three points: east or west first, and then north or south. */
static test_row *add_trip(test_row *row, int person, int trip, const tv_plane *plane, double spread,
                          tv_rng *rng) {
    tv_xy from = {spread * tv_rng_normal(rng), spread * tv_rng_normal(rng)};
    tv_xy to = {spread * tv_rng_normal(rng), spread * tv_rng_normal(rng)},
          points[] = {from, {to.x, from.y}, to};
    for (size_t i = 0; i < TV_COUNT(points); i++)
        *row++ = (test_row){person, trip, trip * TV_HOUR + (int64_t)i * 5 * TV_MINUTE,
                            tv_unproject(plane, points[i])};
    return row;
}

tv_table test_town(tv_scope *scope, int people, int trips, int loner_trips) {
    test_row *rows = test_array(scope, 3 * (size_t)(people * trips + loner_trips), sizeof *rows), *end = rows;
    tv_plane town = tv_plane_at((tv_position){500000000, 100000000}), spot = tv_plane_at(TEST_REMOTE_SPOT);
    tv_rng rng = tv_rng_new(1, 0);
    for (int trip = 0; trip < people * trips; trip++)
        end = add_trip(end, trip / trips, trip % trips, &town, 1000, &rng);
    for (int trip = 0; trip < loner_trips; trip++) end = add_trip(end, people, trip, &spot, 300, &rng);
    return test_table(scope, rows, (size_t)(end - rows), true);
}
