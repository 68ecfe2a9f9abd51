/* One position can give a person away, if it lies right on them and far from everyone else. The baseline is
 * the chance that positions put anywhere in that empty land would come as close. */
#include "audit/attacks.h"
#include "audit/grid.h"
#include "audit/visits.h"
#include "geo/point_index.h"

enum { MOST_POSITIONS = 200000, CELLS_LOOKED_AT = 256, FEWEST_FIXES = 10 };
static const double CELL = 500, NEAR = 250, CLOSEST = 0.5, LEAST_ISOLATION = 1000, MOST_ISOLATION = 100000;
static const double TOO_UNLIKELY = 5e-4;

typedef struct {
    tv_position at;
    uint32_t person, place; /* the person is TV_NONE where several go */
} spot;
typedef TV_VECTOR(spot) spots;

typedef struct {
    bool goes_alone;
    size_t places_shown;
    double miss; /* of the closest released position */
    tv_position shown_at;
} suspect;

typedef struct {
    tv_scope *scope;
    const tv_dataset *input;
    bool are_tracks;
    tv_visits visits;
    spot *cells;
    spots lone;
    TV_VECTOR(tv_position) released;
    tv_point_index cell_index, lone_index, released_index;
    suspect *suspects;
} search;

static bool is_always_alone(const tv_visits *visits, const tv_visitor *visitor) {
    for (size_t i = 0; i < visitor->count; i++)
        if (visits->crowds[visitor->visits[i].place].count > 1) return false;
    return true;
}

static tv_status list_lone_fixes(search *work) {
    TV_ALLOC(work->scope, work->cells, work->visits.places);
    TV_ALLOC(work->scope, work->suspects, work->input->people);
    for (uint32_t person = 0; person < work->input->people; person++) {
        const tv_visitor *visitor = &work->visits.visitors[person];
        tv_track track = work->input->tracks[person];
        bool wanted =
            !work->are_tracks || (track.count >= FEWEST_FIXES && is_always_alone(&work->visits, visitor));
        work->suspects[person].miss = INFINITY;
        for (size_t i = 0; i < track.count; i++) {
            uint32_t place = tv_sequence_of(&work->visits, person)[i];
            bool alone = work->visits.crowds[place].count == 1;
            work->cells[place] = (spot){track.position[i], alone ? person : TV_NONE, place};
            if (!alone || !wanted || (i && tv_within(track.position[i - 1], track.position[i], CLOSEST)))
                continue;
            work->suspects[person].goes_alone = true;
            TV_PUSH(work->scope, work->lone, work->cells[place]);
        }
    }
    return TV_OK;
}

/* Distinct positions; of a large release, only those that are near enough to matter. */
static tv_status list_released(search *work, const tv_table *release) {
    tv_interner seen = tv_interner_new(work->scope);
    bool large = release->point_count > MOST_POSITIONS;
    for (const tv_position *at = release->position; at < release->position + release->point_count; at++) {
        uint32_t number;
        if (large && !tv_points_nearest(&work->lone_index, *at, LEAST_ISOLATION, 1, &(tv_neighbour){0}))
            continue;
        TV_TRY(tv_intern(&seen, at, sizeof *at, &number));
        if (number == work->released.count) TV_PUSH(work->scope, work->released, *at);
    }
    return tv_point_index_build(work->scope, work->released.items, sizeof(tv_position), work->released.count,
                                &work->released_index);
}

static tv_status find_closest(search *work) {
    bool *shown;
    TV_ALLOC(work->scope, shown, work->visits.places);
    for (const spot *fix = work->lone.items; fix < work->lone.items + work->lone.count; fix++) {
        tv_neighbour near;
        if (!tv_points_nearest(&work->released_index, fix->at, NEAR, 1, &near)) continue;
        suspect *one = &work->suspects[fix->person];
        one->places_shown += !shown[fix->place];
        shown[fix->place] = true;
        if (near.distance < one->miss) one->miss = near.distance, one->shown_at = fix->at;
    }
    return TV_OK;
}

/* A distance within which nobody else goes. */
static double isolation(const search *work, uint32_t person, tv_position at) {
    tv_neighbour near[CELLS_LOOKED_AT];
    size_t count = tv_points_nearest(&work->cell_index, at, MOST_ISOLATION, CELLS_LOOKED_AT, near);
    for (size_t i = 0; i < count; i++)
        if (work->cells[near[i].index].person != person || i + 1 == CELLS_LOOKED_AT)
            return near[i].distance - M_SQRT2 * CELL;
    return MOST_ISOLATION;
}

/* The share of the empty land that is as close to the lone fixes as the closest released position. */
static tv_status share_as_close(const search *work, const suspect *one, double radius, double *share) {
    TV_SCOPE(scope, work->scope->ctx);
    double side = 2 * fmax(one->miss, CLOSEST);
    tv_grid grid = tv_grid_new(side);
    tv_interner squares = tv_interner_new(scope);
    tv_neighbours fixes = {0};
    TV_TRY(tv_points_within(scope, &work->lone_index, one->shown_at, radius, &fixes));
    for (size_t i = 0; i < fixes.count; i++) {
        uint64_t square = tv_grid_cell(&grid, work->lone.items[fixes.items[i].index].at);
        TV_TRY(tv_intern(&squares, &square, sizeof square, &(uint32_t){0}));
    }
    *share = (double)squares.count * side * side / (M_PI * radius * radius);
    return TV_OK;
}

static tv_status is_given_away(const search *work, uint32_t person, bool *given_away) {
    const suspect *one = &work->suspects[person];
    *given_away = false;
    if (!one->places_shown ||
        (work->are_tracks && 2 * one->places_shown < work->visits.visitors[person].count))
        return TV_OK;
    double radius = isolation(work, person, one->shown_at), share;
    if (radius < LEAST_ISOLATION) return TV_OK;
    TV_TRY(share_as_close(work, one, radius, &share));
    /* Positions at one spot, or along one track, are not separate tries. */
    size_t other_tries = work->are_tracks
                             ? 0
                             : tv_points_count_within(&work->released_index, one->shown_at, radius) -
                                   tv_points_count_within(&work->released_index, one->shown_at, NEAR);
    *given_away = (double)(1 + other_tries) * share < TOO_UNLIKELY;
    return TV_OK;
}

static bool keeps_apart(tv_grid *grid, const tv_interner *starts, const uint32_t *only_visitor,
                        tv_track track, uint32_t person) {
    for (size_t i = 0; i < track.count; i++) {
        uint64_t cell = tv_grid_cell(grid, track.position[i]);
        uint32_t number = tv_interner_find(starts, &cell, sizeof cell);
        if (number != TV_NONE && only_visitor[number] != person) return false;
    }
    return true;
}

/* In a city nearly everyone passes where someone else's track starts, which spares indexing all fixes. */
static tv_status may_anyone_stay_alone(tv_context *ctx, const tv_dataset *input, bool *possible) {
    TV_SCOPE(scope, ctx);
    tv_grid grid = tv_grid_new(CELL);
    tv_interner starts = tv_interner_new(scope);
    uint32_t *only_visitor;
    TV_ALLOC(scope, only_visitor, input->people);
    for (uint32_t person = 0, number; person < input->people; person++) {
        uint64_t cell = tv_grid_cell(&grid, input->tracks[person].position[0]);
        size_t before = starts.count;
        TV_TRY(tv_intern(&starts, &cell, sizeof cell, &number));
        only_visitor[number] = number == before ? person : TV_NONE;
    }
    *possible = false;
    for (size_t i = 0; i < starts.count && !*possible; i++)
        *possible =
            only_visitor[i] != TV_NONE &&
            keeps_apart(&grid, &starts, only_visitor, input->tracks[only_visitor[i]], only_visitor[i]);
    return TV_OK;
}

tv_status tv_attack_lone_people(tv_evidence *evidence, const tv_dataset *release, bool are_tracks) {
    TV_SCOPE(scope, evidence->scope->ctx);
    search work = {scope, evidence->input, are_tracks};
    bool possible = true;
    if (are_tracks) TV_TRY(may_anyone_stay_alone(scope->ctx, work.input, &possible));
    if (!possible) return TV_OK;
    TV_TRY(tv_index_visits(scope, work.input, CELL, &work.visits));
    TV_TRY(list_lone_fixes(&work));
    if (!work.lone.count) return TV_OK;
    TV_TRY(
        tv_point_index_build(scope, &work.lone.items->at, sizeof(spot), work.lone.count, &work.lone_index));
    TV_TRY(tv_point_index_build(scope, &work.cells->at, sizeof(spot), work.visits.places, &work.cell_index));
    TV_TRY(list_released(&work, &release->table));
    TV_TRY(find_closest(&work));
    tv_share found = {0};
    for (uint32_t person = 0; person < work.input->people; person++) {
        bool given_away;
        TV_TRY(is_given_away(&work, person, &given_away));
        if (work.suspects[person].goes_alone) tv_share_count(&found, given_away);
    }
    return tv_note_finding(evidence, (tv_finding){TV_FOUND_LONE_PEOPLE, found, TOO_UNLIKELY, found.hits > 0});
}
