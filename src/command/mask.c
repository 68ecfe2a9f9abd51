#include "mech/mask/mask.h"

#include <glib.h>

#include "command/command.h"
#include "io/cell.h"
#include "mech/mask/receipt.h"
#include "report/report.h"
#include "state/ledger.h"

enum { KIND_BY_SAMPLING, KIND_TRACKS, KIND_CHECK_INS };
enum { MOST_MAPPED_PLACES = 30000 };

typedef struct {
    tv_mask_settings mask;
    const char *friends, *places, *shared_by, *answers;
    int kind;
} mask_options;

#define AT(field) offsetof(mask_options, field)

static const tv_option options[] = {
    {{"friends", "FILE", NULL, "pairs of ids; without it everyone counts as a friend"},
     TV_OPTION_TEXT,
     AT(friends)},
    {{"shared-by", "N|all", "1", "how many friends must also visit a place for it to be shared"},
     TV_OPTION_TEXT,
     AT(shared_by)},
    {{"places", "FILE", NULL, "public places; each noisy point moves to the nearest within the radius"},
     TV_OPTION_TEXT,
     AT(places)},
    {{"radius", "DISTANCE", "200m",
      "the distance that epsilon protects; places move 2.4 times radius/epsilon"},
     TV_OPTION_DISTANCE,
     AT(mask.radius),
     1,
     1e5},
    {{"epsilon", "EPS", "1", "privacy for each radius; smaller is more private and more noisy"},
     TV_OPTION_NUMBER,
     AT(mask.epsilon),
     1e-3,
     1e6},
    {{"kind", "auto|tracks|check-ins", "auto", "tracks are reduced to stays; each check-in is a visit"},
     TV_OPTION_CHOICE,
     AT(kind)},
    {{"answers", "FILE", NULL, "a private file with the truth behind each row, for audit"},
     TV_OPTION_TEXT,
     AT(answers)},
    {0},
};

static tv_status parse_shared_by(tv_context *ctx, const char *text, size_t *shared_by) {
    guint64 number;
    if (strcmp(text, "all") == 0) return *shared_by = TV_SHARED_BY_ALL, TV_OK;
    if (!g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &number, NULL))
        return tv_fail(ctx, TV_BAD_USAGE, "--shared-by takes a whole number from 1, or all, not '%s'", text);
    *shared_by = number;
    return TV_OK;
}

static tv_status read_friends(tv_scope *scope, const tv_request *request, mask_options *given) {
    tv_id_pairs pairs;
    tv_friend_list *list;
    tv_span *ids;
    TV_TRY(tv_read_id_pairs(scope, &request->read, given->friends, &pairs));
    TV_ALLOC(scope, list, 1);
    TV_ALLOC(scope, ids, 2 * pairs.count);
    for (size_t i = 0; i < pairs.count; i++) ids[2 * i] = pairs.items[i].a, ids[2 * i + 1] = pairs.items[i].b;
    *list = (tv_friend_list){pairs.count, ids};
    given->mask.friends = list;
    return TV_OK;
}

static tv_status prepare_settings(const tv_request *request, mask_options *given) {
    given->mask.state = request->state;
    TV_TRY(parse_shared_by(request->ctx, given->shared_by, &given->mask.shared_by));
    TV_TRY(tv_mask_check(request->ctx, &given->mask));
    if (given->answers) TV_TRY(tv_check_private_path(request, "answers", given->answers));
    if (given->friends) TV_TRY(read_friends(request->scope, request, given));
    if (!given->places) return TV_OK;
    tv_places *places;
    TV_ALLOC(request->scope, places, 1);
    given->mask.public_places = places;
    return tv_read_places(request->scope, &request->read, given->places, places);
}

static tv_status settle_kind(tv_context *ctx, const tv_table *table, int kind, bool *tracks) {
    *tracks = kind == KIND_TRACKS;
    if (kind != KIND_BY_SAMPLING) return TV_OK;
    TV_TRY(tv_looks_like_tracks(ctx, table, tracks));
    tv_notice(ctx,
              *tracks ? "Taken as tracks, since most rows follow another within %d minutes: only stays are "
                        "released. --kind check-ins overrules this."
                      : "Taken as check-ins, since at most half the rows follow another within %d minutes: "
                        "each row is a visit. --kind tracks overrules this.",
              TV_TRACK_GAP_MINUTES);
    return TV_OK;
}

static void tell_of_friends(tv_context *ctx, tv_friend_counts pairs) {
    tv_notice(ctx,
              "Pairs of friends: %zu used. Ignored: %zu repeated, %zu with an unknown person, %zu with one "
              "person twice.",
              pairs.used, pairs.repeated, pairs.unknown, pairs.own);
    if (pairs.respelled)
        tv_notice(
            ctx,
            "%zu ids in the pairs were taken for people whom the input spells otherwise, as with 7.0 and 7.",
            pairs.respelled);
}

static void tell_operator(tv_context *ctx, const tv_visits *visits, const tv_masked_visits *masked,
                          const tv_mask_secrets *secrets) {
    tv_notice(ctx, "Private: of %zu places, %zu are shared and %zu were remembered from earlier runs.",
              masked->place_count, secrets->shared_places, secrets->remembered_places);
    if (masked->person_count < visits->person_count)
        tv_notice(ctx, "%zu of %zu people have no stay, and are left out.",
                  visits->person_count - masked->person_count, visits->person_count);
    if (secrets->respelled_people)
        tv_notice(ctx,
                  "%zu ids of earlier runs are spelled otherwise now, as with 7.0 for 7. They keep their "
                  "places, under new pseudonyms.",
                  secrets->respelled_people);
    if (secrets->wider_places)
        tv_notice(ctx,
                  "%zu places were masked before with more noise, and keep it: a new draw would reveal more.",
                  secrets->wider_places);
    if (masked->narrower_scale > 0)
        tv_notice(ctx, "Some places were masked before with less noise. More is added here, but that cannot "
                       "take back what earlier releases showed.");
}

static tv_status add_answers(tv_result *result, const char *path, const tv_visits *visits,
                             const tv_mask_secrets *secrets) {
    int64_t *time, *shared;
    tv_position *position;
    TV_ALLOC(result->scope, time, visits->count);
    TV_ALLOC(result->scope, shared, visits->count);
    TV_ALLOC(result->scope, position, visits->count);
    for (size_t row = 0; row < visits->count; row++) {
        time[row] = visits->start[secrets->visit[row]];
        position[row] = visits->position[secrets->visit[row]];
        shared[row] = secrets->shared[row];
    }
    return tv_result_add_private_sheet(
        result, path,
        TV_SHEET(visits->count, {"user", TV_COLUMN_LABEL, secrets->person, visits->person_id},
                 {"time", TV_COLUMN_TIME, time}, {"", TV_COLUMN_POSITION, position},
                 {"shared", TV_COLUMN_INTEGER, shared}));
}

/* What the report maps. Text stands in for arrays, which would take longer than the masking itself. */
typedef struct {
    tv_text people; /* a line for each: the pseudonym, and the visits to each place */
    TV_VECTOR(tv_position) places;
    TV_VECTOR(int64_t) visits;
} mapping;

static tv_status map_person(const tv_masked_visits *masked, size_t *row, mapping *map) {
    uint32_t user = masked->user[*row];
    size_t first = map->places.count;
    for (; *row < masked->count && masked->user[*row] == user; ++*row) {
        size_t place = first + (size_t)masked->place[*row] - 1;
        if (place >= MOST_MAPPED_PLACES) continue;
        if (place >= map->places.count) {
            TV_PUSH(map->people.scope, map->places, masked->position[*row]);
            TV_PUSH(map->people.scope, map->visits, 0);
        }
        map->visits.items[place]++;
    }
    if (first) tv_text_put(&map->people, "\n");
    tv_text_append(&map->people, masked->pseudonyms[user].bytes, masked->pseudonyms[user].size);
    for (size_t place = first; place < map->places.count; place++) {
        char field[TV_CELL_TEXT] = " ";
        tv_text_append(&map->people, field,
                       (size_t)(tv_write_integer(field + 1, map->visits.items[place]) - field));
    }
    return tv_text_status(&map->people);
}

/* The order of pseudonyms is random, so the first people are a fair sample of a large release. */
static tv_status report_data(tv_scope *scope, const tv_masked_visits *masked, json_t **data) {
    TV_SCOPE(scratch, scope->ctx);
    json_int_t hours[24] = {0};
    mapping map = {tv_text_new(scratch)};
    for (size_t row = 0; row < masked->count && map.places.count < MOST_MAPPED_PLACES;)
        TV_TRY(map_person(masked, &row, &map));
    *data = json_pack("{ss so s[]}", "people", map.people.bytes, "places",
                      tv_report_path(scope->ctx, map.places.items, map.places.count), "hours");
    TV_TRY(tv_json_own(scope, *data));
    for (size_t row = 0; row < masked->count; row++) hours[tv_time_of_day(masked->time[row]) / TV_HOUR]++;
    for (size_t hour = 0; hour < TV_COUNT(hours); hour++)
        TV_JSON_PUSH(scope->ctx, json_object_get(*data, "hours"), json_integer(hours[hour]));
    return TV_OK;
}

static tv_status add_release(tv_result *result, const tv_mask_settings *settings, bool tracks,
                             const tv_masked_visits *masked) {
    json_t *receipt, *data;
    TV_TRY(tv_result_add_sheet(
        result, "visits.csv",
        TV_SHEET(masked->count, {"user", TV_COLUMN_LABEL, masked->user, masked->pseudonyms},
                 {"place", TV_COLUMN_INTEGER, masked->place}, {"time", TV_COLUMN_TIME, masked->time},
                 {"end", TV_COLUMN_TIME, masked->end}, {"", TV_COLUMN_POSITION, masked->position})));
    TV_TRY(tv_mask_receipt(result->scope, settings, tracks, masked, &receipt));
    TV_TRY(report_data(result->scope, masked, &data));
    tv_text_printf(
        &result->text,
        "This is still personal data, meant for one recipient.\nPeople: %zu. Places: %zu. Visits: %zu.\n",
        masked->person_count, masked->place_count, masked->count);
    return tv_result_finish_release(result, receipt, "mask", data);
}

static tv_status run(tv_request *request, tv_result *result) {
    tv_context *ctx = request->ctx;
    mask_options *given = request->settings;
    tv_table table;
    tv_visits visits;
    TV_TRY(prepare_settings(request, given));
    TV_TRY(tv_request_read(request->scope, request, &table));
    TV_TRY(tv_require_people(request, &table));
    bool tracks;
    TV_TRY(settle_kind(ctx, &table, given->kind, &tracks));
    TV_TRY(tv_find_visits(request->scope, &table, tracks, &visits));
    if (!visits.count)
        return tv_fail(ctx, TV_FAILED,
                       "these tracks hold no stay, so there is no place to mask. If each row is a visit, say "
                       "so with --kind check-ins.");

    tv_masked_visits masked;
    tv_mask_secrets secrets;
    tv_charge charge = {request->dataset, "mask", "place", given->mask.epsilon};
    TV_TRY(tv_mask(result->scope, &visits, &given->mask, &masked, &secrets));
    TV_TRY(tv_ledger_charge(ctx, request->state, &charge));
    if (given->friends) tell_of_friends(ctx, secrets.friends);
    tell_operator(ctx, &visits, &masked, &secrets);
    if (given->answers) TV_TRY(add_answers(result, given->answers, &visits, &secrets));
    return add_release(result, &given->mask, tracks, &masked);
}

const tv_command tv_mask_command = {
    .info =
        {.name = "mask",
         .summary = "move each visited place, so that averaging cannot undo it",
         .arguments = "INPUT... -o DIR",
         .example = "trajveil mask checkins.csv -o masked --friends friends.csv",
         .details =
             "Keeps one record for each person, under a pseudonym, with every place moved by about 470 m.\n"
             "Friends who share a place get one obfuscated centre, and the state folder remembers each\n"
             "draw: keep it, and use it for every release. The result is still personal data."},
    .takes = TV_TAKES_INPUT | TV_TAKES_DATASET,
    .output = TV_OUTPUT_FOLDER,
    .options = options,
    .settings_size = sizeof(mask_options),
    .run = run,
};
