/* What holds for every crowd, route and set, on seeded histories of all sorts. */
#include "support/testing.h"

#include <glib.h>

#include "base/rng.h"
#include "mech/decoy/finish.h"
#include "mech/decoy/sets.h"

enum { FIXES = 24, BLOCKS = 12, BLOCK = 250, TRIPS = 1200 };
static const tv_decoy_rules RULES = {5, 16, 8, 200, {0.25, 0.6, 0.6, 50, 50}};
static const tv_zone UTC;

/* Along one street and then another of a grid. People keep to lanes 0.1 m apart, so no two trips tie. */
static void drive(tv_rng *rng, const tv_plane *plane, int person, int trip, test_row *rows) {
    double corners[4];
    for (size_t i = 0; i < 4; i++) corners[i] = (double)(BLOCK * tv_rng_below(rng, BLOCKS)) + 0.1 * person;
    tv_xy way[] = {{corners[0], corners[1]}, {corners[2], corners[1]}, {corners[2], corners[3]}},
          fixes[FIXES];
    tv_line_resample((tv_line){way, 3}, FIXES, fixes);
    for (int i = 0; i < FIXES; i++)
        rows[i] =
            (test_row){person, trip, trip * TV_HOUR + i * 20 * TV_SECOND, tv_unproject(plane, fixes[i])};
}

typedef struct {
    tv_table history;
    tv_decoy_source source;
    tv_route *routes;
    tv_members members;
} city;

/* The first person makes `busiest` of the trips. */
static city *make_city(tv_scope *scope, tv_position centre, int people, int busiest) {
    static const uint8_t key[TV_KEY_SIZE] = {1};
    tv_context *ctx = scope->ctx;
    tv_rng rng = tv_rng_new((uint64_t)people, 0);
    tv_plane plane = tv_plane_at(centre);
    test_row *rows = test_array(scope, TRIPS * FIXES, sizeof *rows);
    for (int trip = 0; trip < TRIPS; trip++)
        drive(&rng, &plane, trip < busiest ? 0 : (trip - busiest) * people / (TRIPS - busiest), trip,
              rows + trip * FIXES);
    city *made = test_array(scope, 1, sizeof *made);
    made->history = test_table(scope, rows, TRIPS * FIXES, true);
    tv_decoy_source *source = &made->source;
    *source = (tv_decoy_source){&RULES, &made->history, &UTC, key};
    assert_ok(tv_ground_survey(scope, &made->history, &source->ground));
    assert_ok(tv_crowds_gather(scope, &made->history, &source->crowds));
    assert_ok(tv_crowds_split(scope, &source->crowds, 16, false));
    made->routes = test_array(scope, source->crowds.crowds.count, sizeof *made->routes);
    assert_ok(tv_draw_routes(scope, source, made->routes));
    assert_ok(tv_group_routes(scope, source, made->routes, &made->members));
    return made;
}

static uint32_t crowd_of(const tv_crowds *crowds, const tv_shape *shape) {
    uint32_t branch = 0;
    while (!(branch & TV_IS_CROWD)) branch = tv_split_branch(&crowds->splits.items[branch], shape);
    return branch & ~TV_IS_CROWD;
}

/* Counts by selecting, as a later run would, and not by the figures that the routes carry. */
static void check_balance(tv_scope *scope, const city *town) {
    const tv_crowds *crowds = &town->source.crowds;
    size_t *trips = test_array(scope, crowds->crowds.count, sizeof *trips);
    size_t *people = test_array(scope, crowds->crowds.count, sizeof *people);
    size_t *latest = test_array(scope, crowds->crowds.count, sizeof *latest);
    for (size_t person = 0; person < town->history.person_count; person++)
        for (size_t t = town->history.person_trips[person]; t < town->history.person_trips[person + 1]; t++) {
            tv_shape shape = tv_shape_of(tv_table_trip(&town->history, t));
            uint32_t crowd = crowd_of(crowds, &shape);
            if (!tv_stands_in(&town->routes[crowd].shape, town->routes[crowd].reach, &shape)) continue;
            trips[crowd]++, people[crowd] += latest[crowd] != person + 1, latest[crowd] = person + 1;
        }
    for (size_t i = 0; i < town->members.count; i++) {
        uint32_t crowd = town->members.items[i];
        assert_int_equal(trips[crowd], town->routes[crowd].trips);
        assert_true(people[crowd] >= TV_CROWD_PEOPLE);
        for (size_t j = 0; j < town->members.count; j++) {
            assert_true(j == i || town->members.items[j] != crowd);
            if (j / 5 == i / 5) assert_true(4 * trips[crowd] <= 5 * trips[town->members.items[j]]);
        }
    }
}

static void members_are_equally_popular_anywhere_on_earth(void **state) {
    TEST_SCOPE();
    const tv_position centres[] = {
        {480000000, 160000000}, {-170000000, 1799900000}, {0, -100000}, {850000000, 0}};
    for (size_t i = 0; i < TV_COUNT(centres); i++) {
        const city *town = make_city(scope, centres[i], 60, 0);
        assert_true(town->members.count >= 65);
        check_balance(scope, town);
    }
}

static void one_busy_person_does_not_tip_the_balance(void **state) {
    TEST_SCOPE();
    const city *town = make_city(scope, (tv_position){0}, 40, 900);
    assert_true(town->members.count >= 20);
    check_balance(scope, town);
}

static void four_people_give_no_route(void **state) {
    TEST_SCOPE();
    const city *town = make_city(scope, (tv_position){0}, 4, 0);
    assert_int_equal(town->source.crowds.crowds.count, 1);
    assert_int_equal(town->routes[0].track.count, 0);
}

static void no_person_lends_most_of_a_route(void **state) {
    TEST_SCOPE();
    const city *town = make_city(scope, (tv_position){0}, 40, 900);
    tv_pool *pool = test_array(scope, 1, sizeof *pool);
    tv_draft *draft = test_array(scope, 1, sizeof *draft);
    size_t drawn = 0;
    for (size_t crowd = 0; crowd < town->source.crowds.crowds.count; crowd++) {
        assert_true(tv_pool_open(pool, &town->source, crowd, ctx));
        tv_pool_add_guests(pool, &pool->trips[0]->shape);
        for (size_t i = 0; i < pool->count; i++)
            for (size_t j = 0; j < i; j++)
                assert_int_not_equal(pool->trips[i]->person, pool->trips[j]->person);
        tv_pool_line_up(pool, 0);
        if (!tv_stitch(pool, draft) || !tv_trim_draft(pool, draft)) continue;
        drawn++;
        for (size_t piece = 1; piece < pool->piece_count; piece++)
            assert_int_not_equal(draft->donor[piece], draft->donor[piece - 1]);
        memset(draft->donor, 0, sizeof draft->donor);
        assert_false(tv_trim_draft(pool, draft));
    }
    assert_true(drawn >= 20);
}

static void every_fix_of_the_history_is_avoided(void **state) {
    TEST_SCOPE();
    const city *town = make_city(scope, (tv_position){-170000000, 1799900000}, 4, 0);
    for (size_t i = 0; i < town->history.point_count; i++) {
        tv_position fix = town->history.position[i];
        assert_between(tv_distance(tv_off_the_fixes(&town->source.ground, fix), fix), 0.05, 3);
    }
}

static void put_file(tv_scope *scope, const char *folder, const char *name, const char *bytes, size_t size) {
    assert_true(g_file_set_contents_full(tv_format(scope, "%s/%s", folder, name), bytes, (gssize)size,
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void damaged_wordnet_files_give_an_error_or_an_answer(void **state) {
    TEST_SCOPE();
    static const char INDEX[] =
        "  1 licence\ncafe n 1 1 @ 1 0 00000080\nfacility n 1 0 1 0 00000004\n"
        "place_of_business n 1 0 1 0 00000004\nstructure n 2 1 @ 2 0 00000033 00000004\n";
    static const char DATA[] =
        "  1\n00000004 03 n 01 thing 0 000\n00000033 06 n 01 hut 0 001 @ 00000004 n 0000 |\n"
        "00000080 06 n 01 cafe 0 001 @ 00000033 n 0000 |\n";
    const char *folder = test_folder(scope);
    tv_rng rng = tv_rng_new(1, 0);
    size_t refused = 0;
    for (int round = 0; round < 1500; round++) {
        char index[sizeof INDEX], data[sizeof DATA];
        memcpy(index, INDEX, sizeof index), memcpy(data, DATA, sizeof data);
        for (int change = 0; change < round % 4; change++)
            *(round & 4 ? &index[tv_rng_below(&rng, sizeof index)] : &data[tv_rng_below(&rng, sizeof data)]) =
                "0389f @\n\xff"[tv_rng_below(&rng, 10)];
        put_file(scope, folder, "index.noun", index,
                 round % 7 == 1 ? tv_rng_below(&rng, sizeof index) : sizeof index - 1);
        put_file(scope, folder, "data.noun", data,
                 round % 7 == 2 ? tv_rng_below(&rng, sizeof data) : sizeof data - 1);
        tv_context branch = tv_context_branch(ctx);
        TV_SCOPE(trial, &branch);
        tv_wordnet *wordnet;
        uint32_t cafe = TV_NONE, hut = TV_NONE;
        bool read = tv_wordnet_open(trial, folder, &wordnet) == TV_OK &&
                    tv_concept_of_category(wordnet, tv_span_of("cafes"), &cafe) == TV_OK &&
                    tv_concept_of_category(wordnet, tv_span_of("structure"), &hut) == TV_OK;
        refused += !read;
        assert_true(read || strstr(branch.error, "damaged"));
        if (!round) assert_near(tv_wu_palmer(wordnet, cafe, hut), 2.0 * 2 / (3 + 2), 1e-12);
        if (read && cafe != TV_NONE && hut != TV_NONE) assert_between(tv_wu_palmer(wordnet, cafe, hut), 0, 1);
    }
    assert_true(refused > 300);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_are_equally_popular_anywhere_on_earth),
        cmocka_unit_test(one_busy_person_does_not_tip_the_balance),
        cmocka_unit_test(four_people_give_no_route),
        cmocka_unit_test(no_person_lends_most_of_a_route),
        cmocka_unit_test(every_fix_of_the_history_is_avoided),
        cmocka_unit_test(damaged_wordnet_files_give_an_error_or_an_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
