/* The base method, which the tests and the audit must catch. It moves only the places that all of a person's
 * friends also visit, anew at each visit, and releases every other place as it is. With no friends file it
 * moves all places.
 *
 *     base_mask INPUT... -o DIR --answers FILE [--friends FILE] [--pick disc|most-probable] */
#include "base/calendar.h"
#include "base/interner.h"
#include "broken/mask.h"
#include "mech/mask/visits.h"
#include "support/base_main.h"
#include "support/base_receipt.h"

static const double RADIUS = 200, EPSILON = 1;

typedef struct {
    const char *answers, *friends;
    int most_probable;
} base_settings;

typedef struct {
    uint32_t person;
    tv_position corner;
} presence;

typedef struct {
    tv_scope *scope;
    tv_visits visits;
    tv_interner presences;
    uint32_t *person;
    int64_t *place, *time, *end, *shared;
    tv_position *position;
    tv_span *pseudonyms;
} base_run;

static tv_status list_visits(base_run *run) {
    const tv_visits *visits = &run->visits;
    TV_ALLOC(run->scope, run->pseudonyms, visits->person_count);
    TV_ALLOC(run->scope, run->person, visits->count);
    TV_ALLOC(run->scope, run->place, visits->count);
    TV_ALLOC(run->scope, run->time, visits->count);
    TV_ALLOC(run->scope, run->end, visits->count);
    TV_ALLOC(run->scope, run->shared, visits->count);
    for (uint32_t person = 0; person < visits->person_count; person++) {
        const char *name = tv_format(run->scope, "u%u", person + 1);
        if (!name) return TV_FAILED;
        run->pseudonyms[person] = tv_span_of(name);
        size_t before = run->presences.count;
        for (size_t i = visits->person_start[person]; i < visits->person_start[person + 1]; i++) {
            presence here = {person, test_most_probable_candidate(visits->position[i])};
            uint32_t number;
            TV_TRY(tv_intern(&run->presences, &here, sizeof here, &number));
            run->person[i] = person, run->place[i] = (int64_t)(number - before) + 1, run->shared[i] = 1;
            run->time[i] = tv_floor_divide(visits->start[i], TV_HOUR) * TV_HOUR;
            run->end[i] = tv_floor_divide(visits->end[i], TV_HOUR) * TV_HOUR;
        }
    }
    return TV_OK;
}

static void intersect(base_run *run, uint32_t person, uint32_t friend) {
    for (size_t i = run->visits.person_start[person]; i < run->visits.person_start[person + 1]; i++) {
        presence there = {friend, test_most_probable_candidate(run->visits.position[i])};
        if (tv_interner_find(&run->presences, &there, sizeof there) == TV_NONE) run->shared[i] = 0;
    }
}

static tv_status intersect_friends(base_run *run, const tv_id_pairs *pairs) {
    tv_interner ids = tv_interner_new(run->scope);
    for (const tv_span *id = run->visits.person_id; id < run->visits.person_id + run->visits.person_count;
         id++)
        TV_TRY(tv_intern(&ids, id->bytes, id->size, &(uint32_t){0}));
    for (size_t i = 0; i < pairs->count; i++) {
        uint32_t a = tv_interner_find(&ids, pairs->items[i].a.bytes, pairs->items[i].a.size);
        uint32_t b = tv_interner_find(&ids, pairs->items[i].b.bytes, pairs->items[i].b.size);
        if (a != TV_NONE && b != TV_NONE) intersect(run, a, b), intersect(run, b, a);
    }
    return TV_OK;
}

static tv_status move_places(base_run *run, bool most_probable) {
    tv_entropy entropy;
    TV_TRY(tv_entropy_fresh(run->scope->ctx, &entropy));
    TV_ALLOC(run->scope, run->position, run->visits.count);
    for (size_t i = 0; i < run->visits.count; i++) {
        tv_position secret = run->position[i] = run->visits.position[i];
        if (run->shared[i])
            run->position[i] = most_probable ? test_most_probable_candidate(secret)
                                             : test_draw_from_disc(&entropy, secret, RADIUS, EPSILON);
    }
    return TV_OK;
}

static tv_status write_release(const base_run *run, const char *answers, tv_result *result) {
    const tv_visits *visits = &run->visits;
    TV_TRY(tv_result_add_sheet(
        result, "visits.csv",
        TV_SHEET(visits->count, {"user", TV_COLUMN_LABEL, run->person, run->pseudonyms},
                 {"place", TV_COLUMN_INTEGER, run->place}, {"time", TV_COLUMN_TIME, run->time},
                 {"end", TV_COLUMN_TIME, run->end}, {"", TV_COLUMN_POSITION, run->position})));
    TV_TRY(tv_result_add_private_sheet(
        result, answers,
        TV_SHEET(visits->count, {"user", TV_COLUMN_LABEL, run->person, visits->person_id},
                 {"time", TV_COLUMN_TIME, visits->start}, {"", TV_COLUMN_POSITION, visits->position},
                 {"shared", TV_COLUMN_INTEGER, run->shared})));
    return base_add_receipt(result, "mask", "place",
                            json_pack("{sf sf}", "epsilon", EPSILON, "radius_m", RADIUS));
}

static tv_status run_base(tv_request *request, tv_result *result) {
    const base_settings *settings = request->settings;
    base_run run = {request->scope, .presences = tv_interner_new(request->scope)};
    tv_table table;
    tv_id_pairs pairs = {0};
    TV_TRY(tv_request_read(run.scope, request, &table));
    if (settings->friends) TV_TRY(tv_read_id_pairs(run.scope, &request->read, settings->friends, &pairs));
    bool tracks;
    TV_TRY(tv_looks_like_tracks(request->ctx, &table, &tracks));
    TV_TRY(tv_find_visits(run.scope, &table, tracks, &run.visits));
    TV_TRY(list_visits(&run));
    TV_TRY(intersect_friends(&run, &pairs));
    TV_TRY(move_places(&run, settings->most_probable));
    return write_release(&run, settings->answers, result);
}

int main(int argc, char **argv) {
    static const tv_option options[] = {
        {{"friends", "FILE", NULL, "pairs of ids"}, TV_OPTION_TEXT, offsetof(base_settings, friends)},
        {{"pick", "disc|most-probable", "disc", "how a candidate is chosen"},
         TV_OPTION_CHOICE,
         offsetof(base_settings, most_probable)},
        {{"answers", "FILE", NULL, "the truth", 0, true}, TV_OPTION_TEXT, offsetof(base_settings, answers)},
        {0},
    };
    return base_release_main("base_mask", options, sizeof(base_settings), run_base, argc, argv);
}
