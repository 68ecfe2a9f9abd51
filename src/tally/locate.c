/* A descent of the world's quadtree in two long strides. Finding one cell among n takes a budget that grows
 * with log n, so a few wide levels cost less than many narrow ones. Each level starts with a small share, and
 * is measured again with more only if nothing stands out from the noise. */
#include "tally/locate.h"

#include "tally/locate_tally.h"

enum {
    WORLD_COLUMNS = 128,
    WORLD_CELL = 28125000, /* about 310 km */
    TOWN_CELL = WORLD_CELL / 16,
    TOWN_SIDE = 32, /* the world's busiest cell, and half a cell around it */
    QUARTER_TURN = 900000000,
};

static const double WORLD_SHARES[] = {0.005, 0.045, 0.15}, COUNT_SHARES[] = {0.004, 0.035, 0.12};
static const double LEAST_SHARE = 0.004, MOST_TOWN_SHARE = 0.16, MOST_COUNT_SHARE = 0.02;

/* In units of the noise's scale. Noise alone passes the first in some cell of the world once in 100,000
 * times, the second in some square of four town cells once in 1,000, and the third in one count once in two
 * million. */
static const double WORLD_PEAK = 19.8, TOWN_PEAK = 18.5, ENOUGH_UNITS = 14;
/* What a share is chosen to reach. */
static const double TOWN_AIM = 30, COUNT_AIM = 60;
/* A neighbouring cell joins the city above both of these; the second stops a thin road from chaining cities.
 */
static const double NEIGHBOUR = 5.5, NEIGHBOUR_OF_PEAK = 0.01;
static const double PADDING_METRES = 16000;

static double scale_of(const tv_noisy *noisy) {
    return noisy->deviation / M_SQRT2;
}

/* The share at which `units` would stand `aim` scales above zero. */
static double share_for(const tv_session *session, double units, double aim, double most) {
    return TV_CLAMP(aim / (units * tv_session_privacy(session).epsilon), LEAST_SHARE, most);
}

static tv_status measure_grid(tv_scope *scope, tv_session *session, const char *name,
                              const tv_degree_grid *grid, double share, tv_noisy *noisy) {
    tv_statistic statistic = {name, share, 1, TV_SPREAD, (size_t)grid->columns * grid->rows};
    return tv_measure(scope, session, &(tv_query){&tv_whereabouts_tally, grid, sizeof *grid, &statistic, 1},
                      noisy);
}

static size_t heaviest(const double *values, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

static tv_degree_grid town_grid_around(const tv_degree_grid *world, size_t cell) {
    int64_t lat = world->south + (int64_t)(cell / world->columns) * WORLD_CELL + WORLD_CELL / 2;
    int64_t lon = world->west + (int64_t)(cell % world->columns) * WORLD_CELL + WORLD_CELL / 2;
    double width = TOWN_CELL / fmax(cos((double)lat * TV_RADIANS_PER_E7), 1.0 / 32);
    return (tv_degree_grid){tv_wrap_longitude(lon - (int64_t)(width * TOWN_SIDE / 2)),
                            (int32_t)(lat - TOWN_CELL * TOWN_SIDE / 2),
                            (uint32_t)width,
                            TOWN_CELL,
                            TOWN_SIDE,
                            TOWN_SIDE};
}

/* Leaves `units` 0 where no cell stands out. */
static tv_status find_in_world(tv_scope *scope, tv_session *session, tv_degree_grid *town, double *units) {
    /* Shifted, so that no border runs along the prime meridian, the antimeridian or the equator. */
    tv_degree_grid world = {(int32_t)(WORLD_CELL / 3 - TV_HALF_TURN),
                            -QUARTER_TURN - WORLD_CELL / 3,
                            WORLD_CELL,
                            WORLD_CELL,
                            WORLD_COLUMNS,
                            WORLD_COLUMNS / 2 + 1};
    *units = 0;
    for (size_t round = 0; round < TV_COUNT(WORLD_SHARES) && !*units; round++) {
        tv_noisy noisy;
        TV_TRY(measure_grid(scope, session, "region: cells of 310 km", &world, WORLD_SHARES[round], &noisy));
        size_t peak = heaviest(noisy.values, noisy.count);
        *town = town_grid_around(&world, peak);
        if (noisy.values[peak] >= WORLD_PEAK * scale_of(&noisy)) *units = noisy.values[peak];
    }
    return TV_OK;
}

/* A city may lie across a corner, so cells are judged four at a time. Gives the best square's best cell. */
static size_t peak_cell(const double *cells, double *square_weight) {
    static const size_t corners[] = {0, 1, TOWN_SIDE, TOWN_SIDE + 1};
    size_t peak = 0;
    *square_weight = -INFINITY;
    for (size_t at = 0; at < TOWN_SIDE * (TOWN_SIDE - 1); at++) {
        if (at % TOWN_SIDE == TOWN_SIDE - 1) continue;
        double square[4], weight = 0;
        for (size_t i = 0; i < 4; i++) weight += square[i] = cells[at + corners[i]];
        if (weight > *square_weight) *square_weight = weight, peak = at + corners[heaviest(square, 4)];
    }
    return peak;
}

typedef struct {
    int left, bottom, right, top;
} cell_box;

/* Floods from a cell over its busy neighbours, and empties each that it takes. */
static void flood(double *cells, int column, int row, double threshold, cell_box *box) {
    cells[row * TOWN_SIDE + column] = -INFINITY;
    *box = (cell_box){TV_MIN(box->left, column), TV_MIN(box->bottom, row), TV_MAX(box->right, column),
                      TV_MAX(box->top, row)};
    for (int y = TV_MAX(row - 1, 0); y <= TV_MIN(row + 1, TOWN_SIDE - 1); y++)
        for (int x = TV_MAX(column - 1, 0); x <= TV_MIN(column + 1, TOWN_SIDE - 1); x++)
            if (cells[y * TOWN_SIDE + x] >= threshold) flood(cells, x, y, threshold, box);
}

/* To a hundredth of a degree, outward. */
static int64_t round_edge(double e7, double (*outward)(double)) {
    return (int64_t)outward(e7 / 1e5) * 100000;
}

static tv_region padded_region(const tv_degree_grid *grid, cell_box box) {
    double pad = PADDING_METRES / TV_METRES_PER_E7 / TOWN_CELL, width = grid->cell_width;
    int64_t south = round_edge(grid->south + (box.bottom - pad) * TOWN_CELL, floor);
    int64_t north = round_edge(grid->south + (box.top + 1 + pad) * TOWN_CELL, ceil);
    return (tv_region){tv_wrap_longitude(round_edge(grid->west + (box.left - pad) * width, floor)),
                       (int32_t)TV_CLAMP(south, -QUARTER_TURN, QUARTER_TURN - TOWN_CELL),
                       tv_wrap_longitude(round_edge(grid->west + (box.right + 1 + pad) * width, ceil)),
                       (int32_t)TV_CLAMP(north, TOWN_CELL - QUARTER_TURN, QUARTER_TURN)};
}

/* `units` comes in as the world cell's and goes out as the city centre's, or 0 where none stands out. */
static tv_status find_town(tv_scope *scope, tv_session *session, const tv_degree_grid *grid, double *units,
                           tv_region *region) {
    double share = share_for(session, *units, TOWN_AIM, MOST_TOWN_SHARE);
    for (;;) {
        tv_noisy noisy;
        TV_TRY(measure_grid(scope, session, "region: cells of 20 km", grid, share, &noisy));
        int peak = (int)peak_cell(noisy.values, units), column = peak % TOWN_SIDE, row = peak / TOWN_SIDE;
        if (*units >= TOWN_PEAK * scale_of(&noisy)) {
            cell_box box = {column, row, column, row};
            flood(noisy.values, column, row,
                  fmax(NEIGHBOUR * scale_of(&noisy), NEIGHBOUR_OF_PEAK * noisy.values[peak]), &box);
            *region = padded_region(grid, box);
            return TV_OK;
        }
        if (2 * share > MOST_TOWN_SHARE) return *units = 0, TV_OK;
        share = fmin(3 * share, MOST_TOWN_SHARE);
    }
}

static tv_status count_units(tv_scope *scope, tv_session *session, double share, tv_location *location) {
    tv_statistic statistic = {"region: inside and outside", share, 1, TV_CLIP, 2};
    tv_noisy noisy;
    TV_TRY(tv_measure(
        scope, session,
        &(tv_query){&tv_inside_tally, &location->region, sizeof location->region, &statistic, 1}, &noisy));
    location->units = fmax(0, noisy.values[0]);
    location->units_elsewhere = fmax(0, noisy.values[1]);
    location->deviation = noisy.deviation;
    return TV_OK;
}

static tv_status locate_in_given(tv_scope *scope, tv_session *session, tv_location *location) {
    for (size_t round = 0; round < TV_COUNT(COUNT_SHARES); round++) {
        TV_TRY(count_units(scope, session, COUNT_SHARES[round], location));
        if (location->units >= ENOUGH_UNITS * location->deviation / M_SQRT2) return TV_OK;
    }
    return tv_refuse_too_few(scope->ctx, session, location,
                             "their number in the region is lost in the noise");
}

tv_status tv_locate(tv_context *ctx, tv_session *session, const tv_region *given, tv_location *location) {
    TV_SCOPE(scope, ctx);
    *location = (tv_location){.region_was_given = given != NULL};
    if (given) return location->region = *given, locate_in_given(scope, session, location);

    tv_degree_grid town = {0};
    double units = 0;
    TV_TRY(find_in_world(scope, session, &town, &units));
    if (units) TV_TRY(find_town(scope, session, &town, &units, &location->region));
    if (!units) return tv_refuse_too_few(ctx, session, location, "no city stands out from the noise");
    TV_TRY(count_units(scope, session, share_for(session, units, COUNT_AIM, MOST_COUNT_SHARE), location));
    location->units = fmax(location->units, units);
    if (tv_location_leaves_many_out(location))
        tv_notice(ctx,
                  "The data lies in several places. This release is of the main one, %.2f,%.2f,%.2f,%.2f; "
                  "--region picks another.",
                  tv_degrees(location->region.west), tv_degrees(location->region.south),
                  tv_degrees(location->region.east), tv_degrees(location->region.north));
    return TV_OK;
}

tv_status tv_refuse_too_few(tv_context *ctx, const tv_session *session, const tv_location *location,
                            const char *finding) {
    tv_privacy privacy = tv_session_privacy(session);
    bool by_person = privacy.unit == TV_UNIT_PERSON, given = location && location->region_was_given;
    bool mostly_outside = given && location->units_elsewhere > location->units + 5 * location->deviation;
    const char *units = by_person ? "people" : "trips";
    const char *elsewhere =
        "  - another --region: most of the data lies outside this one (the order is west,south,east,north)\n";
    return tv_fail(ctx, TV_REFUSED,
                   "too few %s for a release at epsilon %g: %s. Nothing was written; the epsilon is charged, "
                   "because this was decided from noisy figures.\nWhat would help:\n%s"
                   "  - more %s in one city: several hundred at epsilon 1, and thousands for detail\n"
                   "  - a larger --epsilon, which protects less\n%s%s"
                   "'trajveil inspect' shows, privately and at no cost, what the input holds.",
                   units, privacy.epsilon, finding, mostly_outside ? elsewhere : "", units,
                   given ? "" : "  - a public --region, so that no budget goes to finding one\n",
                   by_person ? "  - --unit trip, which protects single trips and not people\n" : "");
}
